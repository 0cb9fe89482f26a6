"""A clause's text as a tree: substeps under their step, and steps under their productions."""

import itertools
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..ecmarkup.header import plain
from ..ecmarkup.steps import every_step
from ..model import Content
from ..passages import Passage, PassageKind, passages

Field = Literal[
    "id",
    "title",
    "signatureRaw",
    "flags",
    "prose",
    "steps",
    "grammar",
    "early_errors",
    "tables",
    "notes",
]
Tokens = tuple[str, ...]

_SAMPLED = 400

#: Any other kind of passage is prose.
_FIELDS: dict[PassageKind, Field] = {
    "step": "steps",
    "bullet": "steps",
    "grammar": "grammar",
    "early_error": "early_errors",
    "caption": "tables",
    "row": "tables",
    "note": "notes",
}
# Within a short quotation, such as `" "`, white space is the text.
_TOKEN = re.compile(r'"[^"\w]{1,8}"|\w+|\S')
#: The grammar has two spellings of each, which are published alike.
_RELATIONS = {"==": "=", "!=": "≠", "<-": "∈", "<!": "∉"}
_LOOKAHEAD = re.compile(f"lookahead ({'|'.join(_RELATIONS)})")


class Node(Struct, eq=False, dict=True):
    field: Field
    #: As `clause_get` shows it.
    text: str
    #: With references naming their targets, where `text` has their labels.
    compared: str
    children: list["Node"]
    step: str | None = None
    production: str | None = None
    #: Of a step: the index of its algorithm, and whether that is numbered from other than 1.
    algorithm: int | None = None
    starts_midway: bool = False

    @cached_property
    def tokens(self) -> Tokens:
        return tokens(self.compared)

    @cached_property
    def samples(self) -> tuple[Tokens, Tokens]:
        """The first of its own words, and of those together with all beneath it."""
        beneath = (token for node in self.walk() for token in node.tokens)
        return self.tokens[:_SAMPLED], tuple(itertools.islice(beneath, _SAMPLED))

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def whole(self) -> tuple[object, ...]:
        """Equal for two nodes when they, and all beneath them, are written alike."""
        return self.field, self.compared, *[child.whole() for child in self.children]

    def whole_text(self) -> str:
        """Its text, and then a line for each node beneath it."""
        lines = [self.text]
        last = self.step
        for node in list(self.walk())[1:]:
            lines.append(f"{node.step}. {node.text}" if node.step != last else f"• {node.text}")
            last = node.step
        return "\n".join(lines)


def tokens(text: str) -> Tokens:
    text = _LOOKAHEAD.sub(lambda found: f"lookahead {_RELATIONS[found[1]]}", text)
    return tuple(_TOKEN.findall(plain(text)))


def tree(shown: Content, identified: Content) -> list[Node]:
    """A clause's body, from its text with labels and its text with the targets' ids."""
    flags = _step_flags(shown)
    body = list(_body(shown))
    twins = body if identified == shown else list(_body(identified))
    firsts = {at: one.steps[0].label for at, one in enumerate(shown.algorithms) if one.steps}
    midway = {at for at, label in firsts.items() if label != "1"}
    builder = _Builder()
    for passage, compared in zip(body, twins, strict=True):
        flag = flags.get((passage.algorithm, passage.step), "") if passage.kind == "step" else ""
        node = Node(
            _FIELDS.get(passage.kind, "prose"),
            _flagged(flag, passage.text),
            _flagged(flag, compared.text),
            [],
            passage.step,
            passage.production,
            passage.algorithm,
            passage.algorithm in midway,
        )
        builder.add(node, passage)
    return builder.roots


def _body(content: Content) -> Iterator[Passage]:
    """A block that a proposal inserts or deletes reads as if each of its passages were marked."""
    for passage in itertools.islice(passages(content), 1, None):
        edit = passage.edit
        yield replace(passage, text=f"<{edit}>{passage.text}</{edit}>") if edit else passage


def _flagged(flag: str, text: str) -> str:
    """The flag of an inserted or deleted step comes and goes with it."""
    at = len("<ins>") if text.startswith(("<ins>", "<del>")) and text.endswith(">") else 0
    return text[:at] + flag + text[at:]


def _step_flags(content: Content) -> dict[tuple[int | None, str | None], str]:
    return {
        (index, step.label): f"[{', '.join(step.flags)}] "
        for index, algorithm in enumerate(content.algorithms)
        for step in every_step(algorithm.steps)
        if step.flags
    }


class _Builder:
    def __init__(self) -> None:
        self.roots: list[Node] = []
        self._productions: Node | None = None
        #: The latest step at each depth.
        self._steps: list[Node] = []

    def add(self, node: Node, passage: Passage) -> None:
        siblings = self._under(passage.production) if passage.production else self.roots
        if passage.kind == "step":
            del self._steps[(passage.step or "").count(".") :]
        if passage.step and self._steps:
            siblings = self._steps[-1].children
        if passage.kind == "step":
            self._steps.append(node)
        siblings.append(node)

    def _under(self, production: str) -> list[Node]:
        """The productions came just before their first step or rule, a line each."""
        lines = production.split("\n")
        if [node.text for node in self.roots[-len(lines) :] if not node.children] == lines:
            self._productions = Node("grammar", production, production, [])
            self.roots[-len(lines) :] = [self._productions]
        return self._productions.children if self._productions else self.roots
