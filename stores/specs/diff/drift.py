"""How a spec differs from the unmarked text that a proposal copied from it.

A proposal quotes as little as it likes, so what it leaves out is no drift. The exception is a step
that is missing from an algorithm which is otherwise quoted in full: the spec has gained that since.
"""

import itertools
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from .align import Change, change_of, changes, likeness
from .tree import Node, tokens

_DOTS = r"(?:…|\.\s?\.\s?\.|⋮)"
_ELISION = re.compile(
    rf"[\s\[(]*{_DOTS}(?:[\s\])]*|.*(?:{_DOTS}|[\])]))\.?"
    r"|[\[(].*\b(?:omitted|elided|unchanged|as before)\b.*[\])]\.?",
    re.IGNORECASE,
)
_GAP = re.compile(rf"\[{_DOTS}\]|{_DOTS}")
#: An algorithm that is quoted with fewer of its steps than this share is an excerpt.
_QUOTED_IN_FULL = 0.6


class Drift(Struct, frozen=True):
    changes: Sequence[Change] = ()
    """`before` is the proposal's copy, and `after` is the spec."""
    left_out: int = 0
    """How many of the spec's passages the proposal does not quote, and so were not compared."""


def drift(copy: Sequence[Node], spec: Sequence[Node]) -> Drift:
    unquoted = _parts(spec)
    parts = [part for part in _parts(copy) if not _is_elision(part)]
    # Those that are word for word go first, so that no near match can take their originals.
    originals = {part: same for part in parts if (same := _take_same(part, unquoted))}
    found: list[Change] = []
    left_out = 0
    for part in parts:
        original = originals.get(part) or _take_likest(part, unquoted)
        if original is None:
            nodes = _elisions_dropped([part] if part.text else part.children)
            found += (change_of("removed", n, None, n.whole_text(), None) for n in nodes)
            continue
        is_whole = _is_quoted_in_full(part, original)
        if part.text and not _quotes(part, original):
            found.append(change_of("modified", part, original, part.text, original.text))
        for change in changes(_elisions_dropped(part.children), original.children):
            if change.change == "added" and not (is_whole and change.field == "steps"):
                left_out += (change.after or "").count("\n") + 1
            elif not _is_abridgement(change, is_whole):
                found.append(change)
    left_out += sum(1 for part in unquoted for node in part.walk() if node.text)
    return Drift(found, left_out)


def _parts(roots: Sequence[Node]) -> list[Node]:
    """What is quoted or left out as one. An algorithm over no production gets a blank head."""
    parts: list[Node] = []
    for algorithm, group in itertools.groupby(roots, lambda node: node.algorithm):
        nodes = list(group)
        parts += nodes if algorithm is None else [Node("steps", "", "", nodes)]
    return parts


def _take_same(part: Node, unquoted: list[Node]) -> Node | None:
    if not part.text:
        return None
    same = [other for other in unquoted if other.tokens == part.tokens]
    return _taken(max(same, key=lambda other: _kinship(part, other), default=None), unquoted)


def _take_likest(part: Node, unquoted: list[Node]) -> Node | None:
    rivals = [o for o in unquoted if o.field == part.field and bool(o.text) == bool(part.text)]
    scores = {rival: _kinship(part, rival) for rival in rivals}
    best = max(rivals, key=scores.__getitem__, default=None)
    # The only algorithm of a clause is its original, however much it has been rewritten.
    return _taken(best, unquoted) if best and (scores[best] or not part.text) else None


def _taken(original: Node | None, unquoted: list[Node]) -> Node | None:
    if original:
        unquoted.remove(original)
    return original


def _kinship(part: Node, other: Node) -> float:
    if part.text:
        return _quotes(part, other) + likeness(part, other)
    steps = {node.tokens for node in other.walk()}
    return sum(node.tokens in steps for node in part.walk()) + likeness(part, other)


def _quotes(part: Node, original: Node) -> bool:
    """Whether it has the original's words, or some of its sentences or lines."""
    if part.tokens == original.tokens or tokens(part.text) == tokens(original.text):
        return True
    if part.field == "grammar":
        lines = [{tokens(line) for line in node.compared.split("\n")} for node in (part, original)]
        is_list = all(" one of " in node.text for node in (part, original))
        return lines[0] <= lines[1] or (is_list and set(part.tokens) <= set(original.tokens))
    return _is_excerpt(part.compared, original.compared)


def _is_excerpt(text: str, whole: str) -> bool:
    words = f" {' '.join(tokens(whole))} "
    pieces = (piece for line in text.split("\n") for piece in _GAP.split(line))
    return all(f" {' '.join(tokens(piece))} " in words for piece in pieces if piece.strip(" .|"))


def _is_abridgement(change: Change, is_whole: bool) -> bool:
    """A step that is cut short with dots, or that an excerpt shows out of its place."""
    if change.change == "moved":
        return not is_whole
    before, after = change.before or "", change.after or ""
    return bool(after and _GAP.search(before)) and _is_excerpt(before, after)


def _is_quoted_in_full(part: Node, original: Node) -> bool:
    if any(map(_is_elision, part.walk())) or not (part.children and original.children):
        return False
    ours, theirs = (sum(1 for _ in node.walk()) - 1 for node in (part, original))
    ends_alike = likeness(part.children[-1], original.children[-1]) > 0
    return ends_alike and not part.children[0].starts_midway and ours >= _QUOTED_IN_FULL * theirs


def _is_elision(node: Node) -> bool:
    return _ELISION.fullmatch(node.text) is not None


def _elisions_dropped(nodes: Sequence[Node]) -> list[Node]:
    def kept() -> Iterator[Node]:
        for node in nodes:
            children = _elisions_dropped(node.children)
            yield from children if _is_elision(node) else [replace(node, children=children)]

    return list(kept())
