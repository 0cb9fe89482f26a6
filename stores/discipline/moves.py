"""Recognising a file that was moved, by what was accepted of it under its old path."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from msgspec import Struct

#: For each file, how many debts of each kind it has.
Debts = Mapping[str, Counter[str]]

# Files that were both moved and edited are compared pair by pair, up to this many pairs.
_MOST_COMPARED = 40_000
_MOST_NAMED = 3


class Move(Struct, frozen=True):
    old: str
    new: str
    #: How many of the new file's debts were accepted of the old one.
    count: int


def find_moves(gone: Debts, arrived: Debts) -> list[Move]:
    """Each file is paired once at most, and the surest pairs are made first."""
    olds, news = dict(sorted(gone.items())), dict(sorted(arrived.items()))
    moves: list[Move] = []

    def pair(old: str, new: str) -> None:
        moves.append(Move(old, new, (olds.pop(old) & news.pop(new)).total()))

    keys: Sequence[Callable[[str, Counter[str]], Hashable]] = (
        lambda file, debts: (posixpath.basename(file), frozenset(debts.items())),
        lambda _, debts: frozenset(debts.items()),
    )
    for key in keys:
        waiting: defaultdict[Hashable, list[str]] = defaultdict(list)
        for old in reversed(olds):
            waiting[key(old, olds[old])].append(old)
        for new in list(news):
            if alike := waiting[key(new, news[new])]:
                pair(alike.pop(), new)
    if len(olds) * len(news) <= _MOST_COMPARED:
        scored = [(_likeness(o, olds[o], n, news[n]), o, n) for o in olds for n in news]
        for likeness, old, new in sorted(scored, reverse=True):
            if likeness >= 0.5 and old in olds and new in news:
                pair(old, new)
    return sorted(moves, key=lambda move: move.new)


def moved_message(moves: Sequence[Move]) -> str:
    """It follows a sentence that counts the debts."""
    if not moves:
        return ""
    named = ", ".join(f"{move.old} to {move.new}" for move in moves[:_MOST_NAMED])
    more = " and others" if len(moves) > _MOST_NAMED else ""
    return (
        f" {sum(move.count for move in moves):,} of them seem to have moved with their file "
        f"({named}{more}): `adopt` with `moves_only` (`groundwire ts adopt --moves-only`) "
        "carries those over, and accepts nothing else."
    )


def _likeness(old: str, before: Counter[str], new: str, after: Counter[str]) -> float:
    shared = (before & after).total()
    if shared and posixpath.basename(old) == posixpath.basename(new):
        return 1
    return shared / max(before.total(), after.total())
