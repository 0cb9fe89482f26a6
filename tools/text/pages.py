"""Cutting text into pages that end at a natural break.

A page ends before a heading if it can, and otherwise before the least deeply nested line near its
end. A page that begins inside a section repeats the lines that say where it is.
"""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from ...stores.base.text import CONTINUES
from .lines import Line

# A page may end this early for the sake of a better break.
_LEAST_FULL = 0.6
_LONGEST_CONTEXT = 100
_MOST_CONTEXT = 4
_WIDEST_CHARACTER = 4


class _Row(msgspec.Struct, frozen=True, gc=False):
    text: str
    size: int
    rank: int
    """Its depth, or -1 for a heading at the margin. The lower, the better a page begins with it."""


def text_pages(lines: Iterable[Line], room: int) -> list[str]:
    """Pages of at most `room` bytes. There is always one."""
    rows = [row for each in lines for row in _rows(each, room // 2)]
    pages: list[str] = []
    start = 0
    enclosing: list[_Row] = []
    while start < len(rows) or not pages:
        context = _context(enclosing, rows[start], room // 4) if start else []
        end = _break(rows, start, room - sum(row.size for row in context))
        pages.append("\n".join(row.text for row in (*context, *rows[start:end])).strip("\n"))
        if end < len(rows):
            enclosing = _enclosing(enclosing, rows[start:end])
        start = end
    return pages


def _rows(line: Line, longest: int) -> Iterator[_Row]:
    text = line.plain
    if text.startswith("[") and not text.startswith("[["):
        text = f" {text}"
    row = _row(text, -1 if line.is_heading and not line.depth else line.depth)
    if row.size <= longest:
        yield row
        return
    width = longest - len(CONTINUES.encode()) - 1
    *full, last = textwrap.wrap(
        text,
        width if text.isascii() else width // _WIDEST_CHARACTER,
        subsequent_indent="  ",
        expand_tabs=False,
        replace_whitespace=False,
        drop_whitespace=False,
        break_on_hyphens=False,
    )
    yield from (_row(piece, row.rank) for piece in (*(f + CONTINUES for f in full), last))


def _row(text: str, rank: int) -> _Row:
    return _Row(text, len(text.encode()) + 1, rank)


def _break(rows: Sequence[_Row], start: int, room: int) -> int:
    """Where the page that begins at `start` ends."""
    used = 0
    breaks: list[int] = []
    for at in range(start, len(rows)):
        is_full = used + rows[at].size > room
        if at > start and (is_full or used >= room * _LEAST_FULL):
            breaks.append(at)
        if is_full:
            return min(breaks, key=lambda end: (rows[end - 1].rank < 0, rows[end].rank, -end))
        used += rows[at].size
    return len(rows)


def _enclosing(before: list[_Row], page: Sequence[_Row]) -> list[_Row]:
    """The lines that are still open after a page, outermost first."""
    open_rows = list(before)
    for row in page:
        if row.text:
            while open_rows and open_rows[-1].rank >= row.rank:
                open_rows.pop()
            open_rows.append(row)
    return open_rows


def _context(enclosing: Sequence[_Row], first: _Row, room: int) -> list[_Row]:
    context: list[_Row] = []
    for row in [row for row in enclosing if row.rank < first.rank][-_MOST_CONTEXT:]:
        cut = "…" if len(row.text) > _LONGEST_CONTEXT else ""
        context.append(_row(f"{row.text[:_LONGEST_CONTEXT]}{cut} (continued)", row.rank))
    while sum(row.size for row in context) > room:
        context.pop()
    return context
