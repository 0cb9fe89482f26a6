"""Finding in an app's source where a service's method is defined, or a route declared.

A stack that is cut at 200 characters often ends before the app's code, and a request that hangs
has none. The config is never loaded, so this reads text, and gives a place only if one alone fits.
"""

import contextlib
import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

import msgspec

from ....watchers.footprint import Reader, read_file
from ...base.project_files import list_project_files
from ...base.text import decode

SCRIPT = re.compile(r"\.([cm]?[jt]sx?|vue|svelte)$")
_NOT_THE_APP = re.compile(r"\.(test|spec|d)\.\w+$|(^|/)(dist|tests?|__\w+__)/")
_COMMENT = re.compile(r"^[ \t]*(?://.*|/\*(?s:.*?)\*/)", re.MULTILINE)
_REGISTRY = re.compile(r"defineServiceRegistry\b[^(]{0,200}?\(\s*\{([^{}]*)")
_DEFINITION = re.compile(r"\bdefineService\s*[(<]")
_BOUND_TO = re.compile(r"""(?:([\w$]+)\s*(?::[^=\n]+)?=|([\w$-]+)['"]?\s*:)\s*$""")


class SourceLine(msgspec.Struct, frozen=True):
    file: Path
    number: int | None


class _Definition(msgspec.Struct, frozen=True):
    """A call of `defineService`."""

    file: Path
    variable: str | None
    method_line: int | None


class SourceText:
    """The scripts under a folder, read when they are first needed."""

    def __init__(self, root: Path) -> None:
        self._root = root

    @functools.cached_property
    def _scripts(self) -> list[Path]:
        names = list_project_files(Reader(), self._root).files
        return [self._root / n for n in names if SCRIPT.search(n) and not _NOT_THE_APP.search(n)]

    @functools.cached_property
    def _texts(self) -> dict[Path, str]:
        """Of those that define a service or the registry."""
        return self._holding("defineService", self._scripts)

    def method(self, service: str, method: str) -> list[SourceLine]:
        """The definitions that go by the service's name in the registry: one, if all is well."""
        found = [d for path, text in self._texts.items() for d in _definitions(path, text, method)]
        variables, modules = self._registered_as(service)
        by_module = [each for each in found if _module(each.file) in modules]
        by_variable = [each for each in found if each.variable in variables]
        fitting = [each for each in by_variable if each in by_module] or by_variable or by_module
        if not variables:
            fitting = [
                each
                for each in found
                if _plain(service) in (_plain(each.variable or ""), _plain(_module(each.file)))
            ]
        with_method = [each for each in fitting if each.method_line] or fitting
        return [SourceLine(each.file, each.method_line) for each in with_method]

    def method_in(self, file: Path, method: str) -> int | None:
        text = self._holding("defineService", [file]).get(file, "")
        lines = [d.method_line for d in _definitions(file, text, method)]
        found = list(filter(None, lines))
        return found[0] if len(found) == 1 else None

    def route(self, path: str) -> list[SourceLine]:
        declaration = re.compile(rf"""\bpath\s*:\s*(['"`]){re.escape(path)}\1""")
        return [
            SourceLine(file, _line_at(text, found.start()))
            for file, text in self._holding(path, self._scripts).items()
            if "@taujs/server" in text or "attr" in text
            for found in declaration.finditer(text)
        ]

    def _registered_as(self, service: str) -> tuple[set[str], set[str]]:
        """The variables that a registry files under a name, and the modules they come from."""
        name = re.escape(service)
        entry = re.compile(rf"""(?:^|,)\s*['"]?{name}['"]?\s*(?::\s*([\w$]+)|(?=,|$))""")
        variables: set[str] = set()
        modules: set[str] = set()
        for text in self._texts.values():
            for found in (e for body in _REGISTRY.findall(text) for e in entry.finditer(body)):
                variable = service if found[1] in (None, "defineService") else found[1]
                imported = re.search(
                    rf"""import\s[^;'"]*?(?:([\w$]+)\s+as\s+)?(?<![\w$]){re.escape(variable)}"""
                    r"""(?![\w$])[^;'"]*['"]([^'"]+)""",
                    text,
                )
                variables.add((imported[1] if imported else None) or variable)
                if imported:
                    modules.add(_module(PurePosixPath(imported[2])))
        return variables, modules

    def _holding(self, word: str, paths: Iterable[Path]) -> dict[Path, str]:
        """The text of each file that has a word in it, with its comment lines left blank."""
        texts: dict[Path, str] = {}
        for path in paths:
            with contextlib.suppress(OSError):
                data = read_file(path)
                if word.encode() in data and path.resolve().is_relative_to(self._root):
                    texts[path] = _COMMENT.sub(lambda c: "\n" * c[0].count("\n"), decode(data))
        return texts


def _definitions(file: Path, text: str, method: str) -> Iterator[_Definition]:
    starts = [found.start() for found in _DEFINITION.finditer(text)]
    key = re.compile(rf"""[{{,]\s*(?:async\s+)?['"]?({re.escape(method)})['"]?\s*[:(<,}}]""")
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        bound = _BOUND_TO.search(text[max(0, start - 200) : start])
        # The same word may be a key of a method's result or a parameter, which lie deeper.
        keys = (found.start(1) for found in key.finditer(text, start, end))
        own = (at for at in keys if text.count("{", start, at) - text.count("}", start, at) == 1)
        at = next(own, None)
        variable = (bound[1] or bound[2]) if bound else None
        yield _Definition(file, variable, None if at is None else _line_at(text, at))


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _module(path: Path | PurePosixPath) -> str:
    name = SCRIPT.sub("", path.name)
    return path.parent.name if name == "index" else name


def _plain(name: str) -> str:
    """`catalog`, for `catalogService` and `catalog.service` alike."""
    return re.sub(r"[\W_]|services?", "", name.lower())
