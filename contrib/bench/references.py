"""`python -m contrib.bench.references`: `tcg_references` beside the compiler's language service.

At names drawn from a project, our answer must hold every place that the service finds, or say
`complete: false`. Those that say so are counted apart, and only a few may. Places in the
compiler's own `lib.*.d.ts` are not compared: which of those a file in no tsconfig sees is a choice
of the editor. Two more kinds of place are no uses by the project, and their misses are counted
apart: those inside installed packages, and the names that 7.1's service lists for a module, whose
first statement it searches for in the other projects.
"""

import json
import random
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import click
import msgspec
from groundwire.daemon.cli.client import Client

from .harness import Bench, stopping
from .language_servers import Spot, language_server
from .projects import COMPILERS, TOOLCHAIN, copy_with_compiler

_SUFFIXES = {".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"}
_LIBRARY = re.compile(r"/typescript[^/]*/lib/lib\.[\w.]+\.d\.ts$")
_BEFORE_SPECIFIER = re.compile(r"\b(from|import)\s*[\"']$")
_MOST_INCOMPLETE = 0.1

HOLDS = "complete, and holds all"
HOLDS_OWN = "complete, and holds all but places inside installed packages"
HOLDS_IMPORTS = "complete, and holds all of a module's imports, but not the names listed with them"
HOLDS_INCOMPLETE = "says incomplete, but holds all"
MISSES_INCOMPLETE = "says incomplete, and misses some"
MISSES = "WRONG: misses some, and does not say so"
NOTHING = "the service finds nothing"


class Expected(msgspec.Struct, frozen=True, array_like=True):
    """With paths from the root, so that it holds for another copy of the project."""

    asked: Spot
    found: list[Spot]


def names_in(root: Path) -> list[Spot]:
    """Every name in the sources of a copy, whose `node_modules` hold only links."""
    files = sorted(str(p) for p in root.rglob("*") if p.suffix in _SUFFIXES and _is_source(p, root))
    argv = ["node", Path(__file__).with_name("identifiers.cjs"), TOOLCHAIN / "typescript-5"]
    listed = subprocess.run(argv, input=json.dumps(files).encode(), capture_output=True, check=True)
    return msgspec.json.decode(listed.stdout, type=list[Spot])


def _is_source(path: Path, root: Path) -> bool:
    folders = path.relative_to(root).parts[:-1]
    return path.is_file() and not any(it == "node_modules" or it[0] == "." for it in folders)


def ask_the_service(root: Path, spots: list[Spot]) -> list[Expected]:
    """All the files are opened first, since it searches only the projects that it has loaded."""

    def shown(spot: Spot) -> Spot:
        return spot._replace(file=spot.file.removeprefix(f"{root}/"))

    with language_server(root) as server:
        for file in sorted({spot.file for spot in spots}):
            server.open(Path(file))
        return [Expected(shown(it), sorted(map(shown, server.references(it)))) for it in spots]


def judge(client: Client, root: Path, expected: Expected) -> tuple[str, list[Spot], set[str]]:
    """The outcome at one name, the places that we miss, and why we say that we may. A refusal
    misses them all."""
    if not expected.found:
        return NOTHING, [], set()
    file, line, character = expected.asked
    asked = {"file": file, "position": f"{line}:{character}"}
    pages = [client.call("tcg_references", asked)[0]]
    while cursor := pages[-1].get("next_cursor"):
        pages.append(client.ask("tcg_references", {**asked, "cursor": cursor}))
    ours = {
        Spot(it["file"], it["line"], it["character"])
        for page in pages
        for it in (*page.get("definitions", ()), *page.get("references", ()))
    }
    missed = [it for it in expected.found if it not in ours and not _LIBRARY.search(it.file)]
    outcome = HOLDS
    if missed and _BEFORE_SPECIFIER.search(_before(root, expected.asked)):
        outcome = HOLDS_IMPORTS
        missed = [it for it in missed if _before(root, it).endswith(("'", '"'))]
    if any("node_modules/" in it.file for it in missed):
        outcome = HOLDS_OWN
        missed = [it for it in missed if "node_modules/" not in it.file]
    if pages[0].get("complete", True):
        return (MISSES if missed else outcome), missed, set()
    told = (value for page in pages for value in page.get("not_searched", {}).values())
    causes = {value for value in told if isinstance(value, str)}  # A later page has a flag too.
    return (MISSES_INCOMPLETE if missed else HOLDS_INCOMPLETE), missed, causes


def _before(root: Path, spot: Spot) -> str:
    line = (root / spot.file).read_text("utf-8-sig").split("\n")[spot.line - 1]
    return line.encode("utf-16-le")[: 2 * spot.character].decode("utf-16-le")


@click.command()
@click.argument("project", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--compiler", type=click.Choice(COMPILERS), required=True)
@click.option("--names", default=500, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option(
    "--answers",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keep the service's answers in this file. If it exists, its first names are asked.",
)
def main(project: Path, compiler: str, names: int, seed: int, answers: Path | None) -> None:
    """Compare on a copy of PROJECT, whose packages are installed."""
    outcomes, causes = Counter[str](), Counter[str]()
    with (
        tempfile.TemporaryDirectory(prefix="groundwire-references-") as scratch,
        stopping(Bench(Path(scratch).resolve(), {})) as bench,
    ):
        root = copy_with_compiler(project, bench.scratch / "project", compiler)
        if answers and answers.exists():
            sample = msgspec.json.decode(answers.read_bytes(), type=list[Expected])[:names]
        else:
            spots = names_in(root)
            sample = ask_the_service(
                root, random.Random(seed).sample(spots, min(names, len(spots)))
            )
            if answers:
                answers.write_bytes(msgspec.json.encode(sample))
        with bench.ours(root) as client:
            for expected in sample:
                outcome, missed, why = judge(client, root, expected)
                outcomes[outcome] += 1
                causes.update(why)
                if outcomes.total() % 50 == 0:
                    click.echo(f"{outcomes.total()} of {len(sample)}", err=True)
                if missed:
                    click.echo(f"{_written(expected.asked)} {outcome}")
                    some = ", ".join(map(_written, missed[:3]))
                    click.echo(f"  {len(missed)} of {len(expected.found)}: {some}")
    places = sum(len(it.found) for it in sample)
    click.echo(f"{len(sample)} names, at which the service finds {places:,} places")
    holding = (HOLDS, HOLDS_OWN, HOLDS_IMPORTS, HOLDS_INCOMPLETE)
    for outcome in (*holding, MISSES_INCOMPLETE, MISSES, NOTHING):
        click.echo(f"{outcomes[outcome]:5} {outcome}")
    for cause, count in causes.most_common():
        click.echo(f"{count:5} incomplete: {cause}")
    incomplete = outcomes[HOLDS_INCOMPLETE] + outcomes[MISSES_INCOMPLETE]
    passed = (
        outcomes[HOLDS] and not outcomes[MISSES] and incomplete <= _MOST_INCOMPLETE * len(sample)
    )
    raise SystemExit(0 if passed else 1)


def _written(spot: Spot) -> str:
    return f"{spot.file}:{spot.line}:{spot.character}"


if __name__ == "__main__":
    main()
