"""How text names a clause, always in a way that `clause_get` takes back."""

import re
from collections.abc import Iterable
from typing import Protocol

from ...text.lines import Lines, Part, Styled, warning
from .notation import styled

_PARAMETERS = re.compile(r"(?<=[\w\]%]) \( (?:[\w\[.][^()]* )?\)$")


class Named(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def number(self) -> str: ...
    @property
    def title(self) -> str: ...


def address(clause: Named) -> Styled:
    """Its number, or its id where it has none."""
    return Styled(f"{clause.number or '#' + clause.id} ", "label")


def short_title(title: str) -> str:
    return _PARAMETERS.sub("", title)


def named(clause: Named) -> list[Part]:
    """`23.1.3.1 Array.prototype.at`, for a list."""
    return [address(clause), *styled(short_title(clause.title))]


def aside(*facts: str | None) -> Styled | None:
    """Short facts in brackets after a name, or nothing where there are none."""
    told = ", ".join(filter(None, facts))
    return Styled(f" ({told})", "dim") if told else None


def warnings(messages: Iterable[str]) -> Lines:
    return (warning(f"warning: {message}") for message in messages)
