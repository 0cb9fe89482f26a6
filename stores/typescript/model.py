"""What the oracle is asked and what it answers.

Lines count from 1 and characters from 0, in UTF-16 units. Paths are relative to the root, unless
they lie outside it.
"""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

from .gaps import Gap

Overlays = Mapping[str, str | None]
"""Unsaved text by path, or None for a deleted file. It holds during one call."""
NO_TEXT: Overlays = {}


class Position(Struct, frozen=True):
    line: int
    character: int


class Place(Struct, frozen=True, omit_defaults=True):
    """A position in a file, or a name there. With neither, the end of the file."""

    file: str
    position: Position | None = None
    symbol: str | None = None
    line: int | None = None


class Location(Struct, frozen=True):
    file: str
    line: int
    character: int


class Excerpt(Location, frozen=True):
    text: str


class Source(Excerpt, frozen=True):
    """A whole declaration, with its comment."""

    signature: str
    end_line: int


UseKind = Literal[
    "call", "new", "import", "export", "extends", "implements", "write", "type", "read"
]


class Enclosing(Position, frozen=True):
    """The declaration that a use stands in, and where its name is in the same file."""

    name: str


class Use(Excerpt, frozen=True):
    kind: UseKind
    within: Enclosing | None = None


class Qualified(Struct, frozen=True, kw_only=True, omit_defaults=True):
    caveats: tuple[str, ...] = ()
    """Sentences on what else the answer rests on, such as a package's stale build."""


class Related(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Another place that explains an error."""

    file: str | None = None
    line: int
    character: int
    message: str


class Diagnostic(Struct, frozen=True, kw_only=True, omit_defaults=True):
    file: str | None = None
    code: int
    category: str
    message: str
    line: int
    """0 where the diagnostic has no place."""
    character: int
    source: str = ""
    """The line's text, by which the error is known again after it has moved."""
    related: tuple[Related, ...] = ()


class Validation(Qualified, frozen=True):
    config: str
    diagnostics: list[Diagnostic]
    config_errors: list[Diagnostic]
    not_checked: str | None = None
    """Why the compiler passes over this file's types, if it does."""


class FileCoverage(Qualified, frozen=True):
    file: str
    """As the disk spells it."""
    owner: str | None = None
    """The config that checks it."""
    project: str | None = None
    """The project to check for a file's sake; None where the default check covers it."""
    dependants: tuple[str, ...] = ()
    """The configs of the other packages that an edit to it can break."""
    not_checked: str | None = None
    """Why the compiler passes over the file's types, if it does."""


class Uncovered(Struct, frozen=True):
    """Why no check covers a file, in the terms of a refusal."""

    file: str
    reason: str
    message: str
    details: dict[str, Any]


class Coverages(Struct, frozen=True):
    covered: list[FileCoverage]
    refused: list[Uncovered]


class CheckedProject(Struct, frozen=True, omit_defaults=True):
    config: str
    files: int
    rechecked: int
    """How many files the last change made it check again, its libraries included."""
    stopped_at: Literal["syntax", "options"] | None = None
    """The errors that keep the compiler from checking types."""


_STOPPED = {
    "syntax": "like tsc, it checks no types until its syntax errors are fixed",
    "options": "like tsc, it checks no types until its options and global types are put right",
}


class Verdict(Qualified, frozen=True, tag_field="stage", tag="done"):
    """What `tsc --noEmit` reports, of a project and those that it refers to."""

    diagnostics: list[Diagnostic]
    projects: list[CheckedProject]
    folder: str
    """The part of the workspace that it answers for, as an absolute path."""
    gaps: list[Gap]
    """All that lies there and was not checked, but for `stops`."""

    @property
    def is_configured(self) -> bool:
        """False for JavaScript with no config, of which `tsc` would check nothing."""
        return any(project.config != "no tsconfig" for project in self.projects)

    @property
    def stops(self) -> list[Gap]:
        """The projects in which the compiler did not get as far as types."""
        stopped = ((each.config, each.stopped_at) for each in self.projects)
        return [Gap("project", _STOPPED[stage], [config], 1) for config, stage in stopped if stage]


class CheckProgress(Struct, frozen=True, tag_field="stage", tag="progress"):
    config: str
    done: int
    total: int


class ProjectSummary(Struct, frozen=True):
    version: str
    config_file: str
    root_files: int


class Tag(Struct, frozen=True):
    """A JSDoc tag, without its `@`."""

    name: str
    text: str


class Overload(Struct, frozen=True, omit_defaults=True):
    signature: str
    chosen: bool = False
    """Whether the call at the place picks it, or the place declares it."""
    documentation: str = ""
    deprecated: str | None = None
    """What its `@deprecated` says, if it has one."""


class Description(Qualified, frozen=True):
    display: str
    documentation: str
    at: Location
    """The place that was described."""
    declarations: tuple[Location, ...] = ()
    """Past any import. That of the chosen overload is first."""
    tags: tuple[Tag, ...] = ()
    overloads: tuple[Overload, ...] = ()
    expanded: str | None = None
    """One level of what an alias, an interface or an enum stands for."""


class Name(Struct, frozen=True):
    name: str
    kind: str
    type_text: str


class VisibleNames(Qualified, frozen=True):
    symbols: list[Name]
    total: int


class Completion(Name, frozen=True):
    unsafe: bool


class Completions(Qualified, frozen=True):
    entries: list[Completion]
    total: int


SearchState = dict[str, Any]
"""How far a search for uses has got. Only the compiler's process reads it."""


class Definition(Struct, frozen=True):
    name: str
    kind: str
    definitions: list[Source]
    state: SearchState
    is_global: bool
    """Whether the project declares it so that it needs no import."""
    is_local: bool
    """Whether no file but its own can use it."""
    gaps: list[Gap]


class Uses(Struct, frozen=True):
    """The uses in some projects."""

    uses: list[Use]
    gaps: list[Gap]
    state: SearchState | None = None
    """Present where more projects are to be searched."""


class References(Struct, frozen=True):
    definition: Definition
    uses: list[Use]
    gaps: list[Gap]


class Declared(Struct, frozen=True):
    file: str
    in_library: bool
    """Whether the file is one of the compiler's `lib.*.d.ts`."""
    path: list[str]
    """The names of the declarations around it, then its own."""
    member_of: Literal["value", "type"] | None = None
    """For a member of an interface or a class: whether that is also something at run time."""


class Origin(Qualified, frozen=True):
    name: str
    is_value: bool
    """Whether it is anything at run time."""
    declarations: list[Declared]
    receiver: Declared | None = None
    """The type of what stands before the name's dot, if the library declares it."""
