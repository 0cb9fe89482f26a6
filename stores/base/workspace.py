"""The packages of a project: its root, and the members of its npm, Yarn or pnpm workspace."""

import contextlib
import fnmatch
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from ...watchers.footprint import Entry, Reader
from .text import decode

_DEEPEST = 6


class _Members(msgspec.Struct, frozen=True):
    packages: tuple[str, ...] = ()


class Manifest(msgspec.Struct, frozen=True, rename="camel"):
    """As much of a package.json as groundwire reads."""

    name: object = None
    version: object = None
    type: object = None
    workspaces: tuple[str, ...] | _Members | None = None
    dependencies: dict[str, object] | None = None
    dev_dependencies: dict[str, object] | None = None

    def depends_on(self, package: str) -> bool:
        return package in (self.dependencies or {}) or package in (self.dev_dependencies or {})


def manifest(reader: Reader, package: Path) -> Manifest:
    """A folder's package.json. One that is absent or broken declares nothing."""
    try:
        return reader.derive(package / "package.json", _parse_manifest)
    except OSError:
        return Manifest()


def packages(reader: Reader, root: Path) -> list[Path]:
    """The root, then the workspace's members in order of path."""
    declared = manifest(reader, root).workspaces or ()
    patterns = [*(declared.packages if isinstance(declared, _Members) else declared)]
    with contextlib.suppress(OSError):
        patterns += reader.derive(root / "pnpm-workspace.yaml", _parse_pnpm_workspace)
    members: set[Path] = set()
    for pattern in sorted(patterns, key=lambda pattern: pattern.startswith("!")):
        segments = [part for part in pattern.removeprefix("!").split("/") if part not in ("", ".")]
        found = set(_expand(reader, root, segments, _DEEPEST))
        members = members - found if pattern.startswith("!") else members | found
    members.discard(root)
    return [root, *(m for m in sorted(members) if reader.kind(m / "package.json") == "file")]


def workspace_top(reader: Reader, root: Path) -> Path:
    """The top of the workspace in one of whose packages a folder lies, or else that folder."""
    for folder in (root, *root.parents[:-1]):
        members = packages(reader, folder)[1:] if folder != root else ()
        if any(map(root.is_relative_to, members)):
            return folder
        # Nx, Lerna and Rush need no list of members in a package.json.
        if any(reader.kind(folder / name) for name in ("nx.json", "lerna.json", "rush.json")):
            return folder
        if reader.kind(folder / ".git"):
            break
    return root


def visible(reader: Reader, folder: Path) -> Sequence[Entry]:
    """A folder that cannot be listed, such as a container's volume, holds no package of ours."""
    try:
        return reader.listing(folder)
    except OSError:
        return ()


def _expand(reader: Reader, folder: Path, segments: Sequence[str], depth: int) -> Iterator[Path]:
    if not segments:
        yield folder
        return
    first, rest = segments[0], segments[1:]
    if first == "**":
        yield from _expand(reader, folder, rest, depth)
        rest = segments
    if depth == 0:
        return
    for name, kind, link in visible(reader, folder):
        hidden = name == "node_modules" or (name.startswith(".") and not first.startswith("."))
        if kind == "directory" and not link and not hidden and fnmatch.fnmatchcase(name, first):
            yield from _expand(reader, folder / name, rest, depth - 1)


def _parse_manifest(data: bytes) -> Manifest:
    try:
        return msgspec.json.decode(decode(data), type=Manifest)
    except (msgspec.DecodeError, RecursionError):
        return Manifest()


def _parse_pnpm_workspace(data: bytes) -> tuple[str, ...]:
    try:
        return msgspec.yaml.decode(decode(data), type=_Members).packages
    except (msgspec.DecodeError, RecursionError):
        return ()
