"""The text of a host's config, JSON or TOML, under edits that are each checked by parsing."""

import copy
import itertools
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import msgspec
from tomlkit.exceptions import TOMLKitError

from ....stores.base import jsonc, toml
from ....stores.base.jsonc import Key
from ....watchers.footprint import read_file

_BOM = "\ufeff"


class _Syntax(msgspec.Struct, frozen=True):
    loads: Callable[[str], Any]
    assign: Callable[[str, Sequence[Any], object], str]
    remove: Callable[[str, Sequence[Any]], str]


_SYNTAX_OF_SUFFIX = {
    ".json": _Syntax(jsonc.loads, jsonc.assign, jsonc.remove),
    ".toml": _Syntax(tomllib.loads, toml.assign, toml.remove),
}


class Config:
    """A ValueError says why it cannot be read, or why an edit would not be safe."""

    def __init__(self, text: str, suffix: str) -> None:
        self._syntax = _SYNTAX_OF_SUFFIX[suffix]
        self._bom, self._body = (_BOM, text[1:]) if text.startswith(_BOM) else ("", text)
        self.document = self._parse(self._body)

    @property
    def text(self) -> str:
        return self._bom + self._body

    @property
    def is_vacant(self) -> bool:
        """Whether it has neither a setting nor a comment."""
        return not self._body.strip("{} \t\r\n")

    def assign(self, path: Sequence[Key], value: object) -> None:
        """An index past the end of an array appends to it."""
        intended = holder = cast(Any, copy.deepcopy(self.document))
        for key, inner in itertools.pairwise(path):
            if isinstance(key, str):
                holder.setdefault(key, [] if isinstance(inner, int) else {})
            holder = holder[key]
        if path[-1] == len(holder):
            holder.append(value)
        else:
            holder[path[-1]] = value
        self._edit(lambda: self._syntax.assign(self._body, path, value), intended)

    def remove(self, path: Sequence[Key]) -> None:
        """What held nothing else may go too."""
        intended = holder = cast(Any, copy.deepcopy(self.document))
        for key in path[:-1]:
            holder = holder[key]
        del holder[path[-1]]
        self._edit(lambda: self._syntax.remove(self._body, path), intended)

    def _edit(self, edit: Callable[[], str], intended: object) -> None:
        try:
            body = edit()
        except TOMLKitError as error:
            raise ValueError(str(error)) from error
        document = self._parse(body)
        if _meaning(document) != _meaning(intended):
            raise ValueError("the edit would change the meaning of other settings")
        self._body, self.document = body, document

    def _parse(self, body: str) -> dict[str, Any]:
        try:
            return object_at(self._syntax.loads(body), "the file")
        except RecursionError:
            raise ValueError("it nests too deeply") from None


def read_text(file: Path) -> str | None:
    try:
        return read_file(file).decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text") from None


def object_at(value: object, name: str) -> dict[str, Any]:
    try:
        return msgspec.convert(value, dict[str, Any])
    except msgspec.ValidationError:
        raise ValueError(f"{name} does not hold an object") from None


def _meaning(value: object) -> object:
    """Equal for documents that differ only in order and in empty members. A NaN equals itself."""
    if isinstance(value, dict):
        members = cast(dict[str, object], value).items()
        return {key: meaning for key, inner in members if (meaning := _meaning(inner))}
    if isinstance(value, list):
        return list(map(_meaning, cast(list[object], value)))
    return repr(value)
