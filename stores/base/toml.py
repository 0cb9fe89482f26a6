"""Editing a user's TOML so that its comments, layout and line endings survive."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import tomlkit
from tomlkit.items import AoT, InlineTable

#: tomlkit's tables, whose items it leaves untyped.
Table = Any


def edited(text: str, edit: Callable[[Table], None]) -> str:
    # tomlkit ends the lines that it adds with LF, whatever the file uses.
    crlf = "\r\n" in text and text.count("\r\n") == text.count("\n")
    document = tomlkit.parse(text.replace("\r\n", "\n") if crlf else text)
    edit(document)
    return document.as_string().replace("\n", "\r\n") if crlf else document.as_string()


def assign(text: str, path: Sequence[str], value: object) -> str:
    """Give `text` with `value` at `path`, making the tables on the way where they are missing."""

    def edit(table: Table) -> None:
        for key in path[:-1]:
            if key not in table:
                table[key] = tomlkit.table(is_super_table=True)
            table = table[key]
        table[path[-1]] = _inline(value) if isinstance(table, InlineTable) else value

    return edited(text, edit)


def remove(text: str, path: Sequence[str]) -> str:
    """Give `text` without the table at `path`, and without the blank line that set it apart."""
    # tomlkit would take along the comments that stand above the next table.
    name = r"\s*\.\s*".join(rf"""["']?{re.escape(key)}["']?""" for key in path)
    skipped, filled = r"[ \t]*(?:#.*)?\r?\n", r"[ \t]*[^\s#\[].*\n?"
    section = rf"^(?:\r?\n)?[ \t]*\[\s*{name}\s*[.\]].*\n?(?:(?:{skipped})*+{filled})*"
    shorter, count = re.subn(section, "", text, flags=re.MULTILINE)

    def edit(table: Table) -> None:
        for key in path[:-1]:
            table = table[key]
        del table[path[-1]]

    return shorter if count else edited(text, edit)


def append(table: Table, key: str, value: str | dict[str, str]) -> None:
    """Add to an array, whether it is absent, inline or written as `[[key]]` tables."""
    array = table.setdefault(key, tomlkit.array())
    is_inline = isinstance(value, dict) and not _is_array_of_tables(array)
    array.append(_inline(value) if is_inline else value)
    if is_inline:
        array.multiline(True)


def _inline(value: object) -> object:
    if not isinstance(value, dict):
        return value
    table: Table = tomlkit.inline_table()
    table.update(value)
    return table


def _is_array_of_tables(item: object) -> bool:
    return isinstance(item, AoT)
