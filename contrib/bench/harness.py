"""What every area measures with."""

import contextlib
import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Iterable, Mapping
from pathlib import Path

import msgspec
import psutil
from groundwire.daemon.cli.client import Client, Json, attached

GROUNDWIRE = str(Path(sys.executable).with_name("groundwire"))
# Without bytecode, every start would compile our source.
_NOT_INHERITED = ("GROUNDWIRE_", "CLAUDE_", "PYTHONDONTWRITEBYTECODE")


class Row(msgspec.Struct, frozen=True, kw_only=True):
    """One figure of ours, beside the figure that it is compared with. Lower is better."""

    work: str
    ours: float
    other: float | None = None
    against: str = "original"
    """What `other` measures."""
    unit: str = "ms"
    target: float | None = None
    """The least that `other / ours` should be: 2 is twice as fast, 1 / 1.5 at most 1.5× slower."""
    bound: float | None = None
    """For a figure that stands alone, the most that it should be."""
    floor: float | None = None
    """What the same work costs with nothing of ours in it."""

    @property
    def met(self) -> bool | None:
        if self.bound is not None:
            return self.ours <= self.bound
        if self.target is None or self.other is None:
            return None
        return self.other >= self.target * self.ours


class _Peer(Client):
    def call(self, tool: str, arguments: Mapping[str, object] | None = None) -> tuple[Json, bool]:
        """Some servers give their JSON only as text."""
        result = self._call(tool, arguments)
        answer = result.get("structuredContent") or msgspec.json.decode(
            result["content"][0]["text"]
        )
        return answer, result.get("isError", False)


class Bench:
    """One area's scratch folder, with a home of its own. It is offline until given an upstream."""

    def __init__(self, scratch: Path, options: Mapping[str, str | None]) -> None:
        self.scratch = scratch
        self.options = options
        """By flag name. An area skips the rows whose options were not given."""
        self.env = {
            **{k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)},
            "GROUNDWIRE_HOME": str(scratch / "home"),
            "GROUNDWIRE_OFFLINE": "1",
        }

    def online(self, upstream: str) -> None:
        """Allow fetching from a local upstream."""
        self.env["GROUNDWIRE_UPSTREAM"] = upstream
        self.env.pop("GROUNDWIRE_OFFLINE", None)

    def ours(
        self, root: Path | None = None, *flags: str
    ) -> contextlib.AbstractContextManager[Client]:
        argv = [GROUNDWIRE, "mcp", "--root", str(root or self.scratch), *flags]
        return attached(argv, env=self.env, cwd=str(self.scratch))

    @contextlib.contextmanager
    def released(self, root: Path | None = None) -> Generator[Client]:
        """The `--released` command, on the same checkouts. Its caches have other formats."""
        command = self.options["released"] or ""
        env = {
            "GROUNDWIRE_HOME": str(self.scratch / "released-home"),
            "GROUNDWIRE_VENDOR": str(self.scratch / "home/vendor"),
        }
        try:
            argv = [command, "mcp", "--root", str(root or self.scratch)]
            with self.peer(shlex.join(argv), env=env) as client:
                yield client
        finally:
            subprocess.run([command, "stop"], env=self.env | env, capture_output=True, check=True)

    def peer(
        self, command: str, cwd: Path | None = None, env: Mapping[str, str] | None = None
    ) -> contextlib.AbstractContextManager[Client]:
        """Any stdio MCP server. Use `Client.request` where its answers are not JSON."""
        env = {**self.env, **(env or {})}
        return attached(shlex.split(command), env=env, cwd=str(cwd or self.scratch), kind=_Peer)

    def run(self, *arguments: str) -> str:
        """One of our commands, such as `fetch` or `stop`."""
        argv = [GROUNDWIRE, *arguments]
        done = subprocess.run(argv, env=self.env, cwd=self.scratch, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"groundwire {' '.join(arguments)}: {done.stdout}{done.stderr}")
        return done.stdout

    def daemon(self) -> psutil.Process:
        return psutil.Process(msgspec.json.decode(self.run("status", "--json"))["pid"])


def timed(action: Callable[[], object]) -> float:
    """Milliseconds."""
    began = time.perf_counter()
    action()
    return (time.perf_counter() - began) * 1000


def race(*actions: Callable[[], object], rounds: int = 300, warm: int = 20) -> list[float]:
    """Each action's median, in milliseconds. They take turns, so noise falls on all alike.

    A turn is several calls. A process that sat idle answers its first call slowly, so with turns
    of one call each figure would depend on how long the action before it took.
    """
    turn = max(1, min(20, rounds // 10))
    times: list[list[float]] = [[] for _ in actions]
    while len(times[0]) < warm + rounds:
        for action, column in zip(actions, times, strict=True):
            column += (timed(action) for _ in range(turn))
    return [statistics.median(column[warm:]) for column in times]


def empty_call(client: Client) -> Callable[[], object]:
    """The floor of every tool call: a trip through the relay and the SDK that does no work."""
    return lambda: client.call("changes", {"wait_ms": -1})


def megabytes(processes: Iterable[psutil.Process]) -> float:
    """Resident memory of some processes and all their descendants."""
    family = {member for process in processes for member in (process, *process.children(True))}
    return sum(member.memory_info().rss for member in family) / 1e6


@contextlib.contextmanager
def stopping(bench: Bench) -> Generator[Bench]:
    try:
        yield bench
    finally:
        bench.run("stop")
