"""An event of the feed as text."""

from ...stores.base.events import Event
from .lines import Lines, Style, Styled, line

_SIGNS: dict[str, Style] = {"+": "good", "-": "error"}


def event_lines(event: Event) -> Lines:
    summary = " ".join(event.summary.split())
    yield line(
        Styled(event.subject, "name"),
        ": ",
        Styled(summary, "warning") if event.trouble else summary,
    )
    for row in event.diff:
        yield line(Styled(row, _SIGNS.get(row[:1], "dim")), depth=1)
