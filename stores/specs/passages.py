"""A clause's text as one sequence, for whatever searches, compares or links it."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from . import model
from .ecmarkup.grammar import alternatives
from .ecmarkup.steps import every_step
from .model import Block, Content, Edit, Table

PassageKind = Literal[
    "signature",
    "description",
    "header",
    "paragraph",
    "heading",
    "code",
    "figure",
    "item",
    "early_error",
    "grammar",
    "caption",
    "row",
    "step",
    "bullet",
    "note",
]


class Passage(Struct, frozen=True, gc=False):
    kind: PassageKind
    text: str
    #: The label of the step that it is, or is part of.
    step: str | None = None
    #: The productions that its algorithm or early error is over.
    production: str | None = None
    #: The index of its algorithm.
    algorithm: int | None = None
    #: Set where a proposal inserts or deletes a block that holds it.
    edit: Edit | None = None


def passages(content: Content) -> Iterator[Passage]:
    """Every piece of the clause's text, once, in reading order."""
    yield Passage("signature", content.signature)
    yield from _passages(content, content.body, "paragraph", None)


def _passages(
    content: Content, blocks: Iterable[Block], prose: PassageKind, production: str | None
) -> Iterator[Passage]:
    """`prose` is what a paragraph counts as here: within a note, it is part of the note."""
    for block in blocks:
        if block.edit:
            inner = list(_passages(content, [replace(block, edit=None)], prose, production))
            # Productions that steps are over must stay as those steps name them.
            heads = "grammar" if any(passage.production for passage in inner) else None
            yield from (p if p.kind == heads else replace(p, edit=block.edit) for p in inner)
            continue
        match block:
            case model.Paragraph():
                yield Passage(prose, block.text, None, production)
            case model.AlgorithmRef():
                yield from _algorithm(content.algorithms[block.index], block.index)
            case model.NoteRef():
                note = content.notes[block.index]
                if note.text:
                    yield Passage("note", note.text)
                yield from _passages(content, note.body, "note", None)
            case model.ListBlock() | model.EarlyErrors():
                kind, over = ("item" if prose == "paragraph" else prose), production
                if isinstance(block, model.EarlyErrors):
                    kind, over = "early_error", block.production
                    yield from _grammar(over)
                for item in block.items:
                    if item.text:
                        yield Passage(kind, item.text, None, over)
                    yield from _passages(content, item.body, kind, over)
            case model.Grammar():
                for defined in block.productions:
                    yield from (Passage("grammar", line) for line in alternatives(defined))
            case model.Table():
                yield from (Passage(kind, text) for kind, text in _table(block))
            case model.Figure():
                yield Passage("figure", f"{block.caption}\n{block.text}".strip())
            case model.Description():
                yield Passage("description", block.text)
            case model.HeaderField():
                yield Passage("header", f"{block.name}: {block.text}")
            case model.Heading():
                yield Passage("heading", block.text)
            case model.Code():
                yield Passage("code", block.text)


def _grammar(production: str) -> Iterator[Passage]:
    return (Passage("grammar", line) for line in production.split("\n"))


def _algorithm(algorithm: model.Algorithm, index: int) -> Iterator[Passage]:
    over = algorithm.production
    if over:
        yield from _grammar(over)
    for step in every_step(algorithm.steps):
        yield Passage("step", step.text, step.label, over, index)
        for bullet in step.bullets:
            yield Passage("bullet", bullet, step.label, over, index)
        for table in step.tables:
            yield from (
                Passage(kind, text, step.label, over, index) for kind, text in _table(table)
            )


def _table(table: Table) -> Iterator[tuple[PassageKind, str]]:
    if table.caption:
        yield "caption", table.caption
    for row in (table.columns, *table.rows):
        if row:
            yield "row", " | ".join(row)


def every_block(content: Content) -> Iterator[Block]:
    """The clause's blocks in reading order, those within notes, lists and steps included."""
    waiting = list(reversed(content.body))
    while waiting:
        yield (block := waiting.pop())
        match block:
            case model.NoteRef():
                inner = content.notes[block.index].body
            case model.ListBlock() | model.EarlyErrors():
                inner = [nested for item in block.items for nested in item.body]
            case model.AlgorithmRef():
                steps = every_step(content.algorithms[block.index].steps)
                inner = [table for step in steps for table in step.tables]
            case _:
                continue
        waiting += reversed(inner)
