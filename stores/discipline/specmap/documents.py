"""Finding and reading a project's spec documents, and those of the packages that it cites."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from ....watchers.footprint import read_file
from ...base.files import inside
from ..formats import text_of
from ..globs import compile_glob
from ..policy import SPECMAP_POLICY, SpecmapPolicy
from ..tree import Tree
from .dialect import DialectError
from .markdown import markdown_passages
from .model import IndexWarning, Unit
from .units import AnchoredPassage, SpecDocument, document_of
from .xmlspec import xml_passages

UNPARSED_CODES = ("unreadable-file", "xml-dialect")


def own_documents(tree: Tree, policy: SpecmapPolicy) -> dict[str, SpecDocument]:
    """By file. Warnings about the policy are filed under its name."""
    named = [path for path in policy.root_spec_docs if tree.exists(path)]
    for path in named:
        inside(tree.root, path)
    paths = list(dict.fromkeys([*tree.files(policy.spec_roots, _is_spec), *named]))
    excluded: set[str] = set()
    warnings: list[IndexWarning] = []
    for pattern in policy.spec_exclude:
        try:
            matched = set(filter(compile_glob(pattern), paths))
        except ValueError as error:
            warnings.append(_about_policy("bad-exclude-glob", f"`{pattern}`: {error}"))
            continue
        if not matched:
            warnings.append(_about_policy("stale-exclude", f"`{pattern}` matches no document"))
        excluded |= matched
    kept = [path for path in paths if path not in excluded]
    return {
        **dict(_read_all(tree, kept, policy)),
        SPECMAP_POLICY: SpecDocument((), tuple(warnings)),
    }


def external_units(tree: Tree, policy: SpecmapPolicy) -> list[Unit]:
    units: list[Unit] = []
    for external in policy.external_specs:
        package = Tree(Path(os.path.realpath(tree.root / external.root)), tree.reader)
        if not tree.reader.kind(tree.root / external.root) or not package.is_folder("."):
            tree.notices.append(
                f"{external.root} does not exist, so citations of `{external.namespace}` dangle."
            )
            continue
        paths = package.files(["."], _is_spec)
        for path, document in _read_all(package, paths, SpecmapPolicy(external.namespace)):
            units += document.units
            if document.warnings and not document.units:
                cause = document.warnings[0].message
                tree.notices.append(f"{external.root}/{path} gives no unit: {cause}.")
    return units


def passage_of(root: Path, unit: Unit) -> list[str]:
    """The lines of one of the project's own units, less its heading and blank lines."""
    passages = _reader_of(unit.file)(text_of(read_file(root / unit.file)))
    text = next((each.text for each in passages if each.line == unit.line), "")
    lines = (line.rstrip() for line in text.splitlines())
    return [line for line in lines if line and f"{{#{unit.anchor}}}" not in line]


def _reader_of(file: str) -> Callable[[str], Iterable[AnchoredPassage]]:
    return xml_passages if file.endswith(".xml") else markdown_passages


class _DocumentReader(Struct, frozen=True):
    file: str
    policy: SpecmapPolicy

    def __call__(self, data: bytes) -> SpecDocument:
        read = _reader_of(self.file)
        try:
            return document_of(self.file, read(text_of(data)), self.policy)
        except DialectError as error:
            return _failed("xml-dialect", self.file, str(error), error.line)
        except UnicodeDecodeError as error:
            return _failed("unreadable-file", self.file, f"byte {error.start} is not UTF-8")


def _read_all(
    tree: Tree, paths: list[str], policy: SpecmapPolicy
) -> Iterator[tuple[str, SpecDocument]]:
    present = set(paths)
    for path in paths:
        stem = path.rpartition(".")[0]
        if {f"{stem}.md", f"{stem}.xml"} <= present:
            if path.endswith(".md"):
                yield path, _failed("pair-collision", path, f"{stem}.xml has the same URIs")
            continue
        try:
            yield path, tree.reader.derive(tree.absolute(path), _DocumentReader(path, policy))
        except OSError as error:
            yield path, _failed("unreadable-file", path, error.strerror or str(error))


def _failed(code: str, file: str, message: str, line: int = 0) -> SpecDocument:
    return SpecDocument((), (IndexWarning(code, file, line, message),))


def _about_policy(code: str, message: str) -> IndexWarning:
    return IndexWarning(code, SPECMAP_POLICY, 0, message)


def _is_spec(path: str) -> bool:
    return path.endswith((".md", ".xml"))
