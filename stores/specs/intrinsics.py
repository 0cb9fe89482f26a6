"""The table of well-known intrinsics, and the clause that defines each of its rows."""

import re
from collections import Counter

from msgspec import Struct

from .ecmarkup import marks
from .ecmarkup.grammar import without_edits
from .model import Clause, Table
from .passages import every_block
from .snapshot import Abroad, Snapshot
from .symbols import Evidence, SymbolIndex, definers, path

_CAPTION = re.compile(r"well-known intrinsic", re.IGNORECASE)
_NAME = re.compile(r"%([A-Za-z_][\w.]*)%")
_PROTOTYPE_OF = re.compile(r"initial value of the \W*prototype\W* (?:data )?property of %(\w+)%")


class Intrinsic(Struct, frozen=True):
    name: str
    global_name: str | None = None
    association: str | None = None
    mention_count: int | None = None
    #: The id that its row refers to.
    refers_to: str | None = None


def holders(snapshot: Snapshot) -> list[Clause]:
    """The clauses with a table of intrinsics. Its id differs between editions."""
    tabled = dict.fromkeys(clause for clause, _ in snapshot.targets.of_kind("table"))
    return [clause for clause in tabled if "intrinsic" in clause.title.lower()]


def listed(snapshot: Snapshot, abroad: Abroad | None = None) -> list[Intrinsic]:
    found: list[Intrinsic] = []
    for clause in holders(snapshot):
        written, marked = snapshot.content(clause, abroad=abroad), snapshot.marked(clause)
        for table, twin in zip(every_block(written), every_block(marked), strict=True):
            if not (isinstance(table, Table) and isinstance(twin, Table)):
                continue
            if _CAPTION.search(f"{table.caption} {clause.title}"):
                rows = zip(table.rows, twin.rows, strict=True)
                found += filter(None, (_intrinsic(row, links[-1]) for row, links in rows))
    return found


def _intrinsic(row: tuple[str, ...], association: str) -> Intrinsic | None:
    head = _NAME.match(without_edits(row[0]))
    if head is None:
        return None
    ids = (target[1:] for target, _ in marks.spans(association) if target and target[0] in "#^")
    *before, described = row
    global_name = "".join(before[1:2])
    return Intrinsic(head[1], global_name or None, described or None, None, next(ids, None))


def mentioned(index: SymbolIndex) -> list[Intrinsic]:
    """For a document with no such table: every `%Name%` in it, the most mentioned first."""
    totals = Counter[str]()
    for usage in index.usage.values():
        totals.update({name: count for name, count in usage.counts.items() if name[0] == "%"})
    ranked = sorted(totals.items(), key=lambda pair: (-pair[1], pair[0]))
    return [Intrinsic(name.strip("%"), mention_count=count) for name, count in ranked]


def matching(intrinsics: list[Intrinsic], part: str) -> list[Intrinsic]:
    """By a part of the name. `Array.prototype` also finds what was once `%ArrayPrototype%`."""
    wanted = part.strip(" %").casefold()
    respelt = path(part.strip()).casefold() if "." in wanted else ""
    return [
        intrinsic
        for intrinsic in intrinsics
        if wanted in intrinsic.name.casefold()
        or (respelt and respelt in path(intrinsic.name).casefold())
    ]


def defining_clause(
    snapshot: Snapshot, index: SymbolIndex, intrinsic: Intrinsic
) -> tuple[Clause, Evidence] | None:
    names = [intrinsic.name, without_edits(intrinsic.global_name or "").strip("`")]
    if owner := _PROTOTYPE_OF.search(intrinsic.association or ""):
        names.append(f"{owner[1]}.prototype")
    found = [definer for name in names for definer in definers(snapshot, index, f"%{name}%")]
    referred = snapshot.holder(intrinsic.refers_to) if intrinsic.refers_to else None
    if referred and not (found and found[0][1] == "dfn"):
        return referred, "table-row"
    return found[0] if found else None
