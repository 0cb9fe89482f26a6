"""`spec_grammar`: a nonterminal with all that is said of it, or a search of the productions."""

import itertools
from typing import Annotated, Literal

from msgspec import Meta

from ...stores.base.page import Page
from ...stores.specs import grammar_queries, productions
from ...stores.specs.grammar_queries import Nonterminal, Occurrence
from ...stores.specs.index_builds import derived
from ...stores.specs.model import Edit, Production
from ...stores.specs.productions import Operation, Rules, index_grammar
from ...stores.specs.snapshot import Snapshot
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from ..text.lines import Line, Lines, Styled, extent, line, nested, under
from .editions import open_edition
from .text.content import labelled, over, production_lines
from .text.names import aside, telling_id


class GrammarQuery(Arguments, frozen=True):
    nonterminal: str | None = None
    contains: Annotated[str | None, about("Part of a production")] = None
    include_sdo: Annotated[bool, about("Also quoted productions")] = False
    spec: str = "262"
    edition: str = "latest"
    limit: Annotated[int, Meta(ge=0, le=500)] = 100


class FoundProduction(Answer, frozen=True):
    nonterminal: str
    parameters: tuple[str, ...]
    separator: str
    rhs: tuple[str, ...]
    clause_id: str
    standalone: bool
    """Whether it is a definition."""
    one_of: bool = False
    namespace: str | None = None
    edit: Edit | None = None


class GrammarAnswer(Answer, frozen=True):
    spec: str
    mode: Literal["by_nonterminal", "contains", "list"]
    total: int
    productions: Page[FoundProduction] | None = None
    nonterminals: Page[Nonterminal] | None = None
    early_errors: list[Rules] | None = None
    operations: list[Operation] | None = None
    used_by: list[str] | None = None


def grammar_text(answer: GrammarAnswer, _: GrammarQuery) -> Lines:
    if answer.nonterminals is not None:
        yield line(extent(answer.nonterminals, "nonterminal"))
        for clause_ids, rows in _by_home(answer.nonterminals).items():
            yield line(Styled(f"#{clause_ids}: ", "label"), ", ".join(rows))
    if (found := answer.productions) is not None:
        if answer.mode == "contains" or len(found) != found.total or not found:
            yield line(extent(found, "production"))
        for head, group in itertools.groupby(found, _home):
            yield from under(head, (row for each in group for row in _production(each)))
    for clause_id, group in itertools.groupby(answer.early_errors or (), lambda r: r.clause_id):
        head = line(Styled("Early errors", "heading"), f" in #{clause_id}:")
        yield from under(head, (row for rules in group for row in _rules(rules)))
    if answer.operations:
        yield line(Styled("Operations: ", "heading"), ", ".join(map(_operation, answer.operations)))
    if answer.used_by:
        yield line(Styled("Used by: ", "heading"), ", ".join(answer.used_by))


def _by_home(rows: Page[Nonterminal]) -> dict[str, list[str]]:
    homes: dict[str, list[str]] = {}
    for row in rows:
        homes.setdefault(", #".join(row.clause_ids), []).append(row.nonterminal)
    return homes


def _home(found: FoundProduction) -> Line:
    how = Styled("Defined" if found.standalone else "Quoted", "heading")
    return line(how, f" in #{found.clause_id}", aside(found.namespace), ":")


def _production(found: FoundProduction) -> Lines:
    head = (found.nonterminal, found.parameters, found.separator)
    return production_lines(Production(*head, found.rhs, found.one_of, edit=found.edit))


def _rules(rules: Rules) -> Lines:
    yield from over(rules.production)
    for rule in rules.rules:
        yield from nested(labelled("- ", rule))


def _operation(operation: Operation) -> str:
    which = telling_id(operation.id, operation.name)
    return operation.name + (which.text if which else "")


@tool("Grammar", text=grammar_text)
async def spec_grammar(call: Call, arguments: GrammarQuery) -> GrammarAnswer:
    """A nonterminal's productions, early errors, operations and users. Else a search or list."""
    opened = await open_edition(call, arguments.spec, arguments.edition)
    snapshot = opened.snapshot
    index = await derived(call.runtime, snapshot, index_grammar, call.progress)
    every = grammar_queries.occurrences(
        index, quoted=arguments.include_sdo, shown=opened.is_proposal
    )

    def page(matching: list[Occurrence]) -> Page[FoundProduction]:
        return call.page(matching, arguments.limit).map(lambda each: _found(snapshot, each))

    if arguments.nonterminal:
        name = grammar_queries.nonterminal_named(index, arguments.nonterminal)
        matching = grammar_queries.of_nonterminal(every, name)
        if not matching:
            every = grammar_queries.occurrences(index, quoted=True)
            matching = grammar_queries.of_nonterminal(every, name)
        own = page(matching)
        if not arguments.limit:
            return GrammarAnswer(opened.spec, "by_nonterminal", own.total, own)
        return GrammarAnswer(
            opened.spec,
            "by_nonterminal",
            own.total,
            own,
            early_errors=productions.early_errors(snapshot, index, name),
            operations=productions.operations(snapshot, index, name),
            used_by=productions.users(index, name),
        )
    if arguments.contains:
        having = page(grammar_queries.containing(every, arguments.contains))
        return GrammarAnswer(opened.spec, "contains", having.total, having)
    names = call.page(grammar_queries.nonterminals(every), arguments.limit)
    return GrammarAnswer(opened.spec, "list", names.total, nonterminals=names)


def _found(snapshot: Snapshot, found: Occurrence) -> FoundProduction:
    production = found.production
    return FoundProduction(
        production.nonterminal,
        production.parameters,
        production.separator,
        production.rhs,
        found.clause_id,
        found.is_definition,
        production.one_of,
        snapshot.by_id[found.clause_id].namespace,
        production.edit,
    )
