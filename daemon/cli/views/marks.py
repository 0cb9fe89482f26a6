"""The small pieces that the views share."""

from datetime import datetime

from rich.console import Console
from rich.text import Text

from ....stores.base.stamp import Stamp, State
from ....stores.base.text import neutral

_STATES: dict[State, str] = {
    "live": "green",
    "watched": "green",
    "pinned": "blue",
    "stale": "yellow",
}


def terminal(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, highlight=False, markup=False, emoji=False)


def plain(text: str, style: str = "") -> Text:
    return Text(neutral(text), style)


def state(stamp: Stamp) -> Text:
    return Text(f"● {stamp.state}", _STATES[stamp.state])


def origin(stamp: Stamp) -> str:
    """Such as `checkout e936549f1c05, edited`."""
    revision = f" {stamp.revision[:12]}" if stamp.revision else ""
    return f"{stamp.source}{revision}{', edited' if stamp.dirty else ''}"


def local_time(timestamp: str, layout: str = "%H:%M:%S") -> str:
    return datetime.fromisoformat(timestamp).astimezone().strftime(layout)


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return ""
    if milliseconds >= 1000:
        return f"{milliseconds / 1000:.1f} s"
    return f"{milliseconds:.0f} ms" if milliseconds >= 10 else f"{milliseconds:.1f} ms"
