"""Versions of one source file, cut at their clause tags.

A history reads thousands of versions of a 3 MB file, each nearly the same as the last, and must
keep up with git. The parser's scan hashes every byte of each, which alone takes longer than git
does. So this finds tags as the scan does, but takes whole runs of spans over from a neighbouring
version by comparing memory, and looks only into what differs. Old commits need not be well formed.
"""

import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

from ..ecmarkup.tags import TOKEN, attributes, next_token

_NO_TEXT = re.compile(rb"(?:\s++|<!--.*?-->)*+", re.DOTALL)

Sources = dict[str, bytes]
"""Clauses' own source by id: from the opening tag on, without subclauses."""


class Span(NamedTuple):
    """From one clause tag to the next."""

    opens: str | None
    """The id of the clause that it opens."""
    closes: bool
    own: bytes
    """What it adds to the source of the innermost clause that is open after its tag."""


def outside_clauses(path: str) -> str:
    """Stands for an id where a file's text is in no clause: an imported table, say."""
    return f"<{path}>"


class Version:
    def __init__(self, path: str, data: bytes, like: "Version | None" = None) -> None:
        self.path = path
        self._data = memoryview(data)
        self._spans: list[Span] = []
        self._ids: list[str | None] = []
        self._sizes: list[int] = []
        self._fresh: list[Span] = []
        """The spans that `like` does not have."""
        self._taken = bytearray(len(like._spans) if like else 0)
        """Which of its spans this has."""
        at = expected = 0
        while at < len(data):
            if like and (end := like._run(expected, data, at)) > expected:
                self._take(like, expected, end)
                at += like._starts[end] - like._starts[expected]
                expected = end
            if at < len(data):
                span, size = _span_at(data, at)
                self._fresh.append(span)
                self._spans.append(span)
                self._ids.append(span.opens)
                self._sizes.append(size)
                at += size
                expected = like._after(span, expected) if like else 0
        self._starts = list(itertools.accumulate(self._sizes, initial=0))

    def sources(self) -> Sources:
        return _sources(self.path, self._spans)

    def differences(self, like: "Version") -> tuple[Sources, Sources]:
        """Enough of the sources of this and of the version it was made from to compare them."""
        gaps = re.finditer(b"\0", self._taken)
        ours, theirs = self._fresh, [like._spans[gap.start()] for gap in gaps]
        if any(span.own and span.opens is None for span in (*ours, *theirs)):
            return self.sources(), like.sources()  # Whose text that is depends on all before it.
        here, there = _openings(ours), _openings(theirs)
        is_repeated = any(name in like._ids for name in here.keys() - there.keys()) or any(
            name in self._ids for name in there.keys() - here.keys()
        )
        return (self.sources(), like.sources()) if is_repeated else (here, there)

    def _take(self, like: "Version", start: int, end: int) -> None:
        self._spans += like._spans[start:end]
        self._ids += like._ids[start:end]
        self._sizes += like._sizes[start:end]
        self._taken[start:end] = b"\1" * (end - start)

    def _run(self, first: int, data: bytes, at: int) -> int:
        """Where the longest run of our spans from `first` ends that `data` has at `at`."""
        starts, count = self._starts, len(self._spans)
        end, stride = first, 1
        while stride and end < count:
            further = min(end + stride, count)
            if data.startswith(self._data[starts[end] : starts[further]], at):
                at += starts[further] - starts[end]
                end, stride = further, stride * 2
            else:
                stride = (further - end) // 4
                stride = stride or int(further - end > 1)
        has_grown = end > first and at < len(data) and not _is_clause_tag(TOKEN.match(data, at))
        return end - has_grown

    def _after(self, span: Span, expected: int) -> int:
        """Which of our spans is likely to follow one that differs from the `expected`."""
        if span.opens is None:
            return expected + 1
        for start in (expected, 0):
            try:
                return self._ids.index(span.opens, start) + 1
            except ValueError:
                continue
        return expected


def _sources(path: str, spans: Iterable[Span]) -> Sources:
    stack = [outside_clauses(path)]
    sources: Sources = {}
    for opens, closes, own in spans:
        if opens is not None:
            stack.append(opens)
        elif closes and len(stack) > 1:
            stack.pop()
        if own:
            sources[stack[-1]] = sources.get(stack[-1], b"") + own
    return sources


def _openings(spans: Iterable[Span]) -> Sources:
    return _sources("", (span for span in spans if span.opens is not None))


def _is_clause_tag(token: re.Match[bytes] | None) -> bool:
    return bool(token and token["rest"] and token["element"].lower() != b"import")


def _span_at(data: bytes, at: int) -> tuple[Span, int]:
    tag = first if _is_clause_tag(first := TOKEN.match(data, at)) else None
    later = next_token(data, tag.end() if tag else at)
    while later and not _is_clause_tag(later):
        later = None if later["opaque"] else next_token(data, later.end())
    raw = data[at : later.start() if later else len(data)]
    if tag and not tag["slash"]:
        unnamed = "sec-intro" if tag["element"].lower() == b"intro" else ""
        return Span(attributes(tag["rest"]).get("id", unnamed), False, raw), len(raw)
    text = raw[len(tag[0]) :] if tag else raw
    return Span(None, tag is not None, b"" if _NO_TEXT.fullmatch(text) else text), len(raw)
