"""Two versions of a text, compared word by word."""

import itertools
import re
from collections.abc import Iterator

import msgspec

from .lines import Part, Styled

_WORD = re.compile(r"\w+\s*|\S\s*|\s+")
#: Between two edits, common text no longer than this reads better as part of one edit.
_SLIVER = 4
_CONTEXT_WORDS = 5
#: Fewer words than this are not worth an ellipsis.
_LEAST_ELIDED = 3


class Rewording(msgspec.Struct, frozen=True):
    """A stretch of the earlier text that gives way to one of the later. Either may be empty."""

    before: slice
    after: slice


def rewordings(before: str, after: str) -> Iterator[Rewording]:
    # Imported here because a daemon's first answer should not wait for it.
    from rapidfuzz.distance import Indel

    old, new = _WORD.findall(before), _WORD.findall(after)
    old_at, new_at = ([0, *itertools.accumulate(map(len, words))] for words in (old, new))
    opcodes = Indel.opcodes([word.strip() for word in old], [word.strip() for word in new])
    i = k = 0
    for same in opcodes.as_matching_blocks():
        j, m = same.a + same.size, same.b + same.size
        inner = (same.a, same.b) != (0, 0) and (j, m) != (len(old), len(new))
        if inner and old_at[j] - old_at[same.a] <= _SLIVER:
            continue
        if (i, k) != (same.a, same.b):
            yield Rewording(slice(old_at[i], old_at[same.a]), slice(new_at[k], new_at[same.b]))
        i, k = j, m


def changed_words(before: str, after: str) -> list[Part]:
    """The deleted and the inserted words where they stand, with a few words around them."""
    parts: list[Part] = []
    at = 0
    for edit in rewordings(before, after):
        deleted, inserted = before[edit.before], after[edit.after]
        common = after[at : edit.after.start]
        if not inserted and before.endswith(" ", 0, edit.before.start) and common[-1:] != " ":
            common += " "
        parts.append(_shortened(common, head=_CONTEXT_WORDS if parts else 0, tail=_CONTEXT_WORDS))
        if deleted.strip():
            parts.append(Styled(deleted.rstrip(), "deleted"))
        if inserted.strip():
            parts.append(Styled(inserted.rstrip(), "inserted"))
        last = inserted or deleted
        parts.append(last[len(last.rstrip()) :])
        at = edit.after.stop
    return [*parts, _shortened(after[at:], head=_CONTEXT_WORDS, tail=0)]


def _shortened(common: str, *, head: int, tail: int) -> str:
    words = common.split(" ")
    if len(words) < head + tail + _LEAST_ELIDED:
        return common
    return " ".join((*words[:head], "…", *words[len(words) - tail :]))
