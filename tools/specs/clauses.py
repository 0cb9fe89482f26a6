"""`clause_get`: clauses in full or in part, and the operations that they call."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from ...stores.base.limits import MAX_LIST_ITEMS
from ...stores.base.refusal import Refusal
from ...stores.specs import excerpts
from ...stores.specs.callees import Callee, Callees
from ...stores.specs.editions.edition import Edition
from ...stores.specs.editions.names import unknown_url
from ...stores.specs.index_builds import paced
from ...stores.specs.model import Clause
from ...stores.specs.name_lists import names_in, outer_pieces
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from ..text.lines import Lines, Styled, line, warning
from .editions import labels_abroad, open_clause, open_for, open_foundations, with_links
from .full_clause import ClausePart, FullClause, clause_lines, full_clause
from .text.names import warnings

#: The refusals that are about one name, and so leave the other names to be answered.
_MISSES = (
    "no_such_clause",
    "ambiguous_clause",
    "no_such_step",
    "no_such_production",
    "unknown_document",
)

_Name = Annotated[str, Meta(min_length=1)]


class ClauseGet(Arguments, frozen=True):
    id: Annotated[
        _Name | Annotated[tuple[_Name, ...], Meta(min_length=1)],
        about("Name, number, id or URL. Several: comma-separated"),
    ]
    spec: Annotated[str, about("262 (default) or 402")] = "262"
    edition: Annotated[str, about("latest (default), esYYYY, main, local or proposal-NAME")] = (
        "latest"
    )
    at: Annotated[str | None, about("A commit")] = None
    steps: Annotated[str | None, about("Only these: 4, 2-3, 6.e")] = None
    production: Annotated[str | None, about("Only the algorithm for this syntax: >=")] = None
    depth: Annotated[int, Meta(ge=0, le=50), about("Add what it calls, so many levels deep")] = 0


class MissedName(Answer, frozen=True):
    name: str
    reason: str
    message: str
    suggestions: Sequence[str] = ()


class NamedOperation(Answer, frozen=True):
    name: str
    id: str
    spec: str
    edition: str


class Gathered(Answer, frozen=True, kw_only=True):
    """The clauses that were asked for, and then those that they call, nearest first."""

    missing: Sequence[MissedName] = ()
    clauses: Sequence[FullClause]
    elementary: Sequence[NamedOperation] = ()
    syntax_directed: Sequence[NamedOperation] = ()
    deeper: Sequence[NamedOperation] = ()
    undefined: Sequence[str] = ()
    """Called, and defined in none of the documents that were read."""
    warnings: Sequence[str] = ()


class _Read(Struct, frozen=True):
    edition: Edition
    clause: Clause
    answer: FullClause


def clause_text(answer: FullClause | Gathered, arguments: ClauseGet) -> Lines:
    if isinstance(answer, FullClause):
        answer = Gathered(clauses=[answer])
    for miss in answer.missing:
        likely = f" Did you mean: {', '.join(miss.suggestions)}" if miss.suggestions else ""
        yield warning(f"Not shown: {miss.message}{likely}")
    flaws = (flaw for clause in answer.clauses for flaw in clause.warnings)
    yield from warnings(dict.fromkeys((*answer.warnings, *flaws)))
    first = answer.clauses[0]
    asked = (arguments.id,) if isinstance(arguments.id, str) else arguments.id
    for clause in answer.clauses:
        if clause is not first:
            yield line()
        yield from clause_lines(
            clause, asked, None if _home(clause) == _home(first) else _home(clause)
        )
    for label, operations in (
        ("Elementary, not shown", answer.elementary),
        ("Syntax-directed, not shown", answer.syntax_directed),
        ("Deeper, not shown", answer.deeper),
    ):
        by_home: dict[str, list[str]] = {}
        for operation in operations:
            by_home.setdefault(_home(operation), []).append(operation.name)
        for home, names in by_home.items():
            where = "" if home == _home(first) else f" ({home})"
            yield line(f"{label}{where}: ", Styled(", ".join(names), "name"))
    if answer.undefined:
        names = ", ".join(answer.undefined)
        yield warning(f"Called, but not defined in the editions read (try `main`): {names}")


def _home(found: FullClause | NamedOperation) -> str:
    return f"{found.spec}/{found.edition}"


@tool("Read clauses", text=clause_text)
async def clause_get(call: Call, arguments: ClauseGet) -> FullClause | Gathered:
    """Read clauses of ECMA-262, ECMA-402 or a proposal. Subclauses are only named."""
    names = await _names(call, arguments)
    found: dict[tuple[str, str], _Read] = {}
    misses: dict[str, Refusal] = {}
    for name in names:
        try:
            for read in await _read(call, name, arguments):
                found.setdefault((read.edition.version, read.clause.id), read)
        except Refusal as refusal:
            if refusal.reason not in _MISSES or len(names) == 1:
                raise
            misses[name] = refusal
    if not found:
        raise _all_missed(list(misses.values()))
    clauses = [read.answer for read in found.values()]
    if isinstance(arguments.id, str) and len(names) == len(clauses) == 1 and not arguments.depth:
        return clauses[0]
    missing = tuple(
        MissedName(name, miss.reason, miss.message, miss.details.get("suggestions", ()))
        for name, miss in misses.items()
    )
    if not arguments.depth:
        return Gathered(missing=missing, clauses=clauses)
    return await _with_callees(call, list(found.values()), missing, arguments.depth)


async def _names(call: Call, arguments: ClauseGet) -> list[str]:
    names: list[str] = []
    for text in [arguments.id] if isinstance(arguments.id, str) else arguments.id:
        first, *others = outer_pieces(text)
        if others:
            # A URL among them is for its own turn to refuse.
            hint = "" if unknown_url(first) else first
            opened = await open_for(call, hint, arguments.spec, arguments.edition, arguments.at)
            names += names_in(opened.snapshot, text) or [text]
        else:
            names.append(text)
    if len(names) > MAX_LIST_ITEMS:
        message = f"`id` has {len(names):,} names. The limit is {MAX_LIST_ITEMS}."
        raise Refusal("argument_too_long", message)
    return names


async def _read(call: Call, name: str, arguments: ClauseGet) -> list[_Read]:
    """A section such as Relational Operators has its algorithms in subclauses, so several."""
    opened, top = await open_clause(call, name, arguments.spec, arguments.edition, arguments.at)
    snapshot = opened.snapshot
    production, steps = (arguments.production or "").strip(), (arguments.steps or "").strip()
    clauses, productions = [top], set[str]()
    if production:
        candidates = await paced(excerpts.productions_within(snapshot, top))
        clauses, productions = excerpts.pick_productions(top, candidates, production)
    abroad = await labels_abroad(call, opened, *clauses)
    contents = {clause: snapshot.content(clause, abroad=abroad) for clause in clauses}
    if production:
        contents = {c: excerpts.over_productions(it, productions) for c, it in contents.items()}
    shown = excerpts.steps_of_each(contents, steps) if steps else contents
    reads: list[_Read] = []
    for clause, content in shown.items():
        excerpt = None
        if production or steps:
            last = excerpts.last_step(contents[clause]) if steps else None
            excerpt = ClausePart(production=production or None, steps=steps or None, last_step=last)
        reads.append(_Read(opened, clause, full_clause(opened, clause, content, excerpt=excerpt)))
    return reads


def _all_missed(misses: Sequence[Refusal]) -> Refusal:
    message = "\n".join(dict.fromkeys(miss.message for miss in misses))
    likely = (name for miss in misses for name in miss.details.get("suggestions", ())[:3])
    return Refusal(misses[0].reason, message, suggestions=list(dict.fromkeys(likely)))


async def _with_callees(
    call: Call, roots: Sequence[_Read], missing: Sequence[MissedName], depth: int
) -> Gathered:
    home = roots[0].edition
    if any(root.edition.version != home.version for root in roots):
        message = "With `depth`, name clauses of one spec and edition. Ask once for each."
        raise Refusal("invalid_argument", message)
    editions, unread = [home], ()
    try:
        editions += await open_foundations(call, home)
    except Refusal as refusal:
        unread = (f"Calls into ECMA-262 are left out. {refusal.message}",)
    callees = Callees([await with_links(call, edition) for edition in editions])
    clauses = [root.answer for root in roots]
    walk = callees.walk([(root.clause, root.answer.content) for root in roots], depth)
    for callee in await paced(walk):
        opened = editions[callee.document]
        abroad = await labels_abroad(call, opened, callee.clause)
        content = opened.snapshot.content(callee.clause, abroad=abroad)
        clauses.append(full_clause(opened, callee.clause, content, distance=callee.distance))

    def only_named(group: Sequence[Callee]) -> tuple[NamedOperation, ...]:
        homes = ((each, editions[each.document]) for each in group)
        return tuple(NamedOperation(c.name, c.clause.id, e.spec, e.edition) for c, e in homes)

    return Gathered(
        missing=missing,
        clauses=clauses,
        elementary=only_named(callees.elementary),
        syntax_directed=only_named(callees.piecewise),
        deeper=only_named(callees.deeper),
        undefined=tuple(callees.undefined),
        warnings=unread,
    )
