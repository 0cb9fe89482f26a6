"""What tsconfig.json and package.json say about where bare specifiers lead.

A broken or missing file declares nothing here: reporting it is the compiler's job.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, cast

import msgspec
from msgspec import Struct

from ..base.text import decode
from .conform.cells import Alias
from .tree import Tree, joined

_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//.*|/\*[\s\S]*?(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[]}}])")


class _Options(Struct, frozen=True, rename="camel"):
    base_url: str | None = None
    paths: dict[str, list[str]] | None = None


class _Reference(Struct, frozen=True):
    path: str


class _Config(Struct, frozen=True, rename="camel"):
    """The keys of both kinds of file."""

    extends: str | list[str] = []
    compiler_options: _Options = _Options()
    references: list[_Reference] = []
    imports: dict[str, Any] = {}


def is_single_project(tree: Tree) -> bool:
    """Whether plain `tsc` checks everything. It ignores project references."""
    return tree.exists("tsconfig.json") and not _read(tree, "tsconfig.json").references


def aliases_declared_in(tree: Tree, folder: str) -> tuple[Alias, ...]:
    """Exact names first, then the longest prefix, as the compiler chooses."""
    found = [
        Alias(pattern, joined(folder, target))
        for pattern, targets in _read(tree, joined(folder, "package.json")).imports.items()
        for target in _strings(targets)
        if target.startswith("./")
    ]
    config = joined(folder, "tsconfig.json")
    references = (_beside(config, each.path) for each in _read(tree, config).references)
    for path in (config, *references):
        found += _path_aliases(
            tree, path if path.endswith(".json") else f"{path}/tsconfig.json", folder
        )
    return tuple(sorted(found, key=lambda a: ("*" in a.pattern, -a.pattern.find("*"))))


def _path_aliases(tree: Tree, path: str, folder: str) -> Iterator[Alias]:
    base_url, paths, declared_in = None, None, path
    for file in reversed(list(_lineage(tree, path, set()))):
        options = _read(tree, file).compiler_options
        if options.base_url is not None:
            base_url = _place(options.base_url, posixpath.dirname(file), folder)
        if options.paths is not None:
            paths, declared_in = options.paths, file
    base = base_url or posixpath.dirname(declared_in)
    for pattern, targets in (paths or {}).items():
        yield from (Alias(pattern, _place(target, base, folder)) for target in targets)
    if base_url is not None:
        yield Alias("*", f"{base_url}/*")


def _lineage(tree: Tree, path: str, seen: set[str]) -> Iterator[str]:
    """A config, then those that it extends, the strongest first."""
    if path in seen or len(seen) > 100:
        return
    seen.add(path)
    yield path
    for name in reversed(list(_strings(_read(tree, path).extends))):
        stem = _beside(path, name) if name.startswith(".") else f"node_modules/{name}"
        candidates = (stem, f"{stem}.json", f"{stem}/tsconfig.json")
        files = (each for each in candidates if tree.reader.kind(tree.absolute(each)) == "file")
        if parent := next(files, None):
            yield from _lineage(tree, parent, seen)


def _place(path: str, base: str, config_dir: str) -> str:
    if path.startswith("${configDir}"):
        base, path = config_dir, "." + path.removeprefix("${configDir}")
    return posixpath.normpath(posixpath.join(base, path))


def _beside(file: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), path))


def _strings(value: object) -> Iterator[str]:
    """The targets under any nesting of conditions and fallbacks."""
    pending = [value]
    while pending:
        match pending.pop():
            case str() as text:
                yield text
            case list() as items:  # pyright: ignore[reportUnknownVariableType]
                pending += reversed(cast(list[object], items))
            case dict() as conditions:  # pyright: ignore[reportUnknownVariableType]
                pending += reversed(cast(dict[str, object], conditions).values())
            case _:
                pass


def _read(tree: Tree, path: str) -> _Config:
    try:
        return tree.reader.derive(tree.absolute(path), _parse)
    except (OSError, ValueError):
        return _Config()


def _parse(data: bytes) -> _Config:
    text = _TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", decode(data)))
    try:
        return msgspec.json.decode(text, type=_Config)
    except (msgspec.DecodeError, RecursionError):
        return _Config()
