"""Editing a user's policy file so that its comments and layout survive."""

from collections.abc import Callable
from typing import Any

import tomlkit
from tomlkit.items import AoT

from .documents import text_of

#: tomlkit's tables, whose items it leaves untyped.
Table = Any


def edited(data: bytes, edit: Callable[[Table], None]) -> bytes:
    text = text_of(data)
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    edit(document)
    return document.as_string().replace("\n", "\r\n" if "\r\n" in text else "\n").encode()


def append(table: Table, key: str, value: str | dict[str, str]) -> None:
    """Add to an array, whether it is absent, inline or written as `[[key]]` tables."""
    array = table.setdefault(key, tomlkit.array())
    if isinstance(value, dict) and not _is_array_of_tables(array):
        entry: Table = tomlkit.inline_table()
        entry.update(value)
        array.append(entry)
        array.multiline(True)
    else:
        array.append(value)


def _is_array_of_tables(item: object) -> bool:
    return isinstance(item, AoT)
