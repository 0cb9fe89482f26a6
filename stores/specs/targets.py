"""Everything in a document that has an id, and the label that a reference to it shows."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from .ecmarkup.parts import Anchor, AnchorKind, Draft
from .ecmarkup.steps import Numbers, step_label
from .model import Clause


class Target(Struct, frozen=True, gc=False):
    """A clause, or something within it."""

    clause: Clause
    anchor: Anchor | None = None


def _production_id(clause: Clause, anchor: Anchor) -> str:
    return "-".join(filter(None, ("prod", clause.namespace, anchor.names[0])))


class Targets:
    def __init__(self, clauses: dict[str, Clause], drafts: Sequence[Draft]) -> None:
        """`drafts` begins with the document's, and goes on in the order of `clauses`."""
        self._clauses = clauses
        self._drafts = drafts

    def carry_over(self, earlier: "Targets") -> None:
        """Take the ids of a document with the same outline, unless an anchor differs."""
        pairs = zip(self._drafts, earlier._drafts, strict=True)
        is_alike = all(new is old or new.anchors == old.anchors for new, old in pairs)
        if is_alike and "_inner" in vars(earlier):
            self._inner = earlier._inner

    @cached_property
    def _anchored(self) -> list[tuple[Clause, Anchor]]:
        return [
            (clause, anchor)
            for clause, draft in zip(self._clauses.values(), self._drafts[1:], strict=True)
            for anchor in draft.anchors
        ]

    def of_kind(self, kind: AnchorKind) -> Iterator[tuple[Clause, Anchor]]:
        return (pair for pair in self._anchored if pair[1].kind == kind)

    @cached_property
    def _inner(self) -> dict[str, tuple[str, Anchor | None]]:
        """Every id but the clauses' present ones, with its clause's. A present id beats an old."""
        found: dict[str, tuple[str, Anchor | None]] = {}
        for clause, anchor in self._anchored:
            if anchor.id or anchor.kind == "production":
                found.setdefault(anchor.id or _production_id(clause, anchor), (clause.id, anchor))
        for clause in self._clauses.values():
            for oldid in clause.oldids:
                found.setdefault(oldid, (clause.id, None))
        for clause, anchor in self._anchored:
            for oldid in anchor.oldids:
                found.setdefault(oldid, found.get(anchor.id, (clause.id, anchor)))
        return found

    def get(self, target_id: str) -> Target | None:
        if clause := self._clauses.get(target_id):
            return Target(clause)
        inner = self._inner.get(target_id)
        return inner and Target(self._clauses[inner[0]], inner[1])

    def ids_in(self, clause: Clause) -> list[str]:
        """Every id and old id that leads to the clause."""
        ids = [clause.id, *clause.oldids]
        for anchor in self._drafts[clause.index + 1].anchors:
            own = _production_id(clause, anchor) if anchor.kind == "production" else anchor.id
            ids += (own, *anchor.oldids)
        targets = ((name, self.get(name)) for name in dict.fromkeys(ids))
        return [name for name, target in targets if target and target.clause is clause]

    @cached_property
    def _numbers(self) -> dict[tuple[int, str, int], int]:
        """The number of each table and figure, by its clause's index, its kind and its count there.

        They run through the document, and a clause may have one after some of its subclauses.
        """
        clauses = list(self._clauses.values())
        places: list[tuple[int, int, int, str, int]] = []
        for index, draft in enumerate(self._drafts, -1):
            if not draft.anchors:
                continue
            end, depth = (clauses[index].end, clauses[index].depth) if index >= 0 else (0, -1)
            position, passed = index + 1, 0
            for anchor in draft.anchors:
                if anchor.kind in ("table", "figure"):
                    count, subclauses_before = anchor.numbers
                    while passed < subclauses_before and position < (end or len(clauses)):
                        position, passed = clauses[position].end, passed + 1
                    places.append((position, -depth, index, anchor.kind, count))
        totals = {"table": 0, "figure": 0}
        numbers: dict[tuple[int, str, int], int] = {}
        for _, _, index, kind, count in sorted(places):
            totals[kind] = numbers[index, kind, count] = totals[kind] + 1
        return numbers

    def numbered(self, clause: Clause, kind: str, count: int) -> str:
        """The label of a clause's first, second or later table or figure."""
        return f"{kind.title()} {self._numbers[clause.index, kind, count]}"

    def holder_of_label(self, label: str) -> Clause | None:
        """The clause that holds `Table 5` or `Figure 2`."""
        for (index, kind, _), number in self._numbers.items():
            if index >= 0 and label == f"{kind.title()} {number}":
                return list(self._clauses.values())[index]
        return None

    def step_numbers(self, step_id: str) -> Numbers | None:
        """Where a step stands, counting from the step that its algorithm replaces, if any."""
        numbers: Numbers = (1,)
        seen: set[str] = set()
        next_id: str | None = step_id
        while next_id is not None and next_id not in seen:
            seen.add(next_id)
            target = self.get(next_id)
            if target is None or target.anchor is None or target.anchor.kind != "step":
                return None if next_id == step_id else numbers
            base = target.anchor.numbers
            numbers = (*base[:-1], base[-1] + numbers[0] - 1, *numbers[1:])
            next_id = target.anchor.replaces
        return numbers

    def label(self, target_id: str, source: Clause | None, *, titled: bool = False) -> str | None:
        """What an empty reference in `source` shows. None if the document has no such id."""
        target = self.get(target_id)
        if target is None:
            return None
        clause, anchor = target.clause, target.anchor
        shows_title = titled or not clause.number or "back-matter" in clause.flags
        place = clause.title if shows_title else clause.number
        if anchor is None or anchor.kind == "element":
            return place
        match anchor.kind:
            case "table" | "figure":
                return self.numbered(clause, anchor.kind, anchor.numbers[0])
            case "note" | "example":
                label = f"{anchor.kind.title()} {anchor.numbers[0]}"
                return label if clause == source else f"{place} {label}"
            case "step":
                return step_label(self.step_numbers(anchor.id) or anchor.numbers)
            case "production":
                return f"|{anchor.names[0]}|"
            case "term" | "operation":
                return anchor.names[0]
