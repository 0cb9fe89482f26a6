"""`python -m contrib.bench.soak`: edits, traffic and calls for a long time, on one daemon.

It exits with 1 unless memory, threads, descriptors and watches stay flat. The first third of the
run fills the caches, and the median of the last third is then compared with that of the second.
"""

import contextlib
import itertools
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import click
import psutil
from groundwire.daemon.cli.client import Client

from .daemon import ASKED, OPTIONS, STEP, generate_project
from .harness import Bench, Row, megabytes, stopping
from .page import table
from .taujs import OPTIONS as TAUJS_OPTIONS
from .taujs_replay import Replay

_ROUND_SECONDS = 0.5
_REQUESTS_A_ROUND = 10
_ROUNDS_A_WORKTREE = 40
_MOST_GROWTH = 1.1


def _inotify_watches(daemon: psutil.Process) -> float:
    count = 0
    for path in Path(f"/proc/{daemon.pid}/fdinfo").glob("*"):
        with contextlib.suppress(FileNotFoundError):
            count += path.read_text().count("inotify wd:")
    return count


_GAUGES: Mapping[str, Callable[[psutil.Process], float]] = {
    "The daemon's memory, MB": lambda daemon: daemon.memory_info().rss / 1e6,
    "Its children's memory, MB": lambda daemon: megabytes(daemon.children()),
    "Threads": psutil.Process.num_threads,
    "Descriptors": psutil.Process.num_fds,
    "inotify watches": _inotify_watches,
}


class _Workday:
    """A spec and an app under edit, a host that stays, and hosts and worktrees that come and go."""

    def __init__(self, bench: Bench, capture: Path) -> None:
        self.calls = 0
        self._bench = bench
        self._capture = capture
        self._chance = random.Random(0)
        self.project = generate_project(bench.scratch / "project", 100)
        self._replay = Replay(capture, self.project)
        self._spec = bench.scratch / "home/vendor/ecma262-es2025/spec.html"
        self._module = self.project / "src/cells/c0/p1.ts"
        self._texts = {path: path.read_text("utf-8") for path in (self._spec, self._module)}

    def round(self, host: Client, number: int) -> None:
        mark = f"n{number}"
        self._save(self._spec, STEP, f"{STEP} Then {mark}.")
        self._save(self._module, "let sum =", f"const x: 0 = '{mark}'; let sum =")
        self._replay.serve(_REQUESTS_A_ROUND)
        request = self._replay.episodes[-1]["requestId"]
        self._expect(host, "clause_get", ASKED, mark)
        self._expect(host, "tcg_diagnostics", {}, mark)
        self._expect(host, "taujs_get_recent_episodes", {}, request)
        edition = {"edition": ASKED["edition"]}
        others: list[tuple[str, Mapping[str, object], str]] = [
            ("spec_search", {"query": mark, "search_steps": True, **edition}, ASKED["id"]),
            ("spec_crossrefs", ASKED, "incoming"),
            ("spec_diff", {"id": ASKED["id"], "from": "es2024", "to": "es2025"}, mark),
            ("taujs_doctor", {}, "freshness"),
            ("taujs_get_episode", {"requestId": request}, request),
            ("tcg_validate", {"file": "src/new.ts", "content": f"let a: 0 = '{mark}'"}, mark),
            ("tcg_references", {"file": "src/line.ts", "symbol": "Line"}, "references"),
            ("conform_check", {}, "baselined"),
            ("changes", {}, "clock"),
        ]
        with self._bench.ours(self.project) as visitor:
            for question in self._chance.sample(others, 2):
                self._expect(visitor, *question)

    def visit_a_worktree(self, number: int) -> None:
        root = generate_project(self._bench.scratch / f"worktree-{number}", 10)
        Replay(self._capture, root)
        with self._bench.ours(root) as host:
            for tool in ("tcg_diagnostics", "conform_check", "taujs_overview"):
                self._expect(host, tool, {}, "freshness")
        shutil.rmtree(root)

    def _save(self, path: Path, old: str, new: str) -> None:
        path.write_text(self._texts[path].replace(old, new, 1), "utf-8")

    def _expect(self, host: Client, tool: str, arguments: Mapping[str, object], sign: str) -> None:
        self.calls += 1
        answer, _ = host.call(tool, arguments)
        if sign not in str(answer):
            raise click.ClickException(f"{tool} does not show {sign}: {str(answer)[:600]}")


@click.command(help=__doc__)
@click.option("--upstream", required=True, help=OPTIONS["upstream"])
@click.option("--taujs-capture", required=True, type=Path, help=TAUJS_OPTIONS["taujs-capture"])
@click.option("--minutes", default=20.0, show_default=True)
def main(upstream: str, taujs_capture: Path, minutes: float) -> None:
    samples: list[tuple[float, list[float]]] = []
    with (
        tempfile.TemporaryDirectory(prefix="groundwire-soak-") as scratch,
        stopping(Bench(Path(scratch).resolve(), {})) as bench,
    ):
        bench.online(upstream)
        bench.run("fetch", "262", "--edition=es2024", "--edition=es2025")
        day = _Workday(bench, taujs_capture)
        with bench.ours(day.project) as host:
            daemon, began = bench.daemon(), time.monotonic()
            for number in itertools.count():
                due = time.monotonic() + _ROUND_SECONDS
                day.round(host, number)
                time.sleep(max(0, due - time.monotonic()))
                if (share := (time.monotonic() - began) / 60 / minutes) >= 1:
                    break
                with contextlib.suppress(psutil.NoSuchProcess):  # A child has just ended.
                    samples.append((share, [gauge(daemon) for gauge in _GAUGES.values()]))
                if number % _ROUNDS_A_WORKTREE == _ROUNDS_A_WORKTREE - 1:
                    figures = " ".join(f"{figure:6.0f}" for figure in samples[-1][1])
                    click.echo(f"{share:4.0%} {figures}", err=True)
                    day.visit_a_worktree(number)
            if not daemon.is_running():
                raise click.ClickException("The daemon died, and another took its place.")

    def third(which: int, gauge: int) -> float:
        return statistics.median(row[gauge] for share, row in samples if int(share * 3) == which)

    rows = [
        Row(
            work=name,
            ours=third(2, gauge),
            other=third(1, gauge),
            against="the second third",
            unit="",
            target=1 / _MOST_GROWTH,
        )
        for gauge, name in enumerate(_GAUGES)
    ]
    click.echo(f"{len(samples):,} rounds, {day.calls:,} calls\n\n{table(rows)}")
    sys.exit(not all(row.met for row in rows))


if __name__ == "__main__":
    main()
