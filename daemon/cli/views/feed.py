"""The feed, for a person: events as they come, above a line for each source."""

from collections.abc import Mapping, Sequence

from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from ....stores.base.events import Event
from ....stores.base.stamp import Stamp
from ....tools.text.events import event_lines
from ....tools.text.lines import Lines, Styled
from .marks import duration, local_time, origin, plain, state


def timed_lines(event: Event) -> Lines:
    took = "" if event.reload_ms is None else Styled(f"  ({duration(event.reload_ms)})", "dim")
    return event_lines(event, when=Styled(f"{local_time(event.at)}  ", "label"), took=took)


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
