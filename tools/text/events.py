"""An event of the feed as text."""

from ...stores.base.events import Event
from .lines import Line, Lines, Part, Style, Styled, line
from .words import rewordings

_SIGNS: dict[str, Style] = {"+": "good", "-": "error"}


def event_lines(event: Event, *, when: Part = "", took: Part = "") -> Lines:
    summary: Part = " ".join(event.summary.split())
    if event.trouble:
        summary = Styled(summary, "warning")
    yield line(when, Styled(event.subject, "name"), ": ", summary, took)
    rows = event.diff
    for at, row in enumerate(rows):
        is_rewording = at > 0 and rows[at - 1].startswith("-") and row.startswith("+")
        yield _row(row, rows[at - 1] if is_rewording else row)


def _row(row: str, before: str) -> Line:
    """On a terminal, the words that differ from the line before stand out."""
    style, text = _SIGNS.get(row[:1], "dim"), row[2:]
    parts: list[Part] = [Styled(row[:2], "label")]
    at = 0
    for edit in rewordings(before[2:], text) if before != row else ():
        parts += [Styled(text[at : edit.after.start], style), Styled(text[edit.after], "match")]
        at = edit.after.stop
    return line(*parts, Styled(text[at:], style), depth=1)
