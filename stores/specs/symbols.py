"""Notation that the specs use without linking: `[[Slot]]`, `%Intrinsic%` and `~enum~`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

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
#: Intrinsics were renamed for the paths that reach them: in ECMA-262 for ES2020, and in 402 later.
_RESPELLINGS = (
    (re.compile(r"^Intl\."), ""),
    (re.compile(r"^ObjProto_"), "ObjectProto_"),
    (re.compile(r"Proto_"), ".prototype."),
    (re.compile(r"(?<=\w)Prototype$"), ".prototype"),
    (re.compile(r"_"), "."),
)
#: One clause describes all of a family, under a placeholder's name.
_FAMILIES = (
    (re.compile(r"^(?:Eval|Range|Reference|Syntax|Type|URI)Error\b"), "NativeError"),
    (re.compile(r"^(?:Big)?(?:Int|Uint|Float)\d+(?:Clamped)?Array\b"), "TypedArray"),
)
_PROTOTYPE_TITLE = re.compile(r"Properties of (?:the )?([\w.]+) Prototype(?: Objects?)?")


class Usage(Struct, frozen=True):
    """The symbols in one clause."""

    counts: dict[str, int]
    defines: dict[str, Evidence]


class SymbolIndex(Struct, frozen=True):
    usage: dict[str, Usage]
    #: The ids of the clauses that have each symbol, in document order.
    users: dict[str, list[str]]
    #: By `path`, the clauses with an intrinsic's `<dfn>`, and those titled for a prototype object.
    intrinsics: dict[str, str]
    prototypes: dict[str, str]


class RankedClause(Struct, frozen=True):
    clause: Clause
    score: int
    mentions: int
    evidence: Evidence | None


def canonical(symbol: str) -> str:
    """`@@iterator` until ES2024, and `%Symbol.iterator%` since."""
    return f"%Symbol.{symbol[2:]}%" if symbol.startswith("@@") else symbol


def path(intrinsic: str) -> str:
    """One name for `%ArrayProto_values%` and `%Array.prototype.values%`."""
    return _rewritten(intrinsic.strip("%"), _RESPELLINGS)


def _rewritten(name: str, rules: Iterable[tuple[re.Pattern[str], str]]) -> str:
    for pattern, replacement in rules:
        name = pattern.sub(replacement, name)
    return name


def classify(notation: str) -> tuple[NotationKind, str]:
    for kind, pattern in _KINDS.items():
        if found := pattern.fullmatch(notation):
            return kind, found[1] or f"Symbol.{found[2]}"
    return "unrecognized", notation


def index_symbols(snapshot: Snapshot, earlier: Earlier[SymbolIndex] | None) -> SymbolIndex:
    kept = Earlier(earlier.value.usage, earlier.changes) if earlier else None
    titles = ((c.id, _PROTOTYPE_TITLE.fullmatch(c.title)) for c in reversed(snapshot.clauses))
    index = SymbolIndex(
        usage=by_clause(snapshot, kept, lambda clause: _usage(snapshot, clause)),
        users={},
        intrinsics={
            path(term): home.id for term, home in snapshot.names.terms.items() if term[:1] == "%"
        },
        prototypes={path(f"{found[1]}.prototype"): home for home, found in titles if found},
    )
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
) -> list[RankedClause]:
    """The clauses that define a symbol, then those that mention it most."""
    symbol = canonical(notation)
    counts = {clause_id: count for clause_id, count in mentioning if count}
    evidence: dict[str, Evidence] = {
        clause.id: how for clause, how in reversed([*definers(snapshot, index, symbol)])
    }
    hits: list[RankedClause] = []
    for clause_id in counts.keys() | evidence.keys():
        mentions, how = counts.get(clause_id, 0), evidence.get(clause_id)
        # Of several definitions the first is the general one, however often others mention it.
        score = _SCORES[how] if how else min(10 * mentions, _SCORES["prose"] - 10)
        if how == "prose" and "Internal Slots" in snapshot.by_id[clause_id].title:
            score = _SCORES["table-row"]  # The slots of all objects are given in sentences.
        hits.append(RankedClause(snapshot.by_id[clause_id], score, mentions, how))
    return sorted(hits, key=lambda hit: (-hit.score, hit.clause.index))


def definers(
    snapshot: Snapshot, index: SymbolIndex, symbol: str
) -> Iterator[tuple[Clause, Evidence]]:
    """Surest first."""
    kind, name = classify(symbol)
    if clause := snapshot.names.terms.get(symbol):
        yield clause, "dfn"
    elif kind == "intrinsic" and (home := index.intrinsics.get(path(name))):
        yield snapshot.by_id[home], "dfn"
    users = index.users.get(symbol, ())
    found: list[tuple[str, Evidence]] = [
        (user, how) for user in users if (how := index.usage[user].defines.get(symbol))
    ]
    for clause_id, how in sorted(found, key=lambda pair: -_SCORES[pair[1]]):
        yield snapshot.by_id[clause_id], how
    if kind == "intrinsic":
        for clause in _titled(snapshot, index, name):
            yield clause, "title-bare"
    elif kind == "unrecognized":
        if clause := snapshot.find(symbol.strip("|")):
            yield clause, "title-bare"
        elif (slot := f"[[{symbol}]]") in index.users:
            yield from definers(snapshot, index, slot)


def _titled(snapshot: Snapshot, index: SymbolIndex, intrinsic: str) -> Iterator[Clause]:
    """`%Array.prototype.values%` is whatever `Array.prototype.values` starts as."""
    own = path(intrinsic)
    for name in dict.fromkeys((intrinsic, own, _rewritten(own, _FAMILIES))):
        if name in index.prototypes:
            yield snapshot.by_id[index.prototypes[name]]
            return
        bearers = snapshot.names.matches(name)
        if named := [c for c in bearers if c.name.replace("%", "").endswith(name) and not c.aoid]:
            yield from named
            return


def definition_text(snapshot: Snapshot, hit: RankedClause, notation: str) -> str | None:
    """The row or sentence with which a clause defines a symbol."""
    if hit.evidence not in ("dfn", "table-row", "prose"):
        return None
    symbol = canonical(notation)
    spellings = (symbol, notation, "@@" + symbol.removeprefix("%Symbol.").strip("%"))
    if hit.evidence == "dfn" and symbol.startswith("%"):
        terms = snapshot.names.terms.items()
        spellings += tuple(t for t, home in terms if home is hit.clause and path(t) == path(symbol))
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
