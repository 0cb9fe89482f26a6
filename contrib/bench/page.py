"""Results as the tables and the chart of docs/performance.md."""

import html
import math
import os
import platform
import subprocess
import textwrap
from collections.abc import Sequence
from pathlib import Path

import msgspec

from .harness import Row

MARK = "<!-- Written by `python -m contrib.bench --write` from here on. -->"

_COLOURS = {"floor": "#9aa0a6", "compared with": "#d9822b", "groundwire": "#1a73e8"}
_LABELS, _PLOT, _LINE = 440, 490, 20
_DECADES = range(-1, 6)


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


def write_page(docs: Path, areas: Sequence[Results]) -> None:
    node = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout.strip()
    machine = (
        f"Measured on {platform.system()} {platform.machine()} with {os.cpu_count()} cores, "
        f"Python {platform.python_version()} and Node {node.removeprefix('v')}."
    )
    sections = [
        f"## {area.title}\n\n{textwrap.dedent(area.method).strip()}\n\n{table(area.rows)}"
        for area in areas
    ]
    picture = "![Each timing on a logarithmic scale](performance.svg)"
    page = docs / "performance.md"
    opening = page.read_text("utf-8").partition(MARK)[0]
    page.write_text("\n\n".join([opening + MARK, machine, picture, *sections]) + "\n", "utf-8")
    (docs / "performance.svg").write_text(_chart(areas), "utf-8")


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


def _chart(areas: Sequence[Results]) -> str:
    def x(milliseconds: float) -> float:
        share = (math.log10(max(milliseconds, 0.1)) - _DECADES[0]) / (len(_DECADES) - 1)
        return round(_LABELS + _PLOT * min(share, 1), 1)

    def text(left: float, y: float, words: str, style: str = "") -> str:
        return f'<text x="{left}" y="{y + 4}" {style}>{html.escape(words.replace("`", ""))}</text>'

    marks: list[str] = []
    for at, (name, colour) in enumerate(reversed(_COLOURS.items())):
        left = _LABELS + 140 * at
        marks += [f'<circle cx="{left}" cy="14" r="5" fill="{colour}"/>', text(left + 10, 14, name)]
    y = 36
    for area in areas:
        y += _LINE
        marks.append(text(8, y, area.title, 'font-weight="bold"'))
        for row in (row for row in area.rows if row.unit == "ms" and row.other):
            y += _LINE
            marks.append(text(16, y, textwrap.shorten(row.work, 68, placeholder="…")))
            ends = f"M{x(row.ours)} {y}H{x(row.other or row.ours)}"
            marks.append(f'<path d="{ends}" stroke="#c8ccd0" stroke-width="2"/>')
            for value, colour in zip(
                (row.floor, row.other, row.ours), _COLOURS.values(), strict=True
            ):
                if value:
                    marks.append(f'<circle cx="{x(value)}" cy="{y}" r="5" fill="{colour}"/>')
    grid = [
        f'<path d="M{x(10**d)} 46V{y + 12}" stroke="#eceef0"/>'
        + text(x(10**d), 36, _figure(10**d, "ms"), 'text-anchor="middle" fill="#666"')
        for d in _DECADES
    ]
    size = f'width="{_LABELS + _PLOT + 30}" height="{y + 20}"'
    font = 'font-family="sans-serif" font-size="12"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>',
            f'<rect {size} fill="white"/>',
            *grid,
            *marks,
            "</svg>\n",
        ]
    )
