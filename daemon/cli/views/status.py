"""A daemon's report, for a person."""

import os
from collections.abc import Sequence

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ...server.status import Report
from .marks import duration, local_time, origin, plain, state, terminal

_DAY_AND_TIME = "%d %b %H:%M"


def print_status(report: Report) -> None:
    console = terminal()
    since = local_time(report.started_at, _DAY_AND_TIME)
    children = sum(report.children.values())
    memory = _megabytes(report.memory_bytes)
    memory += f" and {_megabytes(children)} in child processes" if children else ""
    console.print(
        Text.assemble(
            ("groundwire ", "bold"),
            f"{report.build}, process {report.pid}, running since {since}\n",
            (f"{memory}, {report.watches} directories watched", "dim"),
        )
    )
    compilers = {row.pid: row for row in report.sources if row.pid}
    sections = {
        "Sources": [
            (
                plain(row.stamp.subject, "bold"),
                state(row.stamp),
                Text.assemble(
                    plain(", ".join(filter(None, [row.detail, _reload(row.reload_ms)]))),
                    plain(f"\n{origin(row.stamp)}, ", "dim"),
                    _place(row.place),
                ),
            )
            for row in report.sources
        ],
        "Hosts": [
            (
                plain(host.client or "unnamed", "bold"),
                plain(f"since {local_time(host.since, _DAY_AND_TIME)}"),
                plain(f"{host.calls:,} call{'' if host.calls == 1 else 's'}"),
                _place(host.root or "no project"),
            )
            for host in report.hosts
        ],
        "Compilers": [
            (
                plain(f"TypeScript {row.stamp.revision or ''}", "bold"),
                plain(f"process {pid}"),
                plain(_megabytes(report.children.get(pid, 0))),
                _place(row.place),
            )
            for pid, row in compilers.items()
        ],
        "Problems": [(Text("!", "yellow"), plain(problem)) for problem in _problems(report)],
    }
    for title, rows in sections.items():
        console.print(Text.assemble("\n", (title, "bold"), ("" if rows else ": none", "dim")))
        if rows:
            console.print(Padding(_grid(rows), (0, 0, 0, 2), expand=False))


def _problems(report: Report) -> list[str]:
    found = [
        f"{row.stamp.subject}: {problem}"
        for row in report.sources
        for problem in (row.problem or row.stamp.reason, row.stamp.held)
        if problem
    ]
    return [*found, *report.problems]


def _grid(rows: Sequence[Sequence[Text]]) -> Table:
    grid = Table.grid(padding=(0, 2))
    for at in range(len(rows[0])):
        grid.add_column(overflow="fold", no_wrap=at < min(2, len(rows[0]) - 1))
    for row in rows:
        grid.add_row(*row)
    return grid


def _reload(milliseconds: float | None) -> str:
    return "" if milliseconds is None else f"loaded in {duration(milliseconds)}"


def _place(path: str) -> Text:
    home = os.path.expanduser("~")
    return plain("~" + path.removeprefix(home) if path.startswith(home + "/") else path, "dim")


def _megabytes(count: int) -> str:
    return f"{count / 1e6:,.0f} MB"
