"""Two versions of a text, compared word by word."""

import itertools
import re
from collections.abc import Iterator

from rapidfuzz.distance import Indel
from rich.text import Text

from .prose import edited

_WORD = re.compile(r"\w+\s*|\S\s*|\s+")
#: Between two edits, common text no longer than this reads better as part of one edit.
_SLIVER = 4

Span = tuple[int, int]


def merged(before: Text, after: Text, colour: bool) -> Text:
    """One text, with the deleted and the inserted words marked where they stand."""
    text, at = Text(), 0
    for (i, j), (k, m) in _edits(before.plain, after.plain):
        text.append(after[at:k])
        deleted, inserted = before[i:j], after[k:m]
        last = (inserted or deleted).plain
        if not inserted and before.plain[:i].endswith(" ") and not text.plain.endswith(" "):
            text.append(" ")
        marked: list[Text] = []
        for edit, words in (("del", deleted), ("ins", inserted)):
            words.rstrip()
            marked += [edited(words, edit, colour)] if words else []
        text.append(Text(" " if colour else "").join(marked)).append(last[len(last.rstrip()) :])
        at = m
    return text.append(after[at:])


def highlight(before: Text, after: Text, style: str = "reverse") -> None:
    """Style the words in which two lines differ, for showing one above the other."""
    for spans in _edits(before.plain, after.plain):
        for text, (start, end) in zip((before, after), spans, strict=True):
            text.stylize(style, start, start + len(text.plain[start:end].rstrip()))


def _edits(before: str, after: str) -> Iterator[tuple[Span, Span]]:
    """Each stretch of `before` that gives way to a stretch of `after`. Either may be empty."""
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
            yield (old_at[i], old_at[same.a]), (new_at[k], new_at[same.b])
        i, k = j, m
