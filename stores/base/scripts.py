"""A package's script as its simple commands, with the scripts that it calls written out.

Words keep their quoting and all else keeps its text, so the shell still does the interpreting.
"""

import fnmatch
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile

from msgspec import Struct

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
      | (?P<word>(?:[<>]&|\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`|'[^']*'|"(?:[^"\\]|\\.)*"|\\.
                  |[^\s;&|()])+)
      | &&|\|\||;;|[;&|()\n]""",
    re.VERBOSE | re.DOTALL,
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_KEYWORDS = ("!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn")
_RUN_ALL = ("run-s", "run-p", "npm-run-all")
_QUIET = ("-s", "--silent", "--if-present")
_EACH_MEMBER = ("-r", "--recursive", "-ws", "--workspaces")
_MOST_EXPANSIONS = 2000


class Command(Struct, frozen=True):
    words: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join(self.words)


#: Commands, and the operators and keywords between them.
Script = Sequence[Command | str]


class ScriptedPackage(Struct, frozen=True):
    folder: str
    scripts: Mapping[str, str]
    members: Sequence["ScriptedPackage"] = ()


def parse_script(text: str) -> Script:
    parts: list[Command | str] = []
    words: list[str] = []
    for token in _TOKEN.finditer(text.replace("\r\n", "\n").replace("\\\n", "")):
        if token["word"] and (words or token[0] not in _KEYWORDS):
            words.append(token[0])
        elif not token["comment"]:
            parts += [Command(tuple(words)), token[0]] if words else [token[0]]
            words = []
    parts += [Command(tuple(words))] if words else []
    while parts and parts[-1] in (";", "\n"):
        parts.pop()
    return parts


def shell_text(script: Iterable[Command | str]) -> str:
    return " ".join(map(str, script))


def unquoted(word: str) -> str:
    return word.strip("'\"")


def is_assignment(word: str) -> bool:
    return _ASSIGNMENT.match(word) is not None


def expanded(text: str, package: ScriptedPackage) -> Script:
    return _Expansion().of(parse_script(text), package, ())


def lifecycle(name: str, package: ScriptedPackage) -> Script:
    """A script between its `pre` and `post` scripts, as npm runs it."""
    return _Expansion().lifecycle(name, (), package, ())


_Callers = tuple[tuple[str, str], ...]


class _Expansion:
    """A call that is not understood, or that would never end, stays as it is written."""

    def __init__(self) -> None:
        self._left = _MOST_EXPANSIONS

    def of(self, script: Script, package: ScriptedPackage, callers: _Callers) -> Script:
        parts: list[Command | str] = []
        for part in script:
            called = self._called(part, package, callers) if isinstance(part, Command) else None
            parts += called or [part]
        return parts

    def lifecycle(
        self, name: str, arguments: Sequence[str], package: ScriptedPackage, callers: _Callers
    ) -> Script:
        self._left -= 1
        if name not in package.scripts or (package.folder, name) in callers or self._left < 0:
            return []
        before, after = (package.scripts.get(f"{when}{name}", "") for when in ("pre", "post"))
        texts = (before, " ".join((package.scripts[name], *arguments)), after)
        callers = (*callers, (package.folder, name))
        return _in_turn(self.of(parse_script(text), package, callers) for text in texts)

    def _called(self, command: Command, package: ScriptedPackage, callers: _Callers) -> Script:
        prefix = list(takewhile(lambda w: is_assignment(w) or w == "cross-env", command.words))
        program, *rest = [*command.words[len(prefix) :]] or [""]
        if program in _RUN_ALL:
            called = self._all(rest, package, callers)
        elif program == "node" and rest[:1] == ["--run"]:
            called = self._one(rest[1:], package, callers)
        elif program in _PACKAGE_MANAGERS:
            called = self._one(rest, package, callers)
        else:
            return []
        settings = [word for word in prefix if is_assignment(word)]
        is_simple = len(called) == 1 and not settings
        if not called or is_simple:
            return called
        exports = [Command(("export", *settings)), ";"] if settings else []
        return ["(", *exports, *called, ")"]

    def _one(self, words: list[str], package: ScriptedPackage, callers: _Callers) -> Script:
        own = list(takewhile(lambda word: word != "--", words))
        passed = words[len(own) + 1 :]
        named = [word for word in own if word not in (*_QUIET, *_EACH_MEMBER, "run", "run-script")]
        if not named or any(word.startswith(("--workspace", "--filter", "-w")) for word in named):
            return []
        name, arguments = unquoted(named[0]), [*named[1:], *passed]
        if not any(word in _EACH_MEMBER for word in own):
            return self.lifecycle(name, arguments, package, callers)
        scripts = ((m, self.lifecycle(name, arguments, m, callers)) for m in package.members)
        return _in_turn(["(", *_entering(m), *script, ")"] for m, script in scripts if script)

    def _all(self, words: list[str], package: ScriptedPackage, callers: _Callers) -> Script:
        patterns = [unquoted(word) for word in words if not word.startswith("-")]
        matches = [[name for name in package.scripts if _matches(name, p)] for p in patterns]
        scripts = [self.lifecycle(n, (), package, callers) for names in matches for n in names]
        return _in_turn(scripts) if all(matches) and all(scripts) else []


def _matches(name: str, pattern: str) -> bool:
    """As in npm-run-all, where only `**` crosses a colon."""
    same_depth = "**" in pattern or name.count(":") == pattern.count(":")
    return same_depth and fnmatch.fnmatchcase(name, pattern)


def _entering(member: ScriptedPackage) -> Script:
    path = Command(("export", 'PATH="$PWD/node_modules/.bin:$PATH"'))
    return [Command(("cd", shlex.quote(member.folder))), "&&", path, "&&"]


def _in_turn(scripts: Iterable[Script]) -> Script:
    """Each in a shell of its own, until one fails."""
    several = [script for script in scripts if script]
    if len(several) == 1:
        return several[0]
    return [part for script in several for part in ("&&", "(", *script, ")")][1:]
