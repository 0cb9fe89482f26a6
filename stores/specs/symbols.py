"""Notation that the specs use without linking: `[[Slot]]`, `%Intrinsic%` and `~enum~`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

from msgspec import Struct

from .ecmarkup import marks
from .ecmarkup.grammar import without_edits
from .ecmarkup.header import name_in
from .indexing import by_clause
from .model import Clause, Table
from .passages import every_block, passages
from .snapshot import Earlier, Snapshot

NotationKind = Literal["internal-slot", "intrinsic", "sigil-enum", "unrecognized"]
#: How a clause defines a symbol, surest first.
Evidence = Literal["dfn", "table-row", "title-literal", "title-bare", "prose"]

_SYMBOL = re.compile(r"\[\[\w+\]\]|%[A-Za-z_][\w.]*%|@@\w+|~[\w+-][\w +-]{0,60}~")
_KINDS: dict[NotationKind, re.Pattern[str]] = {
    "internal-slot": re.compile(r"\[\[(.+)\]\]"),
    "intrinsic": re.compile(r"%(.+)%|@@(.+)"),
    "sigil-enum": re.compile(r"~(.+)~"),
}
_SLOT_IN_PROSE = re.compile(r"\b(?:has|have)\b[^.]{0,200}\binternal slots?\b|^\[\[\w+\]\] is ")
_ABOUT_OBJECTS = re.compile(r"Instances|Exotic Objects|Objects$|Internal Slots?|Internal slots")
_SCORES: dict[Evidence, int] = {
    "dfn": 5000,
    "table-row": 4000,
    "title-literal": 3000,
    "title-bare": 2000,
    "prose": 1000,
}
_INTRINSICS_CAPTION = re.compile(r"well-known intrinsic", re.IGNORECASE)


class Usage(Struct, frozen=True):
    """The symbols in one clause."""

    counts: dict[str, int]
    defines: dict[str, Evidence]


class SymbolIndex(Struct, frozen=True):
    usage: dict[str, Usage]
    #: The ids of the clauses that have each symbol, in document order.
    users: dict[str, list[str]]


class Hit(Struct, frozen=True):
    clause: Clause
    score: int
    mentions: int
    evidence: Evidence | None


def canonical(symbol: str) -> str:
    """`@@iterator` until ES2024, and `%Symbol.iterator%` since."""
    return f"%Symbol.{symbol[2:]}%" if symbol.startswith("@@") else symbol


def classify(notation: str) -> tuple[NotationKind, str]:
    for kind, pattern in _KINDS.items():
        if found := pattern.fullmatch(notation):
            return kind, found[1] or f"Symbol.{found[2]}"
    return "unrecognized", notation


def index_symbols(snapshot: Snapshot, earlier: Earlier[SymbolIndex] | None) -> SymbolIndex:
    kept = Earlier(earlier.value.usage, earlier.changes) if earlier else None
    index = SymbolIndex(by_clause(snapshot, kept, lambda clause: _usage(snapshot, clause)), {})
    for clause_id, usage in index.usage.items():
        for symbol in usage.counts:
            index.users.setdefault(symbol, []).append(clause_id)
    return index


def _usage(snapshot: Snapshot, clause: Clause) -> Usage | None:
    content = snapshot.content(clause, lambda target: "")
    texts = [passage for passage in passages(content) if passage.kind not in ("grammar", "code")]
    counts = Counter(map(canonical, _SYMBOL.findall("\n".join(text.text for text in texts))))
    if not counts:
        return None
    defines: dict[str, Evidence] = {}
    if _ABOUT_OBJECTS.search(clause.title):
        for passage in texts:
            if passage.kind in ("paragraph", "item") and _SLOT_IN_PROSE.search(passage.text):
                slots = (symbol for symbol in _SYMBOL.findall(passage.text) if symbol[0] == "[")
                defines.update((slot, "prose") for slot in slots)
    if _SYMBOL.fullmatch(name := name_in(clause.title)):
        defines[name] = "title-literal"
    for table in every_block(content):
        if isinstance(table, Table) and _declares(table):
            heads = (_SYMBOL.match(without_edits(row[0])) for row in table.rows)
            defines.update((canonical(head[0]), "table-row") for head in heads if head)
            # An enum has no definition, but the field whose type lists it is the next best thing.
            types = " ".join(row[1] for row in table.rows if len(row) > 2)
            defines.update((name, "table-row") for name in _SYMBOL.findall(types) if name[0] == "~")
    return Usage(dict(counts), defines)


def _declares(table: Table) -> bool:
    """Whether the first column introduces its symbols, rather than giving examples of them."""
    heading = table.columns[0].lower() if table.columns else ""
    if "intrinsic" in heading or "module" in heading:
        return False
    return any(word in heading for word in ("name", "slot", "method", "field", "component"))


def count_mentions(
    snapshot: Snapshot, index: SymbolIndex, notation: str
) -> Iterator[tuple[str, int]]:
    """Clauses' ids, each with its count. Text that is no symbol is looked for clause by clause."""
    symbol = canonical(notation)
    if _SYMBOL.fullmatch(symbol):
        yield from (
            (user, index.usage[user].counts[symbol]) for user in index.users.get(symbol, ())
        )
        return
    for clause in snapshot.mentions(notation):
        texts = passages(snapshot.content(clause))
        yield clause.id, sum(passage.text.count(notation) for passage in texts)


