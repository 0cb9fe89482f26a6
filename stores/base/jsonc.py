"""JSON with comments: reading it, and setting one value while every other character stays."""

import json
import re
from collections.abc import Iterator, Sequence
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
_INDENT = re.compile(r"""^[ \t]+(?=")""", re.MULTILINE)


class _Node(msgspec.Struct, frozen=True):
    value: Any
    start: int
    end: int
    members: tuple["_Member", ...] = ()
    """An object's members, in order and with any repeated key kept."""


class _Member(msgspec.Struct, frozen=True):
    key: str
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
            key = self._key() if closer == "}" else _Node("", start, start)
            node = self._value(depth + 1)
            comma = self._take(",")
            members.append(_Member(key.value, key.start, node, comma.end() if comma else None))
        if closer == "]":
            return _Node([member.node.value for member in members], start, closing.end())
        value = {member.key: member.node.value for member in members}
        return _Node(value, start, closing.end(), tuple(members))


def loads(text: str) -> Any:
    """Parse JSON that may have comments and trailing commas. An empty file is an empty object."""
    document = _Parser(text).document()
    return document.value if document else {}


def assign(text: str, path: Sequence[str], value: object) -> str:
    """Give `text` with `value` at `path`, making the objects on the way where they are missing."""
    newline = "\r\n" if "\r\n" in text else "\n"
    node = _Parser(text).document()
    if node is None:
        comments = text + newline if text.strip() and not text.endswith("\n") else text
        return assign(comments + "{}" + newline, path, value)

    for depth, key in enumerate(path):
        found = [member for member in node.members if member.key == key]
        if len(found) > 1:
            raise json.JSONDecodeError(f'"{key}" is repeated', text, found[1].start)
        if not found:
            for inner in reversed(path[depth + 1 :]):
                value = {inner: value}
            return _append(text, node, key, value, newline)
        node = found[0].node
    return text[: node.start] + json.dumps(value, ensure_ascii=False) + text[node.end :]


def _append(text: str, parent: _Node, key: str, value: object, newline: str) -> str:
    """Add a last member, after any comment that shares a line with the one before it."""
    last = parent.members[-1] if parent.members else None
    unit = found[0] if (found := _INDENT.search(text)) else "  "
    outer = _indent_at(text, parent.start)
    own_line = last and "\n" in text[parent.start : last.start]
    indent = _indent_at(text, last.start) if last and own_line else outer + unit
    member = f"{json.dumps(key)}: {_render(value, indent, unit, newline)}"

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


def _render(value: object, indent: str, unit: str, newline: str) -> str:
    """Write objects a member a line, and arrays on one line, as hosts' own examples do."""
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    members = (
        f"{indent}{unit}{json.dumps(key)}: {_render(inner, indent + unit, unit, newline)}"
        for key, inner in msgspec.convert(value, dict[str, Any]).items()
    )
    return f"{{{newline}{(',' + newline).join(members)}{newline}{indent}}}"
