"""What a tool's text is made of, and the few phrases that all tools share.

Lead with the answer, say each thing once, and leave out what is empty or was the question. Text
from an app or a project goes after words of ours on its line, or in a `block`.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, cast

import msgspec

from ...stores.base.page import Page
from ...stores.base.text import counted, neutral

Style = Literal[
    "heading", "label", "name", "place", "dim", "match", "good", "warning", "error",
    "inserted", "deleted", "code", "variable", "value", "constant", "nonterminal",
]  # fmt: skip
"""A line that holds a `heading` begins a section. One that opens with a `label` hangs from it."""

#: The styles that mean something, as `git diff --word-diff` writes them where there is no colour.
MARKS: dict[Style, tuple[str, str]] = {"inserted": ("{+", "+}"), "deleted": ("[-", "-]")}


class Styled(msgspec.Struct, frozen=True, array_like=True, gc=False):
    text: str
    style: Style


Part = str | Styled


class Line(msgspec.Struct, frozen=True, array_like=True, gc=False):
    parts: tuple[Part, ...]
    depth: int = 0
    """How far it is nested. A line belongs to the nearest one above it that is less deep."""

    @property
    def is_heading(self) -> bool:
        return any(isinstance(part, Styled) and part.style == "heading" for part in self.parts)

    @property
    def plain(self) -> str:
        """The line without colour."""
        text = one_line("".join(map(_unstyled, self.parts))).rstrip()
        if self.depth and text:
            return "  " * self.depth + text
        return text


Lines = Iterator[Line]


def line(*parts: Part | None, depth: int = 0) -> Line:
    """A part that is None or empty is left out."""
    return Line(tuple(part for part in parts if part), depth)


def nested(lines: Iterable[Line]) -> Lines:
    return (Line(each.parts, each.depth + 1) for each in lines)


def under(head: Line, lines: Iterable[Line]) -> Lines:
    """A line with others nested below it, or nothing where there are no others."""
    if below := list(nested(lines)):
        yield head
        yield from below


def block(text: str, style: Style | None = None) -> Lines:
    """Text of several lines, such as source or a program's output, kept off the margin."""
    if text := text.replace("\r\n", "\n").strip("\n"):
        for each in text.split("\n"):
            yield line(Styled(each, style) if style else each, depth=1)


def warning(text: str) -> Line:
    return line(Styled(text, "warning"))


def place(file: str, number: int | None = None) -> Styled:
    """Something that the reader can open: `src/cart.ts:12`."""
    return Styled(f"{file}:{number}" if number else file, "place")


def extent(page: Page[object], noun: str, plural: str | None = None) -> str:
    """`3 clauses`, or for a list that was cut, `20 of 135 clauses` and `21-40 of 135 clauses`."""
    total = f"{page.total:,} {plural}" if plural and page.total != 1 else counted(page.total, noun)
    if not page or len(page) == page.total:
        return total
    if page.start:
        return f"{page.start + 1:,}-{page.start + len(page):,} of {total}"
    return f"{len(page):,} of {total}"


def fields(value: Any) -> str:
    """JSON data of no known shape, such as a log line's fields, with few marks: `a=1 b=[x, y]`."""
    if isinstance(value, dict):
        pairs = cast(dict[str, Any], value).items()
        return " ".join(f"{name}={_field(each)}" for name, each in pairs if each is not None)
    if isinstance(value, list | tuple):
        return ", ".join(map(_field, cast(list[Any], value)))
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _field(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{fields(value)}}}"
    return f"[{fields(value)}]" if isinstance(value, list | tuple) else fields(value)


def one_line(text: str) -> str:
    return text if text.isprintable() else neutral(text).replace("\n", "\\n")


def _unstyled(part: Part) -> str:
    if isinstance(part, str):
        return part
    opening, closing = MARKS.get(part.style, ("", ""))
    return opening + part.text + closing
