"""Running text: ecmarkdown's notation as styles, and paragraphs that hang from a label."""

import re

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from .marks import plain

#: Long lines are hard to read, however wide the terminal.
WIDTH = 100
INSERTED, DELETED = "green underline", "red strike"

_NOTATION = re.compile(
    r"""`(?P<code>[^`]+)` | (?<!\w)_(?P<variable>[^\W_]+)_ | (?<![\w*])\*(?P<value>[^\s*][^*]*)\*
      | (?<![\w~])~(?P<constant>[^\s~][^~]*)~ | (?<![\w|])\|(?P<nonterminal>\w+(?:\[[^]|]*\])?\??)\|
      | <ins>(?P<ins>.*?)</ins> | <del>(?P<del>.*?)</del>""",
    re.VERBOSE | re.DOTALL,
)
_STYLES = {
    "code": "yellow",
    "variable": "italic cyan",
    "value": "bold",
    "constant": "magenta",
    "nonterminal": "italic",
}
#: As `git diff --word-diff` writes them.
_EDITS = {"ins": (INSERTED, "{+", "+}"), "del": (DELETED, "[-", "-]")}


def has_colour(console: Console) -> bool:
    return console.color_system is not None and not console.no_color


def styled(source: str, colour: bool) -> Text:
    text, at = Text(), 0
    for found in _NOTATION.finditer(source):
        kind = found.lastgroup or ""
        text.append(plain(source[at : found.start()]))
        if kind in _EDITS:
            text.append(edited(styled(found[kind], colour), kind, colour))
        else:
            text.append(plain(found[kind], _STYLES[kind]))
        at = found.end()
    return text.append(plain(source[at:]))


def edited(text: Text, edit: str, colour: bool) -> Text:
    """Text shown as inserted (`ins`) or deleted (`del`)."""
    style, opening, closing = _EDITS[edit]
    text = text.copy() if colour else Text.assemble(opening, text, closing)
    text.stylize(style)
    return text


class Hanging:
    """A paragraph whose later lines begin under its first word, clear of its label."""

    def __init__(self, text: Text, indent: int = 0, label: str = "", style: str = "dim") -> None:
        self._text = text
        self._label = Text.assemble(" " * indent, plain(label, style))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        margin = self._label.cell_len
        room = max(min(options.max_width, WIDTH) - margin, 20)
        for number, line in enumerate(self._text.wrap(console, room)):
            whole = Text.assemble(" " * margin if number else self._label, line)
            whole.rstrip()
            yield whole


def heading(number: str, title: str) -> Hanging:
    return Hanging(plain(title, "bold"), label=f"{number}  " if number else "", style="bold blue")
