"""Finding productions in the grammar's index."""

from collections.abc import Iterable

from msgspec import Struct

from ..base.refusal import Refusal
from ..base.text import nearest, quoted
from .model import Production
from .productions import GrammarIndex


class Occurrence(Struct, frozen=True, gc=False):
    clause_id: str
    production: Production
    is_definition: bool


class Nonterminal(Struct, frozen=True):
    nonterminal: str
    production_count: int
    clause_ids: list[str]


def occurrences(index: GrammarIndex, *, quoted: bool, shown: bool = False) -> list[Occurrence]:
    """The definitions, with every quotation or with those that stand alone."""
    found: list[Occurrence] = []
    for clause_id, said in index.said.items():
        others = said.quoted if quoted else said.shown if shown else ()
        found += (Occurrence(clause_id, production, True) for production in said.defined)
        found += (Occurrence(clause_id, production, False) for production in others)
    return found


def of_nonterminal(found: Iterable[Occurrence], name: str) -> list[Occurrence]:
    """Definitions first."""
    own = (each for each in found if each.production.nonterminal == name)
    return sorted(own, key=lambda each: not each.is_definition)


def containing(found: Iterable[Occurrence], text: str) -> list[Occurrence]:
    wanted = text.casefold()
    return [
        each
        for each in found
        if wanted in "\n".join((each.production.nonterminal, *each.production.rhs)).casefold()
    ]


def nonterminals(found: Iterable[Occurrence]) -> list[Nonterminal]:
    homes: dict[str, list[str]] = {}
    for each in found:
        homes.setdefault(each.production.nonterminal, []).append(each.clause_id)
    return [
        Nonterminal(name, len(homes[name]), list(dict.fromkeys(homes[name])))
        for name in sorted(homes, key=str.casefold)
    ]


def nonterminal_named(index: GrammarIndex, given: str) -> str:
    """From `StatementList`, `|StatementList|` or `StatementList[Yield]`."""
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
