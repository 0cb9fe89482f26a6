"""The hook, from the start of its process to its end."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from groundwire.daemon.hook.client import STILL_CHECKING

from . import typescript
from .daemon import generate_project
from .harness import GROUNDWIRE, Bench, Row, race, timed
from .projects import copy_project

TITLE = "The hook"
METHOD = """
    `groundwire hook claude-code` after a shell command, with the daemon and the compiler warm,
    beside `python -c pass` in the same environment. Both projects are on TypeScript 5. The
    generated one has 1,000 files, and conform checks it too.
"""
OPTIONS = {"ecmarkup": typescript.OPTIONS["ecmarkup"]}


def measure(bench: Bench) -> Iterator[Row]:
    if checkout := bench.options["ecmarkup"]:
        root = copy_project(Path(checkout), bench.scratch / "ecmarkup", "5", {})
        yield from _rows(bench, "ecmarkup", root, root / typescript.FILE)
    root = generate_project(bench.scratch / "generated", 1000)
    yield from _rows(bench, "1,000 files", root, root / "src/cells/c0/p1.ts")


def _rows(bench: Bench, name: str, root: Path, file: Path) -> Iterator[Row]:
    def run(argv: list[str], event: str) -> bytes:
        message = {"hook_event_name": event, "session_id": name, "tool_name": "Bash"}
        given = json.dumps(message).encode()
        return subprocess.check_output(argv, input=given, cwd=root, env=bench.env)

    def hook(event: str = "PostToolUse") -> bytes:
        return run([GROUNDWIRE, "hook", "claude-code"], event)

    def expect(words: bytes) -> None:
        said = hook()
        is_late = STILL_CHECKING.encode() in said
        while is_late and (not said or STILL_CHECKING.encode() in said):
            time.sleep(0.1)
            said = hook()
        if words not in said or (said and not words):
            raise RuntimeError(f"the hook said {said!r}")

    with bench.ours(root) as host:
        host.ask("tcg_diagnostics")
        if (root / "conform.toml").exists():
            host.call("conform_check")
        hook("PreToolUse")
        ours, bare = race(
            lambda: expect(b""), lambda: run([sys.executable, "-c", "pass"], ""), rounds=60, warm=6
        )
        against = "a bare Python"
        yield Row(
            work=f"Nothing changed, {name}", ours=ours, other=bare, against=against, target=1 / 3
        )

        text, times = file.read_text("utf-8"), list[float]()
        for number in range(3):
            file.write_text(f'{text}\n{{ const wrong{number}: number = ""; }}\n', "utf-8")
            times.append(timed(lambda: expect(b"1 new type error")))
            file.write_text(text, "utf-8")
            expect(b"cleared")
        yield Row(
            work=f"Reporting a breaking edit, {name}", ours=statistics.median(times), bound=5000
        )
