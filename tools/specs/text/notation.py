"""Ecmarkdown's notation as styles. Its marks stay only where the bare words could be misread."""

import re
from collections.abc import Iterator

from ....stores.specs.model import Edit
from ...text.lines import MARKS, Part, Style, Styled

EDIT_STYLES: dict[Edit, Style] = {"ins": "inserted", "del": "deleted"}

_EDIT = re.compile(r"<(ins|del)>((?:(?!<\1>).)*?)</\1>", re.DOTALL)
_NOTATION = re.compile(
    r"""(?=[`_*~|])(?: (?P<code>`[^`]+`)
      | (?<!\w)_(?P<variable>[^\W_]+)_(?![^\W_])
      | (?<![\w*])\*(?P<value>"[^\n]{0,200}?"|[^\s*"](?:[^*\n]{0,200}[^\s*])?)\*(?![A-Za-z0-9*])
      | (?<![\w~])(?P<constant>~[^\s~][^~\n]{0,200}~)
      | (?<![\w|])\|(?P<nonterminal>[A-Z]\w*(?:\[[^]|]*\])?\??)\|(?!\w) )""",
    re.VERBOSE,
)
# Terminals and enums are ordinary words too (`in`, ~empty~), so they always keep their marks.
_STYLES: dict[str | None, Style] = {
    "code": "code",
    "variable": "variable",
    "value": "value",
    "constant": "constant",
    "nonterminal": "nonterminal",
}
#: As variables these would read as prose or as values: "Set from to to."
_ORDINARY_WORD = re.compile(
    "a|an|and|as|at|be|by|for|from|if|in|is|it|not|of|on|or|the|then|to|with"
    "|this|true|false|null|undefined|empty"
)
_NUMERAL = re.compile(r"[-+]?(?:\d|∞)")


def styled(source: str, edit: Edit | None = None) -> list[Part]:
    """With `edit`, all of it is marked as inserted or deleted."""
    if edit:
        return [Styled(bare(source), EDIT_STYLES[edit])]
    parts: list[Part] = []
    at = 0
    for found in _EDIT.finditer(source) if "</" in source else ():
        parts += _unedited(source[at : found.start()])
        parts += styled(found[2], "ins" if found[1] == "ins" else "del")
        at = found.end()
    return [*parts, *_unedited(source[at:])]


def bare(source: str) -> str:
    """The text as a model reads it, for where it takes one style as a whole."""
    return "".join(map(_written, styled(source)))


def bare_with_tags(source: str) -> str:
    """As `bare`, but a proposal's edits stay tags, which a diff's own marks cannot be taken for."""
    return "".join(map(_written, _unedited(source)))


def _unedited(source: str) -> Iterator[Part]:
    at = 0
    for found in _NOTATION.finditer(source):
        yield source[at : found.start()]
        words = found[0] if _needs_marks(found) else found[found.lastgroup or 0]
        yield Styled(words, _STYLES[found.lastgroup])
        at = found.end()
    yield source[at:]


def _needs_marks(found: re.Match[str]) -> bool:
    if found["variable"]:
        return bool(_ORDINARY_WORD.fullmatch(found["variable"]))
    # Without 𝔽 or ℤ after it, only the stars tell a Number from a mathematical value.
    is_numeral = bool(found["value"] and _NUMERAL.match(found["value"]))
    return is_numeral and not found.string.startswith(("𝔽", "ℤ"), found.end())


def _written(part: Part) -> str:
    if isinstance(part, str):
        return part
    opening, closing = MARKS.get(part.style, ("", ""))
    return opening + part.text + closing
