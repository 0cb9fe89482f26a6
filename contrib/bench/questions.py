"""What everyday questions cost an agent in bytes and calls: as text, as JSON, and in the shell."""

import contextlib
import importlib
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import click
import msgspec
from groundwire.daemon.cli.client import Client, Json

from . import compat, navigation
from .harness import Bench, Row
from .taujs_replay import Replay

TITLE = "What an answer costs"
METHOD = """
    `contrib/bench/questions.toml` holds model-written questions over all the toolsets, each with
    the calls that answer it, the shortest honest shell route, and the facts that both must give.
    Bytes are those of the calls or commands and of everything that they return, every page
    included. A shell route is written with full knowledge of the files' formats, and never has to
    be tried twice. The tool list is not counted, since a host sends it whichever route is taken.

    Two instances of one model that had not seen the code also answered the 55 questions, once, in
    their own way. With groundwire alone it made 72 calls and read and wrote 52 KB. With the shell
    alone it ran 57 commands for 73 KB, and ran no compiler for the three questions about a patch.
"""
OPTIONS = {
    "upstream": "A local git base with ecma262, ecma402 and proposals, as a file:// URL.",
    "test262": "A git checkout of tc39/test262. It is cloned, and not changed.",
    "compat-data": compat.OPTIONS["compat-data"],
    "ecmarkup": "A clone of tc39/ecmarkup, with its packages installed. It is copied.",
    "hono": navigation.OPTIONS["hono"],
    "taujs-capture": "A recorded node_modules/.taujs folder, in the root layout",
}

_CURSOR = re.compile(r'^\[more: .*"(.*)"\]$|"next_cursor":"(.*?)"', re.MULTILINE)
_MARKS = re.compile(r"[_*~|`]|\[-|-\]|\{\+|\+\}")
_GIT = "git -c user.name=bench -c user.email=bench@example.invalid"


