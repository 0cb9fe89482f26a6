"""Results as the tables of docs/performance.md."""

import os
import platform
import subprocess
import textwrap
from collections.abc import Sequence
from pathlib import Path

import msgspec

from .harness import Row

MARK = "<!-- Written by `python -m contrib.bench --write` from here on. -->"


class Results(msgspec.Struct, frozen=True):
    title: str
    method: str
    rows: list[Row]


def table(rows: Sequence[Row]) -> str:
    lines = ["| Work | Ours | Compared with | Ratio | Target | Floor |", "|---" * 6 + "|"]
    for row in rows:
        other = "" if row.other is None else f"{_figure(row.other, row.unit)} ({row.against})"
        ratio = _ratio(row.other / row.ours, row.unit) if row.other and row.ours else ""
        floor = "" if row.floor is None else _figure(row.floor, row.unit)
        cells = (row.work, _figure(row.ours, row.unit), other, ratio, _target(row), floor)
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def write_section(page: Path, area: Results, titles: Sequence[str]) -> None:
    """Rewrite one area's section. The others are kept, in the order of `titles`."""
    node = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout.strip()
    machine = (
        f"Measured on {platform.system()} {platform.machine()} with {os.cpu_count()} cores, "
        f"Python {platform.python_version()} and Node {node.removeprefix('v')}."
    )
    opening, _, written = page.read_text("utf-8").partition(MARK)
    bodies = dict(section.strip().split("\n\n", 1) for section in written.split("\n## ")[1:])
    bodies[area.title] = f"{textwrap.dedent(area.method).strip()}\n\n{table(area.rows)}"
    sections = [f"## {title}\n\n{bodies[title]}" for title in titles if title in bodies]
    page.write_text("\n\n".join([opening + MARK, machine, *sections]) + "\n", "utf-8")


def _figure(value: float, unit: str) -> str:
    if unit == "ms" and value >= 1000:
        value, unit = value / 1000, "s"
    return f"{_number(value)} {unit}".strip()


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _ratio(ratio: float, unit: str) -> str:
    better, worse = ("faster", "slower") if unit in ("ms", "s") else ("less", "more")
    return f"{_number(ratio)}× {better}" if ratio >= 1 else f"{_number(1 / ratio)}× {worse}"


def _target(row: Row) -> str:
    if row.bound is not None:
        wanted = f"at most {_figure(row.bound, row.unit)}"
    elif row.target == 1:
        wanted = "no worse"
    elif row.target is not None:
        wanted = ("at most " if row.target < 1 else "") + _ratio(row.target, row.unit)
    else:
        return ""
    return wanted + {True: ": met", False: ": **missed**", None: ": not measured"}[row.met]
