"""Comparing one clause, or all of them."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal

from msgspec import Struct

from ...base.refusal import Refusal
from ..ecmarkup.header import without_last_comma
from ..model import Clause, Content
from ..snapshot import Snapshot
from .align import Change, changes
from .counterparts import renames
from .tree import Node, tokens, tree

#: The flags that change what an implementation must do.
_BINDING_FLAGS = ("normative-optional", "legacy", "deprecated")

Status = Literal["identical", "modified", "added", "removed"]


class Pairing(Struct, frozen=True):
    """A clause on each side, or on the one side that has it."""

    before: Clause | None
    after: Clause | None

    @property
    def clause(self) -> Clause:
        clause = self.after or self.before
        assert clause is not None
        return clause

    @property
    def renamed_from(self) -> str | None:
        return self.before.id if self.before and self.before.id != self.clause.id else None

    def status(self, *, modified: bool) -> Status:
        if self.before and self.after:
            return "modified" if modified else "identical"
        return "added" if self.after else "removed"

    @property
    def may_differ(self) -> bool:
        """False where it is plain without reading them that the two say the same."""
        before, after = self.before, self.after
        return not (
            before and after and before.digest == after.digest and before.flags == after.flags
        )


class Comparison:
    def __init__(self, old: Snapshot, new: Snapshot) -> None:
        self.old, self.new = old, new
        self._contents: dict[tuple[Snapshot, str], Content] = {}

    @cached_property
    def _former_ids(self) -> dict[str, str]:
        return renames(self.old, self.new)

    @cached_property
    def _later_ids(self) -> dict[str, str]:
        return {former: later for later, former in self._former_ids.items()}

    def _from_new(self, after: Clause) -> Pairing:
        known = self.old.by_id
        return Pairing(known.get(after.id) or known.get(self._former_ids.get(after.id, "")), after)

    def _from_old(self, before: Clause) -> Pairing:
        known = self.new.by_id
        later = known.get(before.id) or known.get(self._later_ids.get(before.id, ""))
        return Pairing(before, later)

    def resolve(self, name: str) -> Pairing:
        """By any name that either side knows. A section number is read in the new one first."""
        if name in self.old.by_id:
            return self._from_old(self.old.by_id[name])
        if after := self.new.find(name):
            return self._from_new(after)
        if before := self.old.find(name):
            return self._from_old(before)
        try:
            return self._from_new(self.new.resolve(name))
        except Refusal as refusal:
            refusal.details["status"] = "missing-from-both"
            raise

    def pairings(self, under: Pairing | None = None) -> list[Pairing]:
        """Every clause, or one with all that either side has beneath it. Removed ones come last."""
        olds, news = self.old.clauses, self.new.clauses
        if under:
            olds = olds[under.before.index : under.before.end] if under.before else ()
            news = news[under.after.index : under.after.end] if under.after else ()
        found = [self._from_new(clause) for clause in news]
        listed = {pairing.before.id for pairing in found if pairing.before}
        return found + [self._from_old(clause) for clause in olds if clause.id not in listed]

    def merged_into(self, pairing: Pairing) -> str | None:
        """The clause that has taken over the id of a removed one."""
        heir = None if pairing.after else self.new.holder(pairing.clause.id)
        return heir.id if heir else None

    def changes(self, pairing: Pairing) -> list[Change]:
        """Of the clause's own text. Where one side lacks the clause, that is all of the other's."""
        before, after = pairing.before, pairing.after
        if not pairing.may_differ:
            return []
        heading = list(self._heading_changes(before, after)) if before and after else []
        return heading + changes(self.tree(self.old, before), self.tree(self.new, after))

    def content(self, snapshot: Snapshot, clause: Clause) -> Content:
        """As `Snapshot.content`, decoded once."""
        if (key := (snapshot, clause.id)) not in self._contents:
            self._contents[key] = snapshot.content(clause)
        return self._contents[key]

    def tree(self, snapshot: Snapshot, clause: Clause | None) -> list[Node]:
        if clause is None:
            return []
        return tree(self.content(snapshot, clause), snapshot.content(clause, self.identify))

    def _heading_changes(self, before: Clause, after: Clause) -> Iterator[Change]:
        titles = before.title, after.title
        if _differ(*titles):
            yield Change("title", "modified", *titles, "title modified")
        signatures = (
            # A snapshot that an earlier version exported has the comma.
            without_last_comma(self.content(self.old, before).signature),
            without_last_comma(self.content(self.new, after).signature),
        )
        # Without types, a signature says no more than its title.
        if _differ(*signatures) and any(map(_differ, signatures, titles)):
            yield Change("signatureRaw", "modified", *signatures, "signature modified")
        was, now = (", ".join(f for f in _BINDING_FLAGS if f in c.flags) for c in (before, after))
        if was != now:
            how = "modified" if was and now else "added" if now else "removed"
            yield Change("flags", how, was or None, now or None, f"flags {how}")

    def identify(self, target_id: str) -> str:
        """The id under which the later snapshot has a target, whichever of the two that is."""
        for snapshot in (self.old, self.new):
            if target := snapshot.targets.get(target_id):
                target_id = (target.anchor or target.clause).id or target_id
        if self.new.targets.get(target_id) is None:
            target_id = self._later_ids.get(target_id, target_id)
        return f"#{target_id}"


def _differ(before: str, after: str) -> bool:
    return before != after and tokens(before) != tokens(after)


def modified_ids(old: Snapshot, new: Snapshot, ids: Iterable[str]) -> frozenset[str]:
    """Those of the clauses that are modified. It is a function so that a worker can run it."""
    comparison = Comparison(old, new)
    return frozenset(one for one in ids if comparison.changes(comparison.resolve(one)))