class Question(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    ask: str
    calls: list[Json]
    shell: list[str]
    facts: list[str]
    setup: str = ""

    @property
    def tool_calls(self) -> list[tuple[str, Json]]:
        return [
            (call["tool"], {k: v for k, v in call.items() if k != "tool"}) for call in self.calls
        ]


class Cost(msgspec.Struct, frozen=True):
    calls: int
    size: int
    output: str


class Costs(msgspec.Struct, frozen=True):
    text: Cost
    json: Cost
    shell: Cost


def load() -> dict[str, list[Question]]:
    source = Path(__file__).with_name("questions.toml").read_bytes()
    return msgspec.toml.decode(source, type=dict[str, list[Question]])


def measure(bench: Bench) -> Iterator[Row]:
    if not all(bench.options[flag] for flag in OPTIONS):
        return
    asked: dict[str, list[Costs]] = {}
    for toolset, questions in load().items():
        folder = FOLDERS[toolset](bench)
        with bench.ours(folder, "--format=text") as text, bench.ours(folder) as json:
            asked[toolset] = [_costs(bench, folder, each, text, json) for each in questions]
    every = [costs for group in asked.values() for costs in group]
    name = f"All {len(every)} questions"
    yield _row(f"{name}: text against JSON", every, "json", "size", 1 / 0.45)
    yield _row(f"{name}: text against the shell", every, "shell", "size", 1 / 0.7)
    yield _row(f"{name}: calls against commands", every, "shell", "calls", 1)
    for toolset, group in asked.items():
        yield _row(f"The {len(group)} about `{toolset}`", group, "shell", "size", None)
    dearer = sum(costs.text.size > costs.shell.size for costs in every)
    yield Row(work="Questions on which the shell's route is the shorter", ours=dearer, unit="")
    with bench.ours(bench.scratch / "ecmarkup", "--format=text") as host:
        listed = len(msgspec.json.encode(host.request("tools/list")))
    yield Row(work="The tool list in a TypeScript project", ours=listed, unit="B", bound=20_000)


def _row(work: str, group: list[Costs], other: str, what: str, target: float | None) -> Row:
    def total(route: str) -> int:
        return sum(getattr(getattr(costs, route), what) for costs in group)

    return Row(
        work=work,
        ours=total("text"),
        other=total(other),
        against="JSON" if other == "json" else "the shell",
        unit="B" if what == "size" else "calls",
        target=target,
    )


def _costs(bench: Bench, folder: Path, question: Question, text: Client, json: Client) -> Costs:
    with _set_up(bench, folder, question.setup):
        outputs = [_run(bench, folder, command) for command in question.shell]
        size = len("".join([*question.shell, *outputs]).encode())
        shell = Cost(len(outputs), size, "\n".join(outputs))
        costs = Costs(_calls(text, question), _calls(json, question), shell)
    sizes = f"{costs.text.size:6} {costs.json.size:6} {costs.shell.size:6}"
    click.echo(f"{sizes}  {question.ask}", err=True)
    for route in (costs.text, costs.shell):
        plain = " ".join(_MARKS.sub("", route.output.replace("&lt;", "<")).split())
        if missing := [fact for fact in question.facts if not re.search(fact, plain, re.I)]:
            raise RuntimeError(f"{question.ask}\nlacks {missing} in:\n{route.output}")
    return costs


def _calls(client: Client, question: Question) -> Cost:
    sent: list[bytes] = []
    outputs: list[str] = []
    for tool, arguments in question.tool_calls:
        while True:
            sent.append(tool.encode() + msgspec.json.encode(arguments))
            outputs.append(client.read(tool, arguments)[0])
            # Only a page that was cut for its size is followed. A search's first hits are enough.
            found = _CURSOR.search(outputs[-1])
            if not found or (cursor := found[1] or found[2]).split(".")[1] == "0":
                break
            arguments = {**arguments, "cursor": cursor}
    output = "\n".join(outputs)
    return Cost(len(sent), len(b"".join(sent)) + len(output.encode()), output)


@contextlib.contextmanager
def _set_up(bench: Bench, folder: Path, setup: str) -> Iterator[None]:
    if setup:
        _run(bench, folder, setup)
    yield
    if setup:
        _run(bench, folder, "git checkout -q .")


def _run(bench: Bench, folder: Path, command: str) -> str:
    env = {**bench.env, "VENDOR": str(bench.scratch / "home/vendor")}
    done = subprocess.run(["bash", "-c", command], cwd=folder, env=env, capture_output=True)
    return (done.stdout + done.stderr).decode()


def _vendor(bench: Bench) -> Path:
    vendor = bench.scratch / "home/vendor"
    bench.online(bench.options["upstream"] or "")
    editions = [f"--edition=es{year}" for year in (2018, 2019, 2020, 2024, 2025)]
    bench.run("fetch", "262", *editions, "--edition=main", "--history")
    bench.run("fetch", "402", "proposals")
    compat.share(bench, "test262", "test262")
    compat.share(bench, "compat-data", "browser-compat-data")
    return vendor


def _clone(bench: Bench, name: str) -> Path:
    source, project = Path(bench.options[name] or "").resolve(), bench.scratch / name
    subprocess.run(["git", "clone", "-q", source, project], check=True)
    (project / "node_modules").symlink_to(source / "node_modules")
    return project


def _app(bench: Bench) -> Path:
    return Replay(Path(bench.options["taujs-capture"] or ""), bench.scratch / "app").project


def _cells(bench: Bench) -> Path:
    example = Path(next(iter(importlib.import_module("groundwire.example").__path__)))
    project = shutil.copytree(example / "cells", bench.scratch / "cells")
    (project / "node_modules").symlink_to(bench.scratch / "ecmarkup/node_modules")
    bench.run("ts", "adopt", "--root", str(project))
    _run(bench, project, f"git init -q && git add -A && {_GIT} commit -qm Adopt")
    return project


FOLDERS: dict[str, Callable[[Bench], Path]] = {
    "specs": _vendor,
    "typescript": lambda bench: _clone(bench, "ecmarkup"),
    "hono": lambda bench: _clone(bench, "hono"),
    "taujs": _app,
    "discipline": _cells,
}
