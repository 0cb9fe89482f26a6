"""JSON with comments: reading it, and editing one value while every other character stays."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from .limits import MAX_NESTING

_TOKEN = re.compile(
    r"""(?P<blank>\s+|//[^\r\n]*|/\*.*?\*/)
      | (?P<scalar>"(?:[^"\\]++|\\.)*+"|[\w.+-]+)
      | .""",
    re.VERBOSE | re.DOTALL,
)
_REST_OF_LINE = re.compile(r"(?:[ \t]+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)
_LINE_END = re.compile(r"[ \t]*\r?\n")
_INDENT = re.compile(r"""^[ \t]+(?=")""", re.MULTILINE)


Key = str | int
"""An object's key, or an array's index."""


class _Node(msgspec.Struct, frozen=True):
    value: Any
    start: int
    end: int
    members: tuple["_Member", ...] = ()
    """An object's or an array's, in order and with any repeated key kept."""


class _Member(msgspec.Struct, frozen=True):
    key: Key
    start: int
    node: _Node
    comma_end: int | None
    """Just past the comma that follows it, if one does."""


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens: Iterator[re.Match[str]] = (
            token for token in _TOKEN.finditer(text) if not token["blank"]
        )
        self._next = next(self._tokens, None)

    def document(self) -> _Node | None:
        if self._next is None:
            return None
        node = self._value(0)
        if self._next:
            raise self._expected("the end of the file")
        return node

    def _expected(self, what: str) -> json.JSONDecodeError:
        position = self._next.start() if self._next else len(self._text)
        return json.JSONDecodeError(f"expected {what}", self._text, position)

    def _take(self, punctuation: str) -> re.Match[str] | None:
        token = self._next
        if token is None or token[0] != punctuation:
            return None
        self._next = next(self._tokens, None)
        return token

    def _value(self, depth: int) -> _Node:
        if depth > MAX_NESTING:
            raise self._expected(f"at most {MAX_NESTING} levels of nesting")
        if opening := self._take("{"):
            return self._container(opening.start(), "}", depth)
        if opening := self._take("["):
            return self._container(opening.start(), "]", depth)
        return self._scalar("a value")

    def _scalar(self, what: str) -> _Node:
        token = self._next
        try:
            value = json.loads(token[0] if token else "")
        except json.JSONDecodeError:
            raise self._expected(what) from None
        assert token
        self._take(token[0])
        return _Node(value, token.start(), token.end())

    def _key(self) -> _Node:
        if not (self._next and self._next[0].startswith('"')):
            raise self._expected("a quoted key or }")
        key = self._scalar("a quoted key")
        if not self._take(":"):
            raise self._expected(":")
        return key

    def _container(self, start: int, closer: str, depth: int) -> _Node:
        members: list[_Member] = []
        while not (closing := self._take(closer)):
            if members and members[-1].comma_end is None:
                raise self._expected(f", or {closer}")
            key = self._key() if closer == "}" else None
            node = self._value(depth + 1)
            key = key or _Node(len(members), node.start, node.start)
            comma = self._take(",")
            members.append(_Member(key.value, key.start, node, comma.end() if comma else None))
        if closer == "]":
            items = [member.node.value for member in members]
            return _Node(items, start, closing.end(), tuple(members))
        value = {member.key: member.node.value for member in members}
        return _Node(value, start, closing.end(), tuple(members))


def loads(text: str) -> Any:
    """Parse JSON that may have comments and trailing commas. An empty file is an empty object."""
    document = _Parser(text).document()
    return document.value if document else {}


def assign(text: str, path: Sequence[Key], value: object) -> str:
    """Give `text` with `value` at `path`, making the containers on the way where they are missing.

    An index past the end of an array appends to it.
    """
    newline = "\r\n" if "\r\n" in text else "\n"
    node = _Parser(text).document()
    if node is None:
        comments = text + newline if text.strip() and not text.endswith("\n") else text
        return assign(comments + "{}" + newline, path, value)

    for depth, key in enumerate(path):
        member = _member(text, node, key)
        if member is None:
            for inner in reversed(path[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _append(text, node, key, value, newline)
        node = member.node
    return text[: node.start] + json.dumps(value, ensure_ascii=False) + text[node.end :]


def remove(text: str, path: Sequence[Key]) -> str:
    """Give `text` without the value at `path`, nor the containers that held nothing else."""
    parent = node = _Parser(text).document()
    member = None
    for key in path:
        if node is None or (member := _member(text, node, key)) is None:
            return text
        parent, node = node, member.node
    if parent is None or member is None:
        return text

    start, end = member.start, member.comma_end or member.node.end
    head, between = text[:start].rstrip(" \t"), text[member.node.end : end].removesuffix(",")
    tail = between.strip(" \t") + text[end:]
    if head.endswith("\n") and _LINE_END.match(tail):
        head = head.removesuffix("\n").removesuffix("\r")
    elif head.endswith("\n") or (member.comma_end and not _LINE_END.match(tail)):
        head, tail = text[:start], tail.lstrip(" \t")
    if member.comma_end is None and parent.members[1:] and (at := parent.members[-2].comma_end):
        head = head[: at - 1] + head[at:]
    shorter = head + tail
    inside = shorter[parent.start + 1 : parent.end - 1 - (len(text) - len(shorter))]
    return shorter if inside.strip() else remove(shorter, path[:-1])


def _member(text: str, parent: _Node, key: Key) -> _Member | None:
    found = [member for member in parent.members if member.key == key]
    if len(found) > 1:
        raise json.JSONDecodeError(f'"{key}" is repeated', text, found[1].start)
    return found[0] if found else None


def _append(text: str, parent: _Node, key: Key, value: object, newline: str) -> str:
    """Add a last member, after any comment that shares a line with the one before it."""
    last = parent.members[-1] if parent.members else None
    unit = found[0] if (found := _INDENT.search(text)) else "  "
    outer = _indent_at(text, parent.start)
    own_line = last and "\n" in text[parent.start : last.start]
    indent = _indent_at(text, last.start) if last and own_line else outer + unit
    member = _label(key) + _render(value, indent, unit, newline)

    anchor = (last.comma_end or last.node.end) if last else parent.start + 1
    rest = _REST_OF_LINE.match(text, anchor)
    assert rest
    closes_on_this_line = rest.end() == parent.end - 1
    return "".join(
        (
            text[:anchor],
            "," if last and not last.comma_end else "",
            rest[0],
            newline + indent + member,
            "," if last and last.comma_end else "",
            newline + outer if closes_on_this_line else "",
            text[rest.end() :],
        )
    )


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _label(key: Key) -> str:
    return "" if isinstance(key, int) else f"{json.dumps(key)}: "


def _render(value: object, indent: str, unit: str, newline: str) -> str:
    """Write a member a line, but arrays of scalars on one line, as hosts' own examples do."""
    flat = json.dumps(value, ensure_ascii=False)
    members: Iterable[tuple[Key, object]]
    if flat.startswith("{"):
        members = msgspec.convert(value, dict[str, Any]).items()
    elif flat.startswith("[{"):
        members = enumerate(msgspec.convert(value, list[Any]))
    else:
        return flat
    rows = (
        indent + unit + _label(key) + _render(inner, indent + unit, unit, newline)
        for key, inner in members
    )
    return flat[0] + newline + f",{newline}".join(rows) + newline + indent + flat[-1]
