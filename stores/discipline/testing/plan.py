"""What to run: the project's own command, or one call of each runner for some test files."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...base.refusal import Refusal
from ...base.scripts import Command, Script, shell_text
from .runners import NODE, RUNNERS, VITEST, Runner, RunnerCall, as_glob, call_in, default_call
from .suite import Suite

NodeVersion = tuple[int, ...]

TYPESCRIPT_FILE = re.compile(r"\.[cm]?ts\Z")
NEWER_NODE = "Install Node 22.18 or later, and put it first on the host's PATH."

_OLDEST_FOR_TYPESCRIPT = (22, 6)
_FIRST_WITH_GLOBS = (21,)


class Plan(Struct, frozen=True):
    #: As a script has them, but with each call of a runner recognised.
    parts: Sequence[RunnerCall | Command | str]
    #: The script's commands that a run of some files leaves out.
    left_out: Sequence[Command] = ()

    @property
    def calls(self) -> list[RunnerCall]:
        return [part for part in self.parts if isinstance(part, RunnerCall)]

    def __str__(self) -> str:
        return shell_text(map(str, self.parts))


def strips_types(node: NodeVersion) -> bool:
    return node >= (23, 6) or (22, 18) <= node < (23, 0)


def as_argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def plan_script(script: Script) -> Plan:
    return Plan([call_in(part) or part if isinstance(part, Command) else part for part in script])


def plan_files(suite: Suite, root: Path, node: NodeVersion, *, whole: bool) -> Plan:
    """Each file with its own runner, called as the project's command calls it.

    `whole` lets the configuration of Vitest or Jest say where their tests are.
    """
    scripted = plan_script(suite.script).parts
    commands = [part for part in scripted if isinstance(part, Command)]
    # After a `cd`, the script's options may name files that are not there for the root.
    is_at_root = all(command.words[0] != "cd" for command in commands)
    exports = [each for each in commands if each.words[0] == "export" and is_at_root]
    calls: list[RunnerCall] = []
    for runner in RUNNERS.values():
        files = [file.path for file in suite.files if suite.runner_of(file) is runner]
        own = [call for call in suite.calls if call.runner is runner and is_at_root]
        if runner is NODE:
            calls += _node_calls(own[:1], files, node)
        elif whole and (files or (runner is suite.usual_runner and not suite.files)):
            calls.append(_whole_call(runner, suite, files, root))
        elif files:
            paths = [as_argument(os.path.join(root, file).removeprefix("./")) for file in files]
            calls += (call.of_files(paths) for call in own or [default_call(runner)])
    parts = [part for each in (*exports, *calls) for part in (";", each)][1:]
    left_out = [each for each in commands if each.words[0] not in ("cd", "export")]
    return Plan(parts, left_out if suite.calls else ())


def _node_calls(own: list[RunnerCall], files: list[str], node: NodeVersion) -> list[RunnerCall]:
    call = own[0] if own else default_call(NODE)
    is_plain = not call.has_loader
    if is_plain:
        files = [file for file in files if not file.endswith("x")]
    if is_plain and any(map(TYPESCRIPT_FILE.search, files)) and not strips_types(node):
        if node < _OLDEST_FOR_TYPESCRIPT:
            version = ".".join(map(str, node))
            message = f"Node {version} cannot run TypeScript tests, which need 22.6. {NEWER_NODE}"
            raise Refusal("node_too_old", message)
        call = replace(call, arguments=("--experimental-strip-types", *call.arguments))
    paths = [f"./{as_glob(file) if node >= _FIRST_WITH_GLOBS else file}" for file in files]
    return [call.of_files(paths)] if files else []


def _whole_call(runner: Runner, suite: Suite, files: list[str], root: Path) -> RunnerCall:
    call = default_call(runner)
    others = [file.path for file in suite.files if suite.runner_of(file) is not runner]
    others += (path for paths in suite.excluded.values() for path in paths)
    if runner is VITEST:
        flags = (shlex.quote(f"--exclude={as_glob(path)}") for path in others)
        return replace(call, arguments=(*call.arguments, *flags))
    # Jest's flag for leaving files out would replace those that its configuration leaves out.
    return call.of_files([str(root / file) for file in files]) if others and files else call
