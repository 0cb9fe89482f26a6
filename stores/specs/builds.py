"""The ecmarkup commands in a package's scripts: which documents it builds, and how."""

import itertools
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from ...watchers.footprint import Reader
from ..base.scripts import Command, Script, ScriptedPackage, is_assignment, lifecycle
from ..base.text import decode

MANIFEST = "package.json"
LINT_OPTION = "--lint-spec"

_LAUNCHERS = frozenset({"cross-env", "npx", "npm", "pnpm", "yarn", "exec", "run", "--"})
_PROGRAM = re.compile(r"ecmarkup(?:@[\w.^~-]+)?")
#: Options that say where output goes, or how the command ends, and whether each takes a value.
_OF_OUTPUT = {
    **dict.fromkeys(("--assets", "--assets-dir", "--css-out", "--js-out"), True),
    **dict.fromkeys(("--write-biblio", "--error-formatter"), True),
    **dict.fromkeys(("--multipage", "--printable", "--strict", "--verbose"), False),
    **dict.fromkeys(("--watch", "-w"), False),
}
_TAKES_VALUE = _OF_OUTPUT | {"--load-biblio": True, "--max-clause-depth": True}


class Build(msgspec.Struct, frozen=True, kw_only=True):
    """One run of ecmarkup. Its paths are from the package's folder."""

    source: str
    options: tuple[str, ...]
    """Those that bear on its warnings. None of them makes it write a file."""
    script: str | None = None
    """The package's script that runs it."""
    folder: str = "."
    """Where it runs."""
    wrapper: str | None = None
    """The project's own program that Node runs in ecmarkup's place."""

    @property
    def biblios(self) -> list[str]:
        pairs = itertools.pairwise(self.options)
        return [value for option, value in pairs if option == "--load-biblio"]


class _Scripts(msgspec.Struct, frozen=True):
    scripts: Mapping[str, str] = {}


def read_builds(reader: Reader, folder: Path) -> Sequence[Build]:
    try:
        return reader.derive(folder / MANIFEST, builds_in)
    except OSError:
        return ()


def builds_in(manifest: bytes) -> tuple[Build, ...]:
    """One for each document that `build` makes, or failing that any script, in their order.

    Where several scripts run ecmarkup on a document, one that lints it is preferred.
    """
    if b"ecmarkup" not in manifest:
        return ()
    try:
        scripts = msgspec.json.decode(decode(manifest), type=_Scripts).scripts
    except (msgspec.DecodeError, RecursionError):
        return ()
    package = ScriptedPackage(".", scripts)
    names = sorted(scripts, key=lambda name: (name != "build", not name.startswith("build")))
    every = [build for name in names for build in _builds(name, lifecycle(name, package))]
    wanted = [build for build in every if build.script == "build"] or every
    every.sort(key=lambda build: LINT_OPTION not in build.options)
    best = {build.source: build for build in reversed(every)}
    return tuple(best[source] for source in dict.fromkeys(build.source for build in wanted))


def _builds(name: str, script: Script) -> Iterator[Build]:
    folders = ["."]
    for part in script:
        if part == "(":
            folders.append(folders[-1])
        elif part == ")" and folders[1:]:
            folders.pop()
        elif isinstance(part, Command):
            words = _words(part)
            if words[:1] == ["cd"] and words[1:]:
                folders[-1] = _joined(folders[-1], words[1])
            elif build := _build(name, folders[-1], words):
                yield build


def _words(command: Command) -> list[str]:
    """From its program on, unquoted, up to any redirection."""
    words = itertools.dropwhile(_comes_before_program, command.words)
    try:
        return shlex.split(" ".join(itertools.takewhile(_is_argument, words)))
    except ValueError:
        return []


def _comes_before_program(word: str) -> bool:
    return word in _LAUNCHERS or word.startswith("-") or is_assignment(word)


def _is_argument(word: str) -> bool:
    return re.match(r"\d?[<>]", word) is None


def _build(script: str, folder: str, words: Sequence[str]) -> Build | None:
    wrapper = None
    if words and words[0] == "node":
        words = list(itertools.dropwhile(lambda word: word.startswith("-"), words[1:]))
        if not words or "ecmarkup" not in posixpath.basename(words[0]):
            return None
        wrapper = _joined(folder, words[0])
    elif not words or not _PROGRAM.fullmatch(posixpath.basename(words[0])):
        return None
    options: list[str] = []
    files: list[str] = []
    rest = iter(words[1:])
    for word in rest:
        if not word.startswith("-"):
            files.append(word)
            continue
        option, has_value, value = word.partition("=")
        given = [option, value] if has_value else [option]
        if _TAKES_VALUE.get(option) and not has_value:
            given.append(next(rest, ""))
        if option not in _OF_OUTPUT:
            options += given
    if not files:
        return None
    source = _joined(folder, files[0])
    if source.startswith(("/", "../")) or re.search(r"[$*`]", source):
        return None
    return Build(
        source=source, options=tuple(options), script=script, folder=folder, wrapper=wrapper
    )


def _joined(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))
