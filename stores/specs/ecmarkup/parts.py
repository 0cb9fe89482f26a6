"""What the parser hands to a snapshot. Reading these back needs no HTML parser."""

from typing import Literal

from msgspec import Struct

from ..model import Kind

AnchorKind = Literal[
    "table", "figure", "note", "example", "step", "term", "operation", "production", "element"
]


class Anchor(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Something within a clause that other text can point at."""

    kind: AnchorKind
    #: Empty where the source gives none.
    id: str
    #: A term and its variants, or the name of an operation or a nonterminal.
    names: tuple[str, ...] = ()
    #: The numbers of a step, or which of the clause's notes, examples, tables or figures it is.
    #: A table or a figure adds how many of the clause's subclauses come before it.
    numbers: tuple[int, ...] = ()
    #: For a step, the id of the step that its algorithm stands in for.
    replaces: str | None = None
    oldids: tuple[str, ...] = ()


class Draft(Struct, frozen=True, array_like=True, gc=False):
    """A clause as its own source describes it."""

    id: str = ""
    title: str = ""
    name: str = ""
    aoid: str | None = None
    kind: Kind = "clause"
    #: Whether the kind comes from a `type`, or was inferred for want of one.
    typed: bool = False
    oldids: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    #: `emu-clause`, `emu-annex` or `emu-intro`, and that element's attributes.
    element: str = ""
    normative: bool = False
    number: str | None = None
    namespace: str | None = None
    algorithm_count: int = 0
    digest: bytes = b""
    #: Its `Content` as JSON, with marks: far smaller than the objects would be.
    content: bytes = b""
    anchors: tuple[Anchor, ...] = ()
    #: For each subclause, the flags that the elements around it give it.
    slots: tuple[tuple[str, ...], ...] = ()
