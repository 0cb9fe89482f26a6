"""What the compiler's process tells of the code, as `oracle/compat/` works it out."""

from typing import Literal

from msgspec import Struct

from ..typescript.gaps import Gap


class Mention(Struct, frozen=True, gc=False):
    role: Literal["use", "write", "import"]
    name: str
    """A spelling, or the specifier of an import that is made for its effect."""
    line: int
    character: int
    source: str
    guards: tuple[str, ...] = ()
    """What the code has made sure of by then."""


class Scanned(Struct, frozen=True):
    file: str
    home: str
    """The folder from which its targets are looked for."""
    package: str
    is_test: bool
    uses_node: bool
    mentions: list[Mention]


class Found(Struct, frozen=True):
    files: list[Scanned]
    """Those with a mention."""
    read: dict[str, list[str]]
    """Every file that was read, by its home."""
    gaps: list[Gap]
    spared: list[str]
    """Projects that import an edited file, and were not opened again for it."""


class ScanProgress(Struct, frozen=True):
    done: int
    total: int
    found: Found | None = None
