"""What a specification is made of.

Text keeps ecmarkdown's notation (`_variable_`, `*value*`, `~enum~`, `|Nonterminal|`, backticks),
with entities and escapes decoded. Exponents are written `2^53` or `2^(_n_ - 1)`, indices `x_{1}`,
and a proposal's edits keep their `<ins>` and `<del>` tags.
"""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

Kind = Literal["clause", "op", "sdo", "built-in function", "concrete method", "internal method"]
Edit = Literal["ins", "del"]


class _Value(Struct, frozen=True, omit_defaults=True, gc=False):
    """A tree of these holds no cycle, so the collector need not walk it."""


class _Block(_Value, frozen=True, kw_only=True, tag_field="type"):
    #: Set where a proposal inserts or deletes the whole block.
    edit: Edit | None = None
    #: Set where the block, and not its whole clause, is `normative-optional` or `legacy`.
    flags: tuple[str, ...] = ()


class Paragraph(_Block, frozen=True, tag="paragraph"):
    text: str


class Description(_Block, frozen=True, tag="description"):
    """The `description` of a structured header."""

    text: str


class HeaderField(_Block, frozen=True, tag="header"):
    """Any other field of a structured header, such as `for` or `effects`."""

    name: str
    text: str


class Heading(_Block, frozen=True, tag="heading"):
    text: str


class Code(_Block, frozen=True, tag="code"):
    text: str


class Figure(_Block, frozen=True, tag="figure"):
    caption: str
    label: str = ""
    id: str | None = None
    text: str = ""


class Item(_Value, frozen=True):
    """A list item: its prose, then whatever follows from its first list, table or algorithm on."""

    text: str
    body: tuple[Block, ...] = ()


class ListBlock(_Block, frozen=True, tag="list"):
    items: tuple[Item, ...]
    ordered: bool = False


class EarlyErrors(_Block, frozen=True, tag="early_errors"):
    #: The productions that the rules apply to, one alternative a line.
    production: str
    items: tuple[Item, ...]


class Production(_Value, frozen=True):
    nonterminal: str
    parameters: tuple[str, ...]
    #: `:` syntactic, `::` lexical or RegExp, `:::` numeric string.
    separator: str
    #: One alternative each. Under `one_of`, one terminal each.
    rhs: tuple[str, ...]
    one_of: bool = False
    #: The `#label` of each alternative, where any has one.
    labels: tuple[str, ...] = ()
    edit: Edit | None = None


class Grammar(_Block, frozen=True, tag="grammar"):
    """Productions that no algorithm or early error claims: definitions, examples, quotations."""

    productions: tuple[Production, ...]
    definition: bool = False


class Table(_Block, frozen=True, tag="table"):
    """A grid: a cell that spans rows or columns is repeated in each."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    id: str | None = None
    #: Such as `Table 5`.
    label: str = ""
    caption: str = ""


class AlgorithmRef(_Block, frozen=True, tag="algorithm"):
    index: int


class NoteRef(_Block, frozen=True, tag="note"):
    index: int


Block = (
    Paragraph
    | Description
    | HeaderField
    | Heading
    | Code
    | Figure
    | ListBlock
    | EarlyErrors
    | Grammar
    | Table
    | AlgorithmRef
    | NoteRef
)


class Step(_Value, frozen=True):
    #: Such as `2.a.ii`.
    label: str
    text: str
    substeps: tuple[Step, ...]
    id: str | None = None
    #: `normative-optional`, `legacy` or `deprecated`.
    flags: tuple[str, ...] = ()
    bullets: tuple[str, ...] = ()
    tables: tuple[Table, ...] = ()


class Algorithm(_Value, frozen=True):
    steps: tuple[Step, ...]
    #: The productions that it is defined over, one alternative a line.
    production: str | None = None
    #: The id of the step that it stands in for.
    replaces_step: str | None = None
    example: bool = False


class Note(_Value, frozen=True):
    """Its prose, then whatever follows from its first table or algorithm on."""

    text: str
    id: str | None = None
    type: str | None = None
    body: tuple[Block, ...] = ()


class ExternalRef(_Value, frozen=True):
    url: str
    text: str


class Content(_Value, frozen=True):
    """All that a clause says itself, without its subclauses."""

    #: The `<h1>` as written, with parameter and return types.
    signature: str
    #: In source order. Algorithms and notes are placed by index.
    body: tuple[Block, ...] = ()
    algorithms: tuple[Algorithm, ...] = ()
    notes: tuple[Note, ...] = ()
    #: The targets of its `<emu-xref>`s, as `#id`.
    crossrefs: tuple[str, ...] = ()
    external_refs: tuple[ExternalRef, ...] = ()


class Clause(_Value, frozen=True, array_like=True):
    """A clause's names and place. `Snapshot.content` gives its text."""

    id: str
    #: Empty for an introduction.
    number: str
    title: str
    #: What the title names, in the one spelling under which it is looked up.
    name: str
    aoid: str | None
    kind: Kind
    oldids: tuple[str, ...]
    #: Of `normative-optional`, `legacy`, `deprecated`, `example`, `informative`, `back-matter`,
    #: `inserted` and `deleted`: its own, and those of the clauses and elements around it.
    flags: tuple[str, ...]
    #: Annex B defines productions again, in a namespace of its own.
    namespace: str | None
    algorithm_count: int
    #: Of its own heading and text. Moving, renumbering or reindenting leaves it as it was.
    digest: bytes
    #: Positions in `Snapshot.clauses`. Its descendants are `clauses[index + 1 : end]`.
    index: int
    end: int
    parent: int | None
    depth: int
    file: str
    line: int
    end_line: int
