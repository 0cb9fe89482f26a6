"""Matching two trees of text, so that one edit is one change."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from .tree import Field, Node, Tokens, tokens

#: Two nodes less alike than this are a removal and an addition, not one rewording.
_LEAST_LIKENESS = 0.45
#: Finding the best pairs takes time by the product of the two sides. Past this, they pair in order.
_MOST_PAIRS = 4000

Pair = tuple[Node | None, Node | None]
How = Literal["added", "removed", "modified", "moved"]


class Change(Struct, frozen=True, omit_defaults=True):
    """An added, removed or moved step brings its substeps along, a line each."""

    field: Field
    change: How
    before: str | None
    after: str | None
    #: Such as `step 2.a added`.
    detail: str
    from_step: str | None = None
    to_step: str | None = None
    #: What its algorithm or early error is over.
    production: str | None = None


def changes(old: Sequence[Node], new: Sequence[Node]) -> list[Change]:
    """In reading order."""
    pairs = list(_differing(old, new))
    removed: dict[object, list[Node]] = {}
    for before, after in pairs:
        if before and not after:
            removed.setdefault((before.production, before.whole()), []).append(before)
    origins = {
        after: same.pop(0)
        for before, after in pairs
        if after and not before and (same := removed.get((after.production, after.whole())))
    }
    moved = set(origins.values())
    found: list[Change] = []
    for before, after in pairs:
        if before and after:
            found.append(change_of("modified", before, after, before.text, after.text))
        elif after:
            how = "moved" if after in origins else "added"
            found.append(change_of(how, origins.get(after), after, None, after.whole_text()))
        elif before and before not in moved:
            found.append(change_of("removed", before, None, before.whole_text(), None))
    return found


def change_of(
    how: How, old: Node | None, new: Node | None, before: str | None, after: str | None
) -> Change:
    node = new or old
    assert node is not None
    steps = old.step if old else None, new.step if new else None
    detail = f"step {node.step} {how}" if node.step else f"{node.field} {how}"
    return Change(node.field, how, before, after, detail, *steps, node.production)


def _differing(old: Sequence[Node], new: Sequence[Node]) -> Iterator[Pair]:
    # Imported here because a daemon's first answer should not wait for it.
    from rapidfuzz.distance import Indel

    numbers: dict[object, int] = {}
    left, right = ([numbers.setdefault(n.whole(), len(numbers)) for n in s] for s in (old, new))
    i = j = 0
    for same in Indel.opcodes(left, right).as_matching_blocks():
        for before, after in _paired(old[i : same.a], new[j : same.b]):
            if not (before and after and _reads_the_same(before, after)):
                yield before, after
            if before and after and (before.children or after.children):
                yield from _differing(before.children, after.children)
        i, j = same.a + same.size, same.b + same.size


def _reads_the_same(before: Node, after: Node) -> bool:
    """A reference may be written out on one side only, or lead to a target that lost its id."""
    if before.tokens == after.tokens:
        return True
    refers = (before.text, after.text) != (before.compared, after.compared)
    return refers and tokens(before.text) == tokens(after.text)


def _paired(old: Sequence[Node], new: Sequence[Node]) -> Iterator[Pair]:
    """Of the ways to pair nodes without crossing, the one in which they are most alike."""
    if len(old) * len(new) > _MOST_PAIRS:
        yield from _paired_in_order(old, new)
        return
    alike = _likenesses(old, new)
    best = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for i in reversed(range(len(old))):
        for j in reversed(range(len(new))):
            best[i][j] = max(best[i + 1][j], best[i][j + 1], best[i + 1][j + 1] + alike[i][j])
    i = j = 0
    while i < len(old) and j < len(new):
        if alike[i][j] and best[i][j] == best[i + 1][j + 1] + alike[i][j]:
            yield old[i], new[j]
            i, j = i + 1, j + 1
        elif best[i][j] == best[i + 1][j]:
            yield old[i], None
            i += 1
        else:
            yield None, new[j]
            j += 1
    yield from ((node, None) for node in old[i:])
    yield from ((None, node) for node in new[j:])


def _paired_in_order(old: Sequence[Node], new: Sequence[Node]) -> Iterator[Pair]:
    size = int(_MOST_PAIRS**0.5) // 2
    for at in range(0, max(len(old), len(new)), size):
        yield from _paired(old[at : at + size], new[at : at + size])


def _likenesses(old: Sequence[Node], new: Sequence[Node]) -> list[list[float]]:
    if len(old) == len(new) == 1 and old[0].field == new[0].field == "steps":
        return [[1]]  # One step in the place of another, however it is worded.
    return [[likeness(before, after) for after in new] for before in old]


def likeness(before: Node, after: Node) -> float:
    """From 0 to 1, by the nodes' own words and by those beneath them. Too unlike is 0."""
    if before.field != after.field:
        return 0
    alike = sum(map(_similarity(), before.samples, after.samples)) / 2
    return alike if alike >= _LEAST_LIKENESS else 0


@functools.cache
def _similarity() -> Callable[[Tokens, Tokens], float]:
    from rapidfuzz.distance import Indel

    return Indel.normalized_similarity
