"""`python -m contrib.bench`: run the areas, print their tables, and write the manual's page."""

import importlib
import tempfile
from pathlib import Path
from types import ModuleType

import click

from .harness import Bench, stopping
from .page import Results, table, write_section

PAGE = Path(__file__).parents[2] / "docs/performance.md"
NAMES = (
    "questions",
    "specs",
    "proposals",
    "test262",
    "notes",
    "conformance",
    "taujs",
    "secrets",
    "typescript",
    "accounting",
    "native",
    "navigation",
    "components",
    "compat",
    "discipline",
    "hook",
    "daemon",
    "release",
)
AREAS: dict[str, ModuleType] = {
    name: importlib.import_module(f".{name}", __package__) for name in NAMES
}
FLAGS = {flag: about for area in AREAS.values() for flag, about in area.OPTIONS.items()}


@click.command(params=[click.Option([f"--{flag}"], help=about) for flag, about in FLAGS.items()])
@click.option("--only", multiple=True, type=click.Choice(list(AREAS)), help="Run these areas.")
@click.option("--write", is_flag=True, help="Rewrite their sections of docs/performance.md.")
def main(only: tuple[str, ...], write: bool, **given: str | None) -> None:
    options = {flag: given[flag.replace("-", "_")] for flag in FLAGS}
    for name in only or AREAS:
        area = AREAS[name]
        with (
            tempfile.TemporaryDirectory(prefix="groundwire-bench-") as scratch,
            stopping(Bench(Path(scratch).resolve(), options)) as bench,
        ):
            results = Results(area.TITLE, area.METHOD, list(area.measure(bench)))
        click.echo(f"{results.title}\n\n{table(results.rows)}\n")
        if write and results.rows:
            write_section(PAGE, results, [each.TITLE for each in AREAS.values()])


main()
