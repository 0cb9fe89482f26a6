"""What knowing every file of a workspace adds to a warm call, beside a release that did not."""

import functools
from collections.abc import Iterator
from pathlib import Path

from groundwire.daemon.cli.client import Client, Json

from . import release
from .harness import Bench, Row, race
from .projects import copy_with_compiler

TITLE = "Accounting for every file"
METHOD = """
    Warm `tcg_*` calls on unchanged files, as JSON, to this version and to 0.1.0 in turn. Each row
    is the call that compares worst. In hono the project is its library, on TypeScript 7.1. In the
    package of trpc, 0.1.0 looks at that package alone, while this version checks the listing of
    the whole workspace before each call.
"""
OPTIONS = {
    "hono": "A checkout of honojs/hono, with its packages installed.",
    "trpc": "A checkout of trpc/trpc, with its packages installed.",
    "released": release.OPTIONS["released"],
}

# The root in each checkout, a file, and a function that it declares.
_ASKED = {
    "hono": (".", "src/utils/url.ts", "splitPath"),
    "trpc": ("packages/client", "src/links/httpLink.ts", "httpLink"),
}


def measure(bench: Bench) -> Iterator[Row]:
    for name, (folder, file, symbol) in _ASKED.items():
        if not (checkout := bench.options[name]) or not bench.options["released"]:
            continue
        root = _library(Path(checkout), bench) if name == "hono" else Path(checkout).resolve()
        root /= folder
        calls: dict[str, Json] = {
            "tcg_diagnostics": {},
            "tcg_validate": {"file": file},
            "tcg_type": {"file": file, "symbol": symbol},
            "tcg_complete": {"file": file, "symbol": symbol},
        }
        with bench.ours(root) as ours, bench.released(root) as released:
            times = {tool: _beside(ours, released, tool, asked) for tool, asked in calls.items()}
        tool, (mine, theirs) = max(times.items(), key=lambda row: row[1][0] / row[1][1])
        yield Row(
            work=f"a warm call in {Path(name, folder)}: `{tool}`",
            ours=mine,
            other=theirs,
            against="0.1.0",
            target=1 / 1.5,
        )


def _library(hono: Path, bench: Bench) -> Path:
    """Its tests take minutes to check, and a warm call costs no more for that."""
    root = copy_with_compiler(hono, bench.scratch / "hono", "7")
    (root / "tsconfig.json").write_text('{"extends": "./tsconfig.build.json"}')
    return root


def _beside(ours: Client, released: Client, tool: str, arguments: Json) -> list[float]:
    calls = (functools.partial(client.ask, tool, arguments) for client in (ours, released))
    return race(*calls, rounds=200, warm=40)
