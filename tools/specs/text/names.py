"""How text names a clause, always in a way that `clause_get` takes back."""

import re
from collections.abc import Iterable
from typing import Protocol

from ...text.lines import Lines, Part, Styled, warning

_PARAMETERS = re.compile(r"(?<=[\w\]%]) \( (?:[\w\[.][^()]* )?\)$")
_SEMANTICS = re.compile(r"^(?:Runtime|Static) Semantics: (?=\w+$)")
_WORD = re.compile(r"[a-z0-9]+")
_EMPTY_WORDS = frozenset({"sec", "runtime", "static", "semantics", "the", "and", "of"})


class Titled(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def number(self) -> str: ...
    @property
    def title(self) -> str: ...


def address(clause: Titled) -> Styled:
    """Its number, or its id where it has none."""
    return Styled(f"{clause.number or '#' + clause.id} ", "label")


def short_title(title: str) -> str:
    return _SEMANTICS.sub("", _PARAMETERS.sub("", title))


def named(clause: Titled) -> list[Part]:
    """`23.1.3.1 Array.prototype.at`, for a list in which its neighbours say what it belongs to."""
    return [address(clause), Styled(short_title(clause.title), "name")]


def identified(clause: Titled) -> list[Part | None]:
    """As `named`, with the id where that says which `Evaluation` or `[[Get]]` this is."""
    return [*named(clause), telling_id(clause.id, clause.title) if clause.number else None]


def telling_id(clause_id: str, title: str) -> Styled | None:
    """Nothing where the id only repeats the title, or the title is a whole name already."""
    name = short_title(title)
    if ("." in name or "::" in name or " " in name) and "Semantics:" not in title:
        return None
    letters = "".join(_WORD.findall(title.lower()))
    words = (word for word in _WORD.findall(clause_id.lower()) if word not in _EMPTY_WORDS)
    return None if all(word in letters for word in words) else Styled(f" #{clause_id}", "dim")


def aside(*facts: str | None) -> Styled | None:
    """Short facts in brackets after a name, or nothing where there are none."""
    told = ", ".join(filter(None, facts))
    return Styled(f" ({told})", "dim") if told else None


def warnings(messages: Iterable[str | None]) -> Lines:
    return (warning(f"Warning: {message}") for message in messages if message)
