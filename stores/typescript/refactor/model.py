"""A refactoring as the oracle gives it, and as a plan for the files' bytes."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ..gaps import Gap
from ..model import Location
from ..saved_text import SavedText, Splice


class Change(Struct, frozen=True):
    file: str
    digest: str
    """Of the text that the compiler read."""
    splices: list[Splice]


class Mention(Struct, frozen=True):
    """An old name or path that a refactoring leaves as it is."""

    file: str
    line: int
    kind: Literal["string", "untyped", "config", "text", "comment", "document"]
    """`untyped` is a member of something whose type is `any`."""
    text: str


class Choice(Struct, frozen=True):
    id: str
    title: str


class Unfixed(Struct, frozen=True):
    line: int
    code: int
    message: str
    fixes: list[Choice]


class Move(Struct, frozen=True):
    path: str
    to: str


class RenameTarget(Struct, frozen=True):
    at: Location
    name: str
    to: str
    kind: str
    is_private: bool
    """Whether only its own file can name it."""


class Worked(Struct, frozen=True):
    """What the oracle answers. Each action fills its own fields."""

    changes: list[Change]
    gaps: Sequence[Gap] = ()
    remaining: Sequence[str] = ()
    """The files that a move had no time to look at in this request."""
    built: Sequence[str] = ()
    """What `tsc` writes for the moved files, and will write elsewhere."""
    mentions: Sequence[Mention] = ()
    conflicts: Sequence[Location] = ()
    """The names that a rename would give another meaning."""
    is_harmless: bool = False
    """Whether it only puts an unused word for another throughout: see `harmless.mjs`."""
    made: Sequence[Choice] = ()
    open: Sequence[Unfixed] = ()


class Rewrite(Struct, frozen=True):
    file: str
    before: SavedText
    after: SavedText
    lines: list[int]
    """Those of the saved file on which a change begins."""
    links: Sequence[str] = ()
    """The other paths by which the compiler knows the file."""


class Plan(Struct, frozen=True):
    worked: Worked
    rewrites: list[Rewrite]
    renamed: RenameTarget | None = None
    move: Move | None = None
    """It follows the rewrites, which name their files as they are saved."""

    def destination(self, file: str) -> str:
        if self.move and f"{file}/".startswith(f"{self.move.path}/"):
            return self.move.to + file.removeprefix(self.move.path)
        return file
