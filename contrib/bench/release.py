"""Each tool's warm call beside the same call to the last release, so that none quietly slows."""

import functools
from collections.abc import Iterator

import click
from groundwire.daemon.cli.client import Client, Json

from . import questions
from .harness import Bench, Row, race

TITLE = "Beside the last release"
METHOD = """
    The calls of those questions that the release accepts, and one for each other tool that only
    reads, are made warm and as JSON to both versions in turn. Each has a daemon of its own.
"""
OPTIONS = {**questions.OPTIONS, "released": "The `groundwire` command of an earlier release"}

_OTHER_CALLS: dict[str, list[tuple[str, Json]]] = {
    "specs": [
        ("clause_list", {}),
        ("clause_outline", {}),
        ("spec_global_search", {"query": "compare two strings"}),
        ("spec_well_known_intrinsics", {}),
        ("spec_sdo_index", {}),
        ("spec_about", {}),
        ("spec_snapshots", {}),
        ("changes", {}),
    ],
    "typescript": [("tcg_scope", {"file": "src/Note.ts"})],
    "taujs": [
        ("taujs_overview", {}),
        ("taujs_get_route", {"path": "/order/:id"}),
        ("taujs_explain_route", {"path": "/order/:id"}),
        ("taujs_get_episode", {"requestId": "product-999"}),
        ("changes", {}),
    ],
    "discipline": [],
}


def measure(bench: Bench) -> Iterator[Row]:
    if not all(bench.options[flag] for flag in OPTIONS):
        return
    asked = questions.load()
    for toolset, others in _OTHER_CALLS.items():
        folder = questions.FOLDERS[toolset](bench)
        calls = [call for question in asked[toolset] for call in question.tool_calls] + others
        with bench.ours(folder) as ours, bench.released(folder) as released:
            rows = [row for call in calls if (row := _beside(ours, released, *call))]
        tool, mine, theirs = max(rows, key=lambda row: row[1] - row[2])
        yield Row(
            work=f"The most that any of {len(rows)} `{toolset}` calls is slower: `{tool}`, "
            f"{mine:.2g} ms against {theirs:.2g}",
            ours=mine - theirs,
            bound=2,
        )


def _beside(
    ours: Client, released: Client, tool: str, arguments: Json
) -> tuple[str, float, float] | None:
    if released.call(tool, arguments)[1]:
        return None
    calls = (functools.partial(client.call, tool, arguments) for client in (ours, released))
    mine, theirs = race(*calls, rounds=40, warm=4)
    click.echo(f"{mine:7.2f} {theirs:7.2f}  {tool} {arguments}", err=True)
    return tool, mine, theirs
