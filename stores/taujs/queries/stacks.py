"""The frames of the stack traces in a request's log lines.

A server cuts every logged string at 200 characters, so the last frame is usually incomplete. A
frame counts as whole only if something shows that it ended, and a cut one never gives a line:
`:1` may have been `:143`.
"""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

import msgspec

from ...base.text import CUT
from ..files.records import LOGGED_CHARACTERS, LogLine
from ..privacy.scrub import REDACTED, strings

_FRAME = re.compile(r" +at (?:async )?(?:(?P<function>[^(/][^(]*?) \()?(?P<place>.*)")
_WHOLE = re.compile(r"(?P<path>.+):(?P<line>\d{1,9}):(?P<column>\d{1,9})\)?")
SERVICE_FAILURE = "Service method failed"


class Frame(msgspec.Struct, frozen=True):
    path: str
    """Absolute. In a cut frame, as much of it as is left."""
    function: str | None
    line: int | None = None
    column: int | None = None
    path_is_whole: bool = True


def stacks_of(lines: Sequence[LogLine], message: str | None) -> list[list[Frame]]:
    """The stacks that may explain an error, likeliest first.

    τjs logs a service's own error before wrapping it, and only that stack starts in the app's
    code. A line that does not repeat the error's message is about something else.
    """
    troubled = [line for line in lines if line.level != "info"]
    about = [
        line
        for line in troubled
        if message is None or line.msg == SERVICE_FAILURE or line.mentions(message)
    ]
    about.sort(key=lambda line: line.msg != SERVICE_FAILURE)
    return [frames for line in about for frames in _stacks_in(line) if frames]


def _stacks_in(line: LogLine) -> Iterator[list[Frame]]:
    # A message can quote a visitor's input, and with it text that looks like a frame.
    message = line.field("error", "message") or line.msg
    for text in strings(line.meta):
        if text != message:
            yield parse_stack(text, message)


def parse_stack(text: str, message: str = "") -> list[Frame]:
    # JavaScript counts UTF-16 units. Scrubbing changes a length, so then it proves nothing.
    uncut = len(text.encode("utf-16-le")) < 2 * LOGGED_CHARACTERS and REDACTED not in text
    if "\n" in message:
        text = text.partition(message)[2]
    _, *rows = text.removesuffix(CUT).split("\n")
    ended = [True] * (len(rows) - 1) + [uncut]
    return [frame for row, end in zip(rows, ended, strict=False) if (frame := _frame(row, end))]


def _frame(row: str, ended: bool) -> Frame | None:
    found = _FRAME.fullmatch(row)
    if not found:
        return None
    place, function = found["place"], found["function"]
    whole = _WHOLE.fullmatch(place) if ended or (function and place.endswith(")")) else None
    if whole:
        frame = Frame(_path(whole["path"]), function, int(whole["line"]), int(whole["column"]))
    else:
        path, ending = re.subn(r"(\?.*|(:\d*){1,2})$", "", place) if place != "file:" else ("", 0)
        frame = Frame(_path(path), function, path_is_whole=bool(ending))
    return frame if frame.path.startswith("/") else None


def _path(place: str) -> str:
    place = place.partition("?")[0]
    return unquote(place.removeprefix("file://")) if place.startswith("file://") else place
