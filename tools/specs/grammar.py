"""The grammar, and the syntax-directed operations defined over it."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta

from ...stores.base.refusal import Refusal
from ...stores.base.text import nearest, quoted
from ...stores.specs import productions
from ...stores.specs.index_builds import derived
from ...stores.specs.model import Edit, Production
from ...stores.specs.productions import GrammarIndex, Operation, Rules, index_grammar
from ...stores.specs.snapshot import Snapshot
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from .editions import EditionName, SpecName, open_edition


class Grammar(Arguments, frozen=True):
    nonterminal: str | None = None
    contains: Annotated[str | None, about("Part of a name or right side")] = None
    include_sdo: Annotated[bool, about("Also productions that are only quoted")] = False
    spec: SpecName = "262"
    edition: EditionName = "latest"
    limit: Annotated[int, Meta(ge=1, le=500)] = 100


class Found(Answer, frozen=True):
    nonterminal: str
    parameters: Sequence[str]
    separator: str
    rhs: Sequence[str]
    clause_id: str
    standalone: bool
    """Whether it is a definition."""
    one_of: bool = False
    namespace: str | None = None
    edit: Edit | None = None


class Nonterminal(Answer, frozen=True):
    nonterminal: str
    production_count: int
    clause_ids: list[str]


class GrammarAnswer(Answer, frozen=True):
    spec: str
    mode: Literal["by_nonterminal", "contains", "list"]
    total: int
    productions: list[Found] | None = None
    nonterminals: list[Nonterminal] | None = None
    early_errors: list[Rules] | None = None
    operations: list[Operation] | None = None
    used_by: list[str] | None = None


#: A clause's id, a production in it, and whether it is defined there.
_Occurrence = tuple[str, Production, bool]


@tool("Grammar")
async def spec_grammar(call: Call, arguments: Grammar) -> GrammarAnswer:
    """With `nonterminal`: its productions, early errors, the operations defined over it and who
    uses it. With `contains`, matching productions. With neither, all nonterminals."""
    opened = await open_edition(call, arguments.spec, arguments.edition)
    snapshot = opened.snapshot
    index = await derived(call.runtime, snapshot, index_grammar, call.progress)
    occurrences: list[_Occurrence] = [
        (clause_id, production, defines)
        for clause_id, said in index.said.items()
        for defines, group in ((True, said.defined), (False, said.quoted))
        if defines or arguments.include_sdo
        for production in group
    ]

    def page(matching: list[_Occurrence]) -> list[Found]:
        return [_found(snapshot, *found) for found in call.window(matching, arguments.limit)]

    if arguments.nonterminal:
        name = _known(index, arguments.nonterminal)
        matching = [found for found in occurrences if found[1].nonterminal == name]
        matching.sort(key=lambda found: not found[2])
        return GrammarAnswer(
            opened.spec,
            "by_nonterminal",
            len(matching),
            page(matching),
            early_errors=productions.early_errors(snapshot, index, name),
            operations=productions.operations(snapshot, index, name),
            used_by=productions.users(index, name),
        )
    if arguments.contains:
        wanted = arguments.contains.casefold()
        matching = [
            found
            for found in occurrences
            if wanted in "\n".join((found[1].nonterminal, *found[1].rhs)).casefold()
        ]
        return GrammarAnswer(opened.spec, "contains", len(matching), page(matching))

    homes: dict[str, list[str]] = {}
    for clause_id, production, _ in occurrences:
        homes.setdefault(production.nonterminal, []).append(clause_id)
    rows = [
        Nonterminal(name, len(homes[name]), list(dict.fromkeys(homes[name])))
        for name in call.window(sorted(homes, key=str.casefold), arguments.limit)
    ]
    return GrammarAnswer(opened.spec, "list", len(homes), nonterminals=rows)


def _known(index: GrammarIndex, given: str) -> str:
    """The nonterminal, from `StatementList`, `|StatementList|` or `StatementList[Yield]`."""
    name = given.strip().strip("|").partition("[")[0].strip()
    if name in index.definitions or name in index.by_nonterminal:
        return name
    names = {p.nonterminal for said in index.said.values() for p in (*said.defined, *said.quoted)}
    if name in names:
        return name
    raise Refusal(
        "no_such_nonterminal",
        f"The grammar has no nonterminal {quoted(given)}. Try a suggestion, or `contains`.",
        suggestions=nearest(name, sorted(names)),
    )


def _found(snapshot: Snapshot, clause_id: str, production: Production, defines: bool) -> Found:
    return Found(
        production.nonterminal,
        production.parameters,
        production.separator,
        production.rhs,
        clause_id,
        defines,
        production.one_of,
        snapshot.by_id[clause_id].namespace,
        production.edit,
    )


class SdoIndex(Arguments, frozen=True):
    spec: SpecName = "262"
    edition: EditionName = "latest"
    by: Literal["production", "sdo"] = "production"
    filter: Annotated[str, about("Part of the key")] = ""
    limit: Annotated[int, Meta(ge=1, le=500)] = 50


class Pair(Answer, frozen=True):
    id: str
    title: str
    production: str


class SdoGroups(Answer, frozen=True):
    spec: str
    by: str
    pair_count: int
    """Before the filter."""
    group_count: int
    groups: dict[str, list[Pair]]


@tool("Syntax-directed operations")
async def spec_sdo_index(call: Call, arguments: SdoIndex) -> SdoGroups:
    """Which syntax-directed operations are defined over which productions, grouped by either."""
    opened = await open_edition(call, arguments.spec, arguments.edition)
    index = await derived(call.runtime, opened.snapshot, index_grammar, call.progress)
    groups = index.by_title if arguments.by == "sdo" else index.by_production
    wanted = " ".join(arguments.filter.split()).casefold()
    keys = sorted([key for key in groups if wanted in key.casefold()])
    clauses = opened.snapshot.by_id
    shown = {
        key: [Pair(clause_id, clauses[clause_id].title, line) for clause_id, line in groups[key]]
        for key in call.window(keys, arguments.limit)
    }
    return SdoGroups(opened.spec, arguments.by, sum(map(len, groups.values())), len(keys), shown)
