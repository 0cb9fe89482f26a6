"""Log lines as text. τjs logs one error up to six times, so what repeats is shown only once."""

import itertools
import re
from collections.abc import Iterable, Mapping
from typing import Any, cast

from ...stores.taujs.files.records import LogLine
from ..text.lines import Lines, Style, Styled, fields, line
from .phrases import clock, quote, words

_FIRST_FRAME = re.compile(r"\n +at ")
_BEFORE_PACKAGE = re.compile(r"(?<=[( ])(?:file://)?/[^()]*/(?=node_modules/)|file://")
_PLAIN = re.compile(r"[^\s\"=()]+")
_SHORTEST_DITTOED = 16
_STYLES: Mapping[str, Style] = {"error": "error", "warn": "warning"}


class _Fields:
    """Makes the fields of successive lines readable."""

    def __init__(self) -> None:
        self.stacks: list[str] = []
        """The frames of each stack that was taken out of them."""
        self._latest: dict[str, str] = {}

    def readable(self, value: Any, name: str = "", message: str = "") -> Any:
        """Prose is quoted, and a long value that its field last had too is `(same)`."""
        if isinstance(value, dict):
            pairs = cast(dict[str, Any], value).items()
            return {_quoted(key): self.readable(each, key, message) for key, each in pairs}
        if isinstance(value, list):
            return [self.readable(each, name) for each in cast(list[Any], value)]
        if not isinstance(value, str):
            return value
        if frame := _FIRST_FRAME.search(value):
            self.stacks.append(value[frame.start() + 1 :])
            value = value[: frame.start()]
            if name == "stack" and value.partition(": ")[2] in (
                message,
                self._latest.get("message"),
            ):
                return None
        is_same = len(value) >= _SHORTEST_DITTOED and self._latest.get(name) == value
        self._latest[name] = value
        return "(same)" if is_same else _quoted(value)


def log_lines(logs: Iterable[LogLine], *, with_stacks: bool = True) -> Lines:
    """Each is nested, and has the time where that has moved on."""
    time, above, shown = "", list[str](), _Fields()
    for entry, same in itertools.groupby(logs):
        meta = shown.readable(entry.meta or {}, message=entry.msg)
        stacks, shown.stacks = shown.stacks if with_stacks else [], []
        times = len(list(same))
        told = words(
            quote(entry.msg),
            fields(meta),
            "(same stack)" if stacks and stacks == above else None,
            f"({times} times)" if times > 1 else None,
        )
        at = None if clock(entry.at) == time else f"{clock(entry.at)} "
        yield line(at, Styled(entry.level, _STYLES.get(entry.level, "dim")), f" {told}", depth=1)
        for frame in "\n".join(stacks).split("\n") if stacks and stacks != above else ():
            cut = "… (cut when it was logged)" if frame.count("(") > frame.count(")") else None
            yield line(Styled(_BEFORE_PACKAGE.sub("", frame.strip()), "dim"), cut, depth=2)
        time, above = clock(entry.at), stacks or above


def log_fields(meta: Mapping[str, Any]) -> str:
    return fields(_Fields().readable(meta))


def _quoted(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else quote(text)
