"""`tcg_spec`: from a place in the code to its clause in the standard. It joins three stores."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from ...stores.base.grouping import grouped
from ...stores.base.refusal import Refusal
from ...stores.base.text import clip, counted
from ...stores.specs.editions.edition import Edition
from ...stores.specs.editions.library import Library
from ...stores.specs.history.first_edition import first_edition
from ...stores.specs.model import Clause
from ...stores.specs.snapshot import Snapshot
from ...stores.test262.suite import Suite
from ...stores.typescript.builtins import (
    Builtin,
    Provider,
    builtins_of,
    name_of,
    overrides_of,
    provider_of,
)
from ..call import Call
from ..declaration import Answer, tool
from ..text.lines import Lines, Styled, line
from .arguments import InText, consulting, overlays_of, place_of
from .gaps import caveat_lines

_PROVIDERS: dict[Provider, str] = {
    "typescript": "it is a type of TypeScript's library, and nothing at run time",
    "dom": "it belongs to the DOM or another web standard",
    "node": "it belongs to Node",
    "package": "it belongs to an installed package",
    "project": "it is user-defined",
}


class Standing(Answer, frozen=True, kw_only=True):
    symbol: str
    ecmascript: bool
    provider: Provider
    declared_in: str | None = None
    spec: str | None = None
    edition: str | None = None
    id: str | None = None
    title: str | None = None
    url: str | None = None
    first_edition: str | None = None
    present_since_at_least: str | None = None
    test262_count: int | None = None
    note: str | None = None
    caveats: Sequence[str] = ()


def standing_text(answer: Standing, _: InText) -> Lines:
    if answer.id:
        is_same = answer.title and answer.title.startswith(answer.symbol)
        name = answer.title if is_same else f"{answer.symbol} ({answer.title})"
        yield line(f"{name}: ", Styled(answer.id, "name"))
    elif answer.ecmascript:
        yield line(f"{answer.symbol} belongs to ECMA-{answer.spec}")
    facts = [
        answer.first_edition and f"since {answer.first_edition}",
        answer.present_since_at_least and f"since {answer.present_since_at_least} or earlier",
        None if answer.test262_count is None else counted(answer.test262_count, "test262 test"),
    ]
    if known := ", ".join(filter(None, facts)):
        yield line(known)
    if answer.note:
        yield line(answer.note, answer.declared_in and f" See {answer.declared_in}")
    yield from caveat_lines(answer.caveats)


@tool("From code to the standard", text=standing_text)
async def tcg_spec(call: Call, arguments: InText) -> Standing:
    """The ECMAScript clause of a built-in used in code, its first edition and test262 count."""
    place = place_of(call, arguments)
    with consulting(call) as oracle:
        origin = await oracle.queries.origin(place, overlays_of(call, arguments))
    provider = provider_of(origin)
    if provider != "ecmascript":
        name = clip(name_of(origin), 200)
        return Standing(
            symbol=name,
            ecmascript=False,
            provider=provider,
            declared_in=origin.declarations[0].file if origin.declarations else None,
            note=f"{name} is not ECMAScript's: {_PROVIDERS[provider]}.",
            caveats=origin.caveats,
        )

    builtin, *others = builtins_of(origin)
    known = Standing(
        symbol=builtin.name,
        ecmascript=True,
        provider=provider,
        spec=builtin.spec,
        caveats=origin.caveats,
    )
    try:
        edition, found = await _find(call, [*overrides_of(origin), builtin, *others])
    except Refusal as refusal:
        return replace(known, note=f"Its clause was not looked up. {refusal.message}")
    if found is None:
        note = (
            f"ECMA-{builtin.spec} {edition.edition} has no clause of this name. It may be a field "
            "of an options or result object, an engine's extension or a proposal's: try "
            "spec_search or proposal_list."
        )
        return replace(known, edition=edition.edition, note=note)
    defined, clause = found
    rivals = " or ".join(each.name for each in (builtin, *others) if others and each != defined)
    on_disk = Library(call.runtime, call.session, call.progress, fetch=False)
    presence = await first_edition(on_disk, edition, clause)
    return replace(
        known,
        symbol=defined.name,
        note=f"By the type before its dot, it may also be {rivals}." if rivals else None,
        edition=edition.edition,
        id=clause.id,
        title=clause.title,
        url=edition.base_url and f"{edition.base_url}#{clause.id}",
        first_edition=presence.first_edition,
        present_since_at_least=presence.present_since_at_least,
        test262_count=await _count_tests(call, on_disk, clause),
    )


async def _find(
    call: Call, builtins: list[Builtin]
) -> tuple[Edition, tuple[Builtin, Clause] | None]:
    """The first with a clause in the latest edition, or else in the draft if that is on disk."""
    spec = builtins[0].spec
    latest = await _open(call, spec, "latest", fetch=True)
    if found := _first_defined(latest.snapshot, builtins):
        return latest, found
    try:
        draft = await _open(call, spec, "main", fetch=False)
    except Refusal:
        return latest, None
    return draft, _first_defined(draft.snapshot, builtins)


async def _open(call: Call, spec: str, name: str, *, fetch: bool) -> Edition:
    edition = await Library(call.runtime, call.session, call.progress, fetch=fetch).open(spec, name)
    call.cite(edition.stamp, edition.version)
    return edition


def _first_defined(snapshot: Snapshot, builtins: list[Builtin]) -> tuple[Builtin, Clause] | None:
    """Only a title counts. A looser lookup would take `Proxy.length` for some other `length`."""
    titled = snapshot.derived(_by_bare_title)
    for builtin in builtins:
        for title in builtin.titles:
            if found := titled.get(title):
                # `TypedArray ( ...args )` is what code calls; `%TypedArray% ( )` only throws.
                return builtin, min(found, key=lambda c: (c.title.startswith("%"), bool(c.aoid)))
        for clause in titled.get(builtin.name.rpartition(".")[2], ()):
            if any(above.title in builtin.instances for above in snapshot.ancestors(clause)):
                return builtin, clause
    return None


def _by_bare_title(snapshot: Snapshot, _: object) -> dict[str, list[Clause]]:
    # The global object's list of constructors repeats their names, with dots for arguments, and
    # the glossary has an entry for `NaN`.
    defining = (
        clause
        for clause in snapshot.clauses
        if ". . ." not in clause.title and not clause.id.startswith("sec-terms-and-definitions")
    )
    return grouped(defining, lambda clause: _bare(clause.title))


def _bare(title: str) -> str:
    """`get %TypedArray%.prototype.length` and `Array ( ...values )` without their trimmings."""
    return re.sub(r"^[gs]et |%|(?<![\w.])_|(?<=[a-z])_(?![\w])|\s*\(.*", "", title)


async def _count_tests(call: Call, on_disk: Library, clause: Clause) -> int | None:
    """None where test262 is not on this machine."""
    suite = await Suite.at_hand(on_disk.locator)
    if suite is None:
        return None
    ids = (clause.id, *clause.oldids)
    count, stamp = await suite.query(lambda index: index.count(ids), call.progress)
    call.cite(stamp, count)
    return count
