"""The anchored sections and facts of a Markdown spec."""

import re
from collections.abc import Iterator
from typing import Literal

from .units import ANCHOR, AnchoredPassage

_Role = Literal["fenced", "blank", "heading", "item", "text"]

_HEADING = re.compile(r"(#{1,6}) \s*\S")
_BULLET = re.compile(r"\s*(?:[-*+]|[0-9]{1,9}[.)]) ")
_FACT = re.compile(rf"(?:{_BULLET.pattern})?\s*(?:@fact:|##)({ANCHOR})(?!\S)")


def markdown_passages(text: str) -> Iterator[AnchoredPassage]:
    # A lone CR ends a line only in a document that has no other line ending.
    ending = "\r\n" if "\n" in text else "\r"
    lines = text.replace(ending, "\n").removesuffix("\n").split("\n")
    roles = list(_roles(lines))
    for index, role in enumerate(roles):
        if role == "heading":
            passage = _section(lines, roles, index)
        elif role == "item" or (role == "text" and not _continues(roles, index)):
            passage = _fact(lines, roles, index)
        else:
            continue
        if passage is not None:
            yield passage


def _roles(lines: list[str]) -> Iterator[_Role]:
    fenced = False
    for line in lines:
        content = line.lstrip()
        is_fence = content.startswith(("```", "~~~"))
        fenced ^= is_fence
        if fenced or is_fence:
            yield "fenced"
        elif not content:
            yield "blank"
        elif _HEADING.match(line):
            yield "heading"
        else:
            yield "item" if _BULLET.match(line) else "text"


def _continues(roles: list[_Role], index: int) -> bool:
    return index > 0 and roles[index - 1] in ("text", "item")


def _section(lines: list[str], roles: list[_Role], start: int) -> AnchoredPassage | None:
    hashes, _, title = lines[start].rstrip().partition(" ")
    heading, opener, anchor = title.rpartition("{#")
    if not opener or not anchor.endswith("}"):
        return None
    end, is_leaf = start + 1, True
    while end < len(lines):
        if roles[end] == "heading":
            if lines[end].index(" ") <= len(hashes):
                break
            is_leaf = False
        end += 1
    written = ((index + 1, lines[index]) for index in range(start + 1, end) if lines[index].strip())
    text = "\n".join(lines[start:end])
    opening = next(written, None)
    return AnchoredPassage(
        anchor[:-1], heading.strip(), start + 1, text, opening, end - start, is_leaf
    )


def _fact(lines: list[str], roles: list[_Role], start: int) -> AnchoredPassage | None:
    fact = _FACT.match(lines[start])
    if fact is None:
        return None
    end = start + 1
    while end < len(lines) and roles[end] == "text":
        end += 1
    heading = lines[start][fact.end() :].strip()
    return AnchoredPassage(fact[1], heading, start + 1, "\n".join(lines[start:end]))
