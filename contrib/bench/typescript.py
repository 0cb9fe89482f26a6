"""The oracle beside typescript-ai-native's, and beside `tsc`, on tc39/ecmarkup."""

import contextlib
import itertools
import json
import os
import shlex
import subprocess
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import psutil
from groundwire.daemon.cli.client import Client

from .harness import Bench, Row, empty_call, megabytes, race
from .projects import copy_project, tsc_errors

TITLE = "TypeScript"
METHOD = (
    "On `src/Spec.ts` of tc39/ecmarkup. The original is typescript-ai-native's `oracle.ts` on "
    "TypeScript 5.9, asked over its own line protocol; groundwire is asked through its relay, and "
    "runs the same Node. Each `content` and each save differs from all before it. Memory is read "
    "after the same calls, and after ours has also checked the whole project. On TypeScript 7, "
    "`moduleResolution` and `types` are set so that the compiler accepts the project."
)
OPTIONS = {
    "ecmarkup": "A checkout of tc39/ecmarkup, after `npm ci`.",
    "tcg-oracle": "The command that runs the original oracle: `node …/ts-oracle/oracle.ts`.",
}

FILE = "src/Spec.ts"
ECMARKUP_OPTIONS: dict[str, dict[str, object]] = {
    "5": {},
    "7": {"moduleResolution": "bundler", "types": ["node"]},
}
# The first statement of a method whose return type is inferred, and a member of `this` to complete.
_BODY = "public async build() {"
_MEMBER = "this.log("


class Original:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process

    def ask(self, op: str, params: dict[str, Any]) -> Any:
        assert self.process.stdin and self.process.stdout  # noqa: PT018
        request = {"proto": 1, "id": 1, "op": op, "params": params}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())["result"]


def measure(bench: Bench) -> Iterator[Row]:
    checkout, command = bench.options["ecmarkup"], bench.options["tcg-oracle"]
    if not checkout or not command:
        return
    node = Path(shlex.split(command)[0])
    if node.is_absolute():
        bench.env["PATH"] = f"{node.parent}{os.pathsep}{bench.env['PATH']}"
    roots = {
        major: copy_project(Path(checkout), bench.scratch / f"on-{major}", major, options)
        for major, options in ECMARKUP_OPTIONS.items()
    }
    text = (roots["5"] / FILE).read_text("utf-8")
    edits = edits_of(text)
    with (
        bench.ours(roots["5"]) as five,
        bench.ours(roots["7"]) as seven,
        _original(command, roots["5"]) as original,
    ):
        clients = {"5.9": five, "7": seven}

        def compare(
            op: str,
            params: Callable[[], dict[str, Any]],
            rounds: int,
            *others: Callable[[], object],
        ) -> list[float]:
            """The original's median, ours on each compiler, then those of `others`."""
            ours = [lambda c=c: _answer(c, f"tcg_{op}", params()) for c in clients.values()]
            return race(lambda: original.ask(op, params()), *ours, *others, rounds=rounds, warm=3)

        # Until the whole project has been checked once, that check would run beside every row.
        for client in clients.values():
            client.ask("tcg_diagnostics")

        other, ours, _, floor = compare("validate", lambda: {"file": FILE}, 100, empty_call(five))
        yield Row(work="validate, unchanged", ours=ours, other=other, target=8, floor=floor)

        other, ours, native = compare(
            "validate", lambda: {"file": FILE, "content": next(edits)}, 25
        )
        yield Row(work="validate with `content`, on 5.9", ours=ours, other=other, target=1)
        yield Row(work="validate with `content`, on 7", ours=native, other=other, target=5)

        place = {"file": FILE, "position": _position(text, text.index(_MEMBER) + len("this."))}
        other, ours, native = compare("complete", lambda: place, 40)
        yield Row(work="complete with types, on 5.9", ours=ours, other=other, target=3, floor=floor)
        yield Row(work="complete with types, on 7", ours=native, other=other, target=3, floor=floor)

        other = megabytes([psutil.Process(original.process.pid)])
        for version, root in zip(clients, roots.values(), strict=True):
            ours = megabytes(c for c in bench.daemon().children() if str(root) in c.cmdline())
            work = f"the child's memory, on {version}"
            yield Row(work=work, ours=ours, other=other, unit="MB", target=1 / 0.6)

        for (version, client), root in zip(clients.items(), roots.values(), strict=True):
            yield after_a_save(client, root, version, edits)


def after_a_save(
    client: Client, root: Path, version: str, edits: Iterator[str], target: float = 5
) -> Row:
    def save_and_check() -> None:
        (root / FILE).write_text(next(edits), "utf-8")
        (project,) = client.ask("tcg_diagnostics")["projects"]
        if not project["rechecked"] or "stopped_at" in project:
            raise RuntimeError(f"no types were checked: {project}")

    ours, other = race(save_and_check, lambda: tsc_errors(root), rounds=3, warm=1)
    work = f"`tcg_diagnostics` after a save inside a body, on {version}"
    return Row(work=work, ours=ours, other=other, against="`tsc --noEmit`", target=target)


def _answer(client: Client, tool: str, arguments: dict[str, Any]) -> None:
    """A red answer is an answer, but a refusal would be quick for the wrong reason."""
    answer, _ = client.call(tool, arguments)
    if "diagnostics" not in answer and not answer.get("entries"):
        raise RuntimeError(f"{tool}: {answer}")


def edits_of(text: str) -> Iterator[str]:
    before, after = text.split(_BODY)
    return (f"{before}{_BODY} void {number};{after}" for number in itertools.count())


def _position(text: str, offset: int) -> dict[str, int]:
    lines = text[:offset].split("\n")
    return {"line": len(lines), "character": len(lines[-1])}


@contextlib.contextmanager
def _original(command: str, root: Path) -> Generator[Original]:
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        shlex.split(command), stdin=pipe, stdout=pipe, stderr=nowhere, cwd=root, encoding="utf-8"
    ) as process:
        try:
            original = Original(process)
            original.ask("init", {"root": str(root)})
            yield original
        finally:
            process.kill()
