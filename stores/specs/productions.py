"""The grammar: where each nonterminal is defined, and what else is said over its productions."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from .ecmarkup import marks
from .ecmarkup.grammar import nonterminal_of, parse_grammar, without_edits
from .ecmarkup.header import name_in
from .indexing import by_clause, each
from .model import Clause, Content, EarlyErrors, Grammar, ListBlock, Production
from .passages import every_block, passages
from .snapshot import Earlier, Snapshot

_NAME = re.compile(r"`[^`]+`|(\w+)")


class Said(Struct, frozen=True):
    """What one clause says about the grammar."""

    defined: list[Production]
    #: Productions that it only quotes: for an operation, for early errors or as an example.
    quoted: list[Production]
    #: Those of the quoted that stand alone, as a proposal shows the grammar that it edits.
    shown: list[Production]
    #: The alternatives that it defines an operation over.
    operates_on: list[str]
    #: The nonterminals that it gives early errors for.
    restricts: frozenset[str]


class GrammarIndex(Struct, frozen=True):
    said: dict[str, Said]
    #: Each nonterminal's definitions in document order, so Annex B's come last.
    definitions: dict[str, list[tuple[str, Production]]]
    #: Pairs of a clause's id and an alternative, under the alternative and under the title.
    by_production: dict[str, list[tuple[str, str]]]
    by_title: dict[str, list[tuple[str, str]]]
    by_nonterminal: dict[str, list[tuple[str, str]]]


def index_grammar(snapshot: Snapshot, earlier: Earlier[GrammarIndex] | None) -> GrammarIndex:
    said = by_clause(
        snapshot,
        Earlier(earlier.value.said, earlier.changes) if earlier else None,
        lambda clause: _said(clause, snapshot.marked(clause)),
    )
    index = GrammarIndex(said, {}, {}, {}, {})
    for clause, production in each(snapshot, {name: s.defined for name, s in said.items()}):
        index.definitions.setdefault(production.nonterminal, []).append((clause.id, production))
    for clause, line in each(snapshot, {name: s.operates_on for name, s in said.items()}):
        pair = (clause.id, line)
        index.by_production.setdefault(line, []).append(pair)
        index.by_title.setdefault(clause.title, []).append(pair)
        index.by_nonterminal.setdefault(nonterminal_of(line), []).append(pair)
    return index


def _said(clause: Clause, content: Content) -> Said | None:
    defined: list[Production] = []
    quoted: list[Production] = []
    shown: list[Production] = []
    operates_on = [
        line
        for algorithm in content.algorithms
        if algorithm.production and not algorithm.example
        for line in algorithm.production.split("\n")
    ]
    for block in every_block(content):
        if isinstance(block, Grammar):
            productions = [replace(p, edit=block.edit or p.edit) for p in block.productions]
            (defined if block.definition else quoted).extend(productions)
            if not block.definition and " Semantics" not in clause.title:
                shown += (production for production in productions if production.nonterminal)
        elif isinstance(block, EarlyErrors):
            quoted += parse_grammar(block.production)
        elif isinstance(block, ListBlock) and " Semantics" in clause.title:
            # MV, SV, TV and TRV are defined in sentences: "The MV of A :: B is …".
            for item in block.items:
                quotes = (run for target, run in marks.spans(item.text) if target == marks.GRAMMAR)
                if item.text.startswith(("The ", "<ins>The ", "<del>The ")):
                    operates_on += next(quotes, "").splitlines()
    operates_on = [line for line in dict.fromkeys(operates_on) if nonterminal_of(line)]
    quoted += parse_grammar("\n".join(operates_on))
    restricts = frozenset(
        nonterminal_of(line) for lines, _ in _rules(clause, content) for line in lines
    )
    if not (defined or quoted):
        return None
    named = [production for production in defined if production.nonterminal]
    return Said(named, [p for p in quoted if p.nonterminal], shown, operates_on, restricts)


def _rules(clause: Clause, content: Content) -> Iterator[tuple[list[str], list[str]]]:
    """The clause's early errors: the alternatives, and the rules that follow them.

    In a clause of early errors, the sentences between the lists say when each applies.
    """
    all_rules = "Early Error" in clause.title
    if not all_rules and not any(isinstance(block, EarlyErrors) for block in content.body):
        return
    lines: list[str] = []
    rules: list[str] = []
    for passage in passages(content):
        if passage.kind == "grammar":
            if rules:
                yield lines, rules
                lines, rules = [], []
            lines.append(passage.text)
        elif passage.kind == "early_error" or (all_rules and passage.kind in ("item", "paragraph")):
            if lines:
                rules.append(passage.text)
        elif not all_rules and not rules:
            lines = []
    if rules:
        yield lines, rules


class Rules(Struct, frozen=True):
    clause_id: str
    production: str
    rules: list[str]


class Operation(Struct, frozen=True):
    id: str
    name: str
    productions: list[str]


def early_errors(snapshot: Snapshot, index: GrammarIndex, nonterminal: str) -> list[Rules]:
    clauses = (snapshot.by_id[name] for name, s in index.said.items() if nonterminal in s.restricts)
    return [
        Rules(clause.id, "\n".join(own), rules)
        for clause in clauses
        for lines, rules in _rules(clause, snapshot.content(clause))
        if (own := [line for line in lines if nonterminal_of(line) == nonterminal])
    ]


def operations(snapshot: Snapshot, index: GrammarIndex, nonterminal: str) -> list[Operation]:
    found: dict[str, Operation] = {}
    for clause_id, line in index.by_nonterminal.get(nonterminal, ()):
        name = name_in(snapshot.by_id[clause_id].title)
        found.setdefault(clause_id, Operation(clause_id, name, [])).productions.append(line)
    return list(found.values())


def users(index: GrammarIndex, nonterminal: str) -> list[str]:
    """The other nonterminals that have this one on a right side."""
    return [
        name
        for name, definitions in index.definitions.items()
        if name != nonterminal
        and any(
            nonterminal in side and nonterminal in _NAME.findall(without_edits(side))
            for _, production in definitions
            for side in production.rhs
        )
    ]
