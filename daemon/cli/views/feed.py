"""The feed, for a person: events as they come, above a line for each source."""

import re
from collections.abc import Mapping, Sequence

from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from ....stores.base.events import Event
from ....stores.base.stamp import Stamp
from ....tools.text.words import rewordings
from .marks import duration, local_time, origin, plain, state

_MARGIN = " " * 10
_DIFF_STYLES = {"+": "green", "-": "red"}


def event_lines(event: Event) -> list[Text]:
    head = Text.assemble(
        (local_time(event.at), "dim"),
        plain(f"  {event.subject}  ", "bold cyan"),
        plain(" ".join(event.summary.split()), "yellow" if event.trouble else ""),
        (f"  ({duration(event.reload_ms)})" if event.reload_ms is not None else "", "dim"),
    )
    lines = [plain(line[2:], _DIFF_STYLES.get(line[:1], "dim")) for line in event.diff]
    signs = "".join(line[:1] or " " for line in event.diff)
    for pair in re.finditer(r"(?<!-)-\+(?!\+)", signs):
        highlight(lines[pair.start()], lines[pair.start() + 1])
    marked = zip(signs, lines, strict=True)
    return [head, *(plain(f"{_MARGIN}{sign} ", str(line.style)) + line for sign, line in marked)]


def highlight(before: Text, after: Text) -> None:
    """Mark the words in which two lines differ, for showing one above the other."""
    for edit in rewordings(before.plain, after.plain):
        for text, span in ((before, edit.before), (after, edit.after)):
            text.stylize("reverse", span.start, span.start + len(text.plain[span].rstrip()))


def sources(
    stamps: Sequence[Stamp], reloads: Mapping[str, float], not_covered: Mapping[str, str]
) -> RenderableType:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(no_wrap=True)
    grid.add_column()
    for stamp in stamps:
        reload = reloads.get(stamp.subject)
        facts = origin(stamp) + ("" if reload is None else f", reloaded in {duration(reload)}")
        about = plain(stamp.reason, "yellow") if stamp.reason else plain(facts, "dim")
        grid.add_row(state(stamp), plain(stamp.subject, "bold"), about)
    for subject, remedy in not_covered.items():
        grid.add_row(Text("○ idle", "dim"), plain(subject, "bold"), plain(remedy, "dim"))
    return Group(Rule(Text("watching; Ctrl-C stops", "dim"), align="left", style="dim"), grid)
