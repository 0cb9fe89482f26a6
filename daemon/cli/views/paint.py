"""The text form of an answer on a terminal: the same lines, in colour and wrapped."""

import itertools
from collections.abc import Iterable, Mapping

import click
import msgspec
from rich.console import Console
from rich.text import Text

from ....tools.text.lines import MARKS, Line, Part, Style, Styled, one_line
from ..client import Client
from .marks import terminal

#: Long lines are hard to read, however wide the terminal.
_WIDTH = 100
_NARROWEST = 20
_COLOURS: dict[Style, str] = {
    "heading": "bold",
    "label": "dim",
    "name": "cyan",
    "place": "blue",
    "dim": "dim",
    "match": "yellow",
    "good": "green",
    "warning": "yellow",
    "error": "red",
    "inserted": "green underline",
    "deleted": "red strike",
    "code": "yellow",
    "variable": "italic cyan",
    "value": "bold",
    "constant": "magenta",
    "nonterminal": "italic",
}


def fetch_lines(
    client: Client, tool: str, arguments: Mapping[str, object]
) -> tuple[list[Line], bool]:
    """From a client that asked for the `lines` form: the answer, and whether it is a failure."""
    text, failed = client.read(tool, arguments)
    return msgspec.json.decode(text, type=list[Line]), failed


def paint(lines: Iterable[Line], console: Console | None = None, *, err: bool = False) -> None:
    """Into a pipe the lines go as a model gets them, with no colour and no wrapping."""
    console = console or terminal(stderr=err)
    if not (console.is_terminal or console.record):
        click.echo("".join(f"{line.plain}\n" for line in lines), nl=False, err=err)
        return
    has_colour = console.color_system is not None and not console.no_color
    for line in lines:
        parts = [_painted(part, has_colour) for part in line.parts]
        for at, pair in enumerate(itertools.pairwise(line.parts), 1):
            if has_colour and all(isinstance(p, Styled) and p.style in MARKS for p in pair):
                parts[at] = Text(" ") + parts[at]  # Else the old and the new word run together.
        margin = Text("  " * line.depth)
        if line.parts and isinstance(line.parts[0], Styled) and line.parts[0].style == "label":
            margin += parts.pop(0)
            hanging = Text(" " * margin.cell_len)
        else:
            hanging = Text("  " * (line.depth + 1))
        room = max(min(console.width, _WIDTH) - hanging.cell_len, _NARROWEST)
        for at, row in enumerate(Text.assemble(*parts).wrap(console, room)):
            whole = (hanging if at else margin) + row
            whole.rstrip()
            console.print(whole, soft_wrap=True)


def _painted(part: Part, has_colour: bool) -> Text:
    if isinstance(part, str):
        return Text(one_line(part))
    opening, closing = ("", "") if has_colour else MARKS.get(part.style, ("", ""))
    return Text.assemble((opening + one_line(part.text) + closing, _COLOURS[part.style]))