def rank(
    snapshot: Snapshot, index: SymbolIndex, notation: str, mentioning: Iterable[tuple[str, int]]
) -> list[Hit]:
    """The clauses that define a symbol, then those that mention it most."""
    symbol = canonical(notation)
    counts = {clause_id: count for clause_id, count in mentioning if count}
    evidence: dict[str, Evidence] = {
        clause.id: how for clause, how in reversed([*definers(snapshot, index, symbol)])
    }
    hits: list[Hit] = []
    for clause_id in counts.keys() | evidence.keys():
        mentions, how = counts.get(clause_id, 0), evidence.get(clause_id)
        # Of several definitions the first is the general one, however often others mention it.
        score = _SCORES[how] if how else min(10 * mentions, _SCORES["prose"] - 10)
        hits.append(Hit(snapshot.by_id[clause_id], score, mentions, how))
    return sorted(hits, key=lambda hit: (-hit.score, hit.clause.index))


def definers(
    snapshot: Snapshot, index: SymbolIndex, symbol: str
) -> Iterator[tuple[Clause, Evidence]]:
    """Surest first."""
    kind, name = classify(symbol)
    if clause := snapshot.names.terms.get(symbol):
        yield clause, "dfn"
    users = index.users.get(symbol, ())
    found: list[tuple[str, Evidence]] = [
        (user, how) for user in users if (how := index.usage[user].defines.get(symbol))
    ]
    for clause_id, how in sorted(found, key=lambda pair: -_SCORES[pair[1]]):
        yield snapshot.by_id[clause_id], how
    if kind == "intrinsic":
        # `%Array.prototype.values%` is whatever `Array.prototype.values` starts as.
        bearers = snapshot.names.matches(name)
        bare = (c for c in bearers if c.name.replace("%", "").endswith(name) and not c.aoid)
        for clause in bare:
            yield clause, "title-bare"
    elif kind == "unrecognized" and (clause := snapshot.find(symbol.strip("|"))):
        yield clause, "title-bare"


def definition_text(snapshot: Snapshot, hit: Hit, notation: str) -> str | None:
    """The row or sentence with which a clause defines a symbol."""
    if hit.evidence not in ("dfn", "table-row", "prose"):
        return None
    symbol = canonical(notation)
    spellings = (symbol, notation, "@@" + symbol.removeprefix("%Symbol.").strip("%"))
    first, lead_in = None, ""
    for passage in passages(snapshot.content(hit.clause)):
        text = passage.text
        if passage.kind != "signature" and any(word in text for word in spellings):
            if without_edits(text).startswith(spellings):
                return text
            # "The Array prototype object:" is followed by items such as "is %Array.prototype%."
            continues = passage.kind == "item" and text[0].islower()
            first = first or (f"{lead_in.removesuffix(':')} {text}" if continues else text)
            if hit.evidence != "table-row" and not symbol.startswith("%Symbol."):
                break
        elif passage.kind == "paragraph":
            lead_in = text
    return first


class Intrinsic(Struct, frozen=True):
    name: str
    global_name: str | None = None
    association: str | None = None
    mention_count: int | None = None
    #: The id that its row refers to.
    refers_to: str | None = None


def listed_intrinsics(snapshot: Snapshot) -> list[Intrinsic]:
    """The rows of the tables of well-known intrinsics, whose ids differ between editions."""
    holders = dict.fromkeys(clause for clause, _ in snapshot.targets.of_kind("table"))
    found: list[Intrinsic] = []
    for clause in holders:
        if "intrinsic" not in clause.title.lower():
            continue
        tables = zip(
            every_block(snapshot.content(clause)), every_block(snapshot.marked(clause)), strict=True
        )
        for table, marked in tables:
            if not (isinstance(table, Table) and isinstance(marked, Table)):
                continue
            if _INTRINSICS_CAPTION.search(f"{table.caption} {clause.title}"):
                rows = zip(table.rows, marked.rows, strict=True)
                found += filter(None, (_intrinsic(row, links[-1]) for row, links in rows))
    return found


def _intrinsic(row: tuple[str, ...], association: str) -> Intrinsic | None:
    head = _SYMBOL.match(without_edits(row[0]))
    if head is None or not head[0].startswith("%"):
        return None
    ids = (target[1:] for target, _ in marks.spans(association) if target and target[0] in "#^")
    *before, described = row
    global_name = "".join(before[1:2])
    return Intrinsic(
        head[0].strip("%"), global_name or None, described or None, None, next(ids, None)
    )


def mentioned_intrinsics(index: SymbolIndex) -> list[Intrinsic]:
    """For a document with no such table: every `%Name%` in it, the most mentioned first."""
    totals = Counter[str]()
    for usage in index.usage.values():
        totals.update({name: count for name, count in usage.counts.items() if name[0] == "%"})
    ranked = sorted(totals.items(), key=lambda pair: (-pair[1], pair[0]))
    return [Intrinsic(name.strip("%"), mention_count=count) for name, count in ranked]


def defining_clause(
    snapshot: Snapshot, index: SymbolIndex, intrinsic: Intrinsic
) -> tuple[Clause, Evidence] | None:
    symbol = f"%{intrinsic.name}%"
    if clause := snapshot.names.terms.get(symbol):
        return clause, "dfn"
    if intrinsic.refers_to and (clause := snapshot.holder(intrinsic.refers_to)):
        return clause, "table-row"
    named = f"%{without_edits(intrinsic.global_name or '').strip('`')}%"
    return next(chain(definers(snapshot, index, symbol), definers(snapshot, index, named)), None)
