"""The two texts that a proposal's `<ins>` and `<del>` stand for, and the changes between them."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..ecmarkup import marks
from ..model import Edit
from .align import Change, change_of
from .tree import Node

_OTHER: dict[Edit, Edit] = {"ins": "del", "del": "ins"}
_TAG = re.compile(r"<(/?)(ins|del)>")
#: What is left of a step, a row or an alternative when all that it said was within the tags.
_HUSK = re.compile(r"[\s.,;|]*|\w+(?:\[[^\]]*\])? :{1,3}(?: one of)?|\w+:")
#: Stands where something was taken out. The parser lets no source have this character.
_CUT = marks.BREAK
#: Authors write `F(_a_, <ins>_b_</ins>)`, which leaves a comma behind.
_STRANDED_COMMA = re.compile(
    rf",(?= *{_CUT}[{_CUT} ]*(?:[,.)\]}}»]))(?: (?={_CUT}+[,.)\]]))?|(?<=[(\[]){_CUT}+, ?"
)
_STRANDED_SPACE = re.compile(r"(?<= ) +| +(?=[.,;](?:\s|$))")


def has_edits(text: str) -> bool:
    return "<" in text and _TAG.search(text) is not None


def without(edit: Edit, text: str) -> str:
    """Without `ins`, the text as it stands today. Without `del`, as the proposal would have it."""
    if not has_edits(text):
        return text
    kept: list[str] = []
    depth = at = 0
    for tag in _TAG.finditer(text):
        if not depth:
            kept.append(text[at : tag.start()])
        if tag[2] == edit:
            kept.append(_CUT)
            depth = max(0, depth - 1) if tag[1] else depth + 1
        at = tag.end()
    lines = _STRANDED_COMMA.sub("", "".join([*kept, text[at:]])).replace(_CUT, "").split("\n")
    tidied = (_STRANDED_SPACE.sub("", line).strip() for line in lines)
    return "\n".join(line for line in tidied if not _HUSK.fullmatch(line))


def side(edit: Edit, nodes: Sequence[Node]) -> list[Node]:
    """The tree without that kind of edit.

    Where a step goes and its substeps stay, they belong to the step that it replaces, if that
    stands just before it. Otherwise they take its place.
    """
    kept: list[Node] = []
    is_replaced = False
    for node in nodes:
        if _is_wholly(edit, node):
            continue
        children = side(edit, node.children)
        if without(edit, node.text):
            kept.append(_resolved(edit, node, children))
            is_replaced = not without(_OTHER[edit], node.text) and _opens_block(kept[-1])
        else:
            (kept[-1].children if is_replaced else kept).extend(children)
    return kept


def _opens_block(step: Node) -> bool:
    return bool(step.children) or step.text.endswith((" then", " do", ",", ":"))


def marked_changes(nodes: Sequence[Node]) -> Iterator[Change]:
    """In reading order, with the proposal's own step labels."""
    for node in nodes:
        if not any(has_edits(each.text) for each in node.walk()):
            continue
        old, new = _resolved("ins", node, []), _resolved("del", node, [])
        if _is_wholly("ins", node) and new.text:
            new.children = side("del", node.children)
            yield change_of("added", None, new, None, new.whole_text())
        elif _is_wholly("del", node) and old.text:
            old.children = side("ins", node.children)
            yield change_of("removed", old, None, old.whole_text(), None)
        else:
            if old.text and new.text and old.text != new.text:
                yield change_of("modified", old, new, old.text, new.text)
            elif new.text and not old.text:
                yield change_of("added", None, new, None, new.text)
            elif old.text and not new.text:
                yield change_of("removed", old, None, old.text, None)
            yield from marked_changes(node.children)


def _is_wholly(edit: Edit, node: Node) -> bool:
    """Whether a node and all beneath it is inserted, or deleted.

    An algorithm goes with its productions, whichever of the two has the tags.
    """
    is_gone = has_edits(node.text) and not without(edit, node.text)
    if node.field == "grammar" and node.children:
        return is_gone or all(_is_wholly(edit, child) for child in node.children)
    return is_gone and all(_is_wholly(edit, child) for child in node.children)


def _resolved(edit: Edit, node: Node, children: list[Node]) -> Node:
    other = _OTHER[edit]
    over = node.production and (without(edit, node.production) or without(other, node.production))
    text, compared = without(edit, node.text), without(edit, node.compared)
    return replace(node, text=text, compared=compared, children=children, production=over)
