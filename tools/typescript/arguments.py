"""What the oracle's tools have in common: their arguments, and consulting the compiler."""

import contextlib
import re
from collections.abc import Generator
from typing import Annotated

import msgspec

from ...stores.base.refusal import Refusal
from ...stores.typescript.language import require_typescript
from ...stores.typescript.model import Overlays, Place, Position
from ...stores.typescript.store import Oracle
from ..call import Call
from ..declaration import Arguments, about
from .edits import Edits, Text, patch_of
from .paths import file_in_root


class Asked(Arguments, frozen=True, kw_only=True):
    language: str | None = None

    def __post_init__(self) -> None:
        require_typescript(self.language)


class AtPlace(Asked, frozen=True, kw_only=True):
    file: str
    symbol: Annotated[str | None, about("A name, such as cart.total")] = None
    line: Annotated[int, msgspec.Meta(ge=1)] | None = None
    position: Annotated[str | Position | None, about("line:column, from 1:0")] = None


class InText(AtPlace, frozen=True, kw_only=True):
    content: Text | None = None
    edits: Edits = ()


@contextlib.contextmanager
def consulting(call: Call) -> Generator[Oracle]:
    """The client's oracle. Whatever comes of the block is stamped, and errors are then followed."""
    oracle = Oracle.of(call.runtime, call.session)
    try:
        yield oracle
    finally:
        oracle.follow()
        if stamped := oracle.supervisor.stamp():
            call.cite(*stamped)


def overlays_of(call: Call, asked: InText) -> Overlays:
    return patch_of(call, asked.file, asked.content, asked.edits).texts


def place_of(call: Call, asked: AtPlace, *, required: bool = True) -> Place:
    file = file_in_root(call, asked.file)
    if asked.symbol is not None and asked.position is not None:
        raise Refusal("invalid_argument", "Give `symbol` or `position`, not both.")
    if asked.symbol is not None:
        return Place(file, symbol=asked.symbol.strip(), line=asked.line)
    if asked.line is not None:
        raise Refusal("invalid_argument", "`line` goes with `symbol`, to pick one of its mentions.")
    if asked.position is not None:
        return Place(file, position=_position(asked.position))
    if required:
        raise Refusal("invalid_argument", "Give `symbol`, such as cart.total, or `position`.")
    return Place(file)


def _position(given: str | Position) -> Position:
    text = given if isinstance(given, str) else f"{given.line}:{given.character}"
    found = re.fullmatch(r"\s*(\d{1,9})\s*:\s*(\d{1,9})\s*", text)
    if not found or int(found[1]) == 0:
        raise Refusal(
            "bad_position",
            'A position is "line:character" or {"line": …, "character": …}. '
            "Lines count from 1 and characters from 0.",
        )
    return Position(int(found[1]), int(found[2]))
