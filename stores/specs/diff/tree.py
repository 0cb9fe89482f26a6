"""A clause's text as a tree: substeps under their step, and steps under their productions."""

import re
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

from ..ecmarkup.header import plain
from ..ecmarkup.steps import every_step
from ..model import Clause, Content
from ..passages import Passage, PassageKind, passages
from ..snapshot import Snapshot

Field = Literal[
    "title", "signatureRaw", "flags", "prose", "steps", "grammar", "early_errors", "tables", "notes"
]
Tokens = tuple[str, ...]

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


class Node(Struct, eq=False):
    field: Field
    #: As `clause_get` shows it.
    text: str
    #: What is compared: the words, with references naming their targets.
    tokens: Tokens
    children: list["Node"]
    step: str | None = None
    production: str | None = None

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def whole(self) -> tuple[object, ...]:
        """Equal for two nodes exactly when they, and all beneath them, say the same."""
        return self.field, self.tokens, *[child.whole() for child in self.children]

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


def tree(snapshot: Snapshot, clause: Clause, identify: Callable[[str], str]) -> list[Node]:
    """The body. `identify` gives a reference's target the one name that it has on both sides."""
    shown = snapshot.content(clause)
    flags = _step_flags(shown)
    pairs = zip(passages(shown), passages(snapshot.content(clause, identify)), strict=True)
    next(pairs)  # The signature.
    builder = _Builder()
    for passage, compared in pairs:
        flag = flags.get((passage.algorithm, passage.step), "") if passage.kind == "step" else ""
        node = Node(
            _FIELDS.get(passage.kind, "prose"),
            flag + passage.text,
            tokens(flag + compared.text),
            [],
            passage.step,
            passage.production,
        )
        builder.add(node, passage)
    return builder.roots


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
            self._productions = Node("grammar", production, tokens(production), [])
            self.roots[-len(lines) :] = [self._productions]
        return self._productions.children if self._productions else self.roots
