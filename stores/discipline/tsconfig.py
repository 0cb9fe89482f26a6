"""What tsconfig.json and package.json say about where bare specifiers lead and output goes.

A missing file declares nothing, and a broken one is a refusal.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar, cast

from msgspec import Struct

from ..base.refusal import Refusal
from .conform.cells import Alias
from .formats import from_jsonc
from .policy import is_under
from .tree import Tree, joined


class _Options(Struct, frozen=True, rename="camel"):
    base_url: str | None = None
    paths: dict[str, list[str]] | None = None
    out_dir: str | None = None
    declaration_dir: str | None = None


class _Reference(Struct, frozen=True):
    path: str


class _Config(Struct, frozen=True, rename="camel"):
    extends: str | list[str] | None = None
    compiler_options: _Options | None = None
    references: list[_Reference] | None = None


class _Manifest(Struct, frozen=True):
    name: object = None
    imports: object = None
    exports: object = None


_CONFIG = re.compile(r"(?:\A|/)tsconfig[^/]*\.json\Z")

F = TypeVar("F", _Config, _Manifest)


def is_single_project(tree: Tree) -> bool:
    """Whether plain `tsc` checks everything. It ignores project references."""
    try:
        return tree.exists("tsconfig.json") and not _read(tree, "tsconfig.json", _Config).references
    except Refusal:
        return False


def output_folders(tree: Tree, files: Iterable[str]) -> Iterator[str]:
    """Those of the tsconfigs among these files. One that holds its own config is no mere output."""
    for config in filter(_CONFIG.search, files):
        try:
            lineage = list(_lineage(tree, config, set()))
            options = [(f, _read(tree, f, _Config).compiler_options or _Options()) for f in lineage]
        except Refusal:
            continue  # Then its output is checked like any other folder.
        for key in ("out_dir", "declaration_dir"):
            settings = ((file, getattr(each, key)) for file, each in options)
            if declared := next(((file, path) for file, path in settings if path), None):
                file, path = declared
                folder = _place(path, posixpath.dirname(file), posixpath.dirname(config))
                if not is_under(config, folder):
                    yield folder


def aliases_declared_in(tree: Tree, folder: str) -> tuple[Alias, ...]:
    """Exact names first, then the longest prefix, as the compiler chooses."""
    imports = _read(tree, joined(folder, "package.json"), _Manifest).imports
    subpaths = cast(dict[str, object], imports) if isinstance(imports, dict) else {}
    found = [
        Alias(pattern, joined(folder, target))
        for pattern, targets in subpaths.items()
        for target in _strings(targets)
        if target.startswith("./")
    ]
    config = joined(folder, "tsconfig.json")
    references = _read(tree, config, _Config).references or ()
    for path in (config, *(_beside(config, each.path) for each in references)):
        found += _path_aliases(
            tree, path if path.endswith(".json") else f"{path}/tsconfig.json", folder
        )
    return tuple(sorted(found, key=lambda a: ("*" in a.pattern, -a.pattern.find("*"))))


def aliases_of_package(tree: Tree, folder: str) -> tuple[Alias, ...]:
    """With no `exports` to hide them, all of a package's files can be imported by its name."""
    try:
        manifest = _read(tree, joined(folder, "package.json"), _Manifest)
    except Refusal:
        return ()  # `aliases_declared_in` reports it.
    is_open = isinstance(manifest.name, str) and manifest.exports is None
    return (Alias(f"{manifest.name}/*", f"{folder}/*"),) if is_open else ()


def _path_aliases(tree: Tree, path: str, folder: str) -> Iterator[Alias]:
    base_url, paths, declared_in = None, None, path
    for file in reversed(list(_lineage(tree, path, set()))):
        options = _read(tree, file, _Config).compiler_options or _Options()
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
    for name in reversed(list(_strings(_read(tree, path, _Config).extends))):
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


def _read(tree: Tree, path: str, shape: type[F]) -> F:
    try:
        return tree.reader.derive(tree.absolute(path), _Parser(path, shape))
    except (OSError, ValueError):
        return shape()


class _Parser(Struct, Generic[F], frozen=True):
    name: str
    shape: type[F]

    def __call__(self, data: bytes) -> F:
        return from_jsonc(self.name, data, self.shape)
