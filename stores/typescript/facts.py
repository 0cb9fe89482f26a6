"""What the syntax of one TypeScript file says, as `oracle/facts.mjs` reports it.

Facts depend on a file's text and extension alone. No policy has been applied, so they stay good
when a policy changes. Lines count from 1.
"""

from typing import Literal

from msgspec import Struct

EscapeKind = Literal[
    "any_type", "as_cross", "non_null", "ts_ignore", "ts_expect_error", "ts_nocheck"
]


class SyntaxFault(Struct, frozen=True):
    line: int
    message: str


class Escape(Struct, frozen=True, tag_field="fact", tag="ts_unsafe"):
    """A way around the type checker. Only a directive has a reason."""

    kind: EscapeKind
    line: int
    reason: str | None


class Import(Struct, frozen=True, tag_field="fact", tag="import"):
    to_path: str
    line: int


class Item(Struct, frozen=True, tag_field="fact", tag="item"):
    """A declared name, at any depth."""

    kind: str
    symbol: str
    line: int
    is_exported: bool
    has_doc_example: bool


class Marker(Struct, frozen=True, omit_defaults=True):
    """A tag that cites the spec. `reason` is all that follows the URI, a pin included."""

    tag: str
    uri: str
    reason: str | None
    symbol: str | None
    line: int
    #: The names exported by a tagged statement that declares none, such as `export { a, b }`.
    covers: tuple[str, ...] = ()


class EnvRead(Struct, frozen=True):
    source: Literal["process.env", "import.meta.env"]
    line: int


class ErrorUnion(Struct, frozen=True):
    """A discriminated union named like an error."""

    symbol: str
    line: int
    cites_spec: bool


class Sweep(Struct, frozen=True):
    """A `for` loop that generates combinations."""

    kind: Literal["bitmask", "nested-loops"]
    line: int
    detail: str


class Comment(Struct, frozen=True, array_like=True, gc=False):
    line: int
    #: The first characters of its text: enough to recognise a marker such as `INVARIANT:`.
    lead: str


class FileFacts(Struct, frozen=True, weakref=True):
    lines: int
    #: When this is set, the rest describes only what the parser could recover.
    syntax_fault: SyntaxFault | None = None
    escapes: tuple[Escape, ...] = ()
    imports: tuple[Import, ...] = ()
    items: tuple[Item, ...] = ()
    markers: tuple[Marker, ...] = ()
    env_reads: tuple[EnvRead, ...] = ()
    error_unions: tuple[ErrorUnion, ...] = ()
    sweeps: tuple[Sweep, ...] = ()
    comments: tuple[Comment, ...] = ()
    #: Exported aliases that intersect an object type with a `__brand` property.
    brands: tuple[str, ...] = ()
