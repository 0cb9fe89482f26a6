"""`python -m contrib.bench.refactorings`: seeded renames and moves, applied and judged by `tsc`.

They are applied one on top of another to a copy of a project. Each must be refused with its cause
and change no file, or leave the errors as they were. `tsc` judges a batch at a time.

Where the project's tests are to run afterwards, a move is drawn again if its dry run tells of the
old path in a string or a config, since that leaves an edit for the caller to make.
"""

import itertools
import os
import posixpath
import random
import re
import shlex
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click
from groundwire.daemon.cli.client import Client

from .harness import Bench, stopping
from .language_servers import Spot
from .projects import COMPILERS, copy_with_compiler
from .references import names_in

Json = dict[str, Any]

_REPORTED = re.compile(r"^(?:(\S.*?)\((\d+),\d+\): )?error TS(\d+): ", re.MULTILINE)
_WORD = re.compile(r"#?[A-Za-z_$][\w$]*")
#: One rename in this many is to a name from the same file, which is likely to be taken.
_CLASH_EVERY = 10
_FOLDER_EVERY = 5


class Trial:
    def __init__(
        self, client: Client, root: Path, judges: Sequence[str], *, must_run: bool
    ) -> None:
        self._must_run = must_run
        self.outcomes = Counter[str]()
        self.faults: list[str] = []
        self._client, self._root, self._judges = client, root, judges
        self._errors = self._judged()

    def attempt(self, asked: Json) -> bool:
        """False where another is to be drawn, as when the name is not the project's to change."""
        before = self._stats()
        dry, _ = self._client.call("tcg_refactor", asked)
        if dry.get("reason") in ("cannot_rename", "no_such_symbol"):
            self.outcomes[f"drawn again: {dry['reason']}"] += 1
            return False
        left = [it for it in dry.get("mentions", ()) if it["kind"] in ("string", "config")]
        if self._must_run and asked["action"] == "move" and left:
            self.outcomes["drawn again: it leaves a path to mend"] += 1
            click.echo(f"move {asked['file']} would leave {left[0]['file']}:{left[0]['line']}")
            return False
        answer, failed = self._client.call("tcg_refactor", {**asked, "apply": True})
        outcome = f"refused: {answer['reason']}" if failed else "applied"
        self.outcomes[f"{asked['action']} {outcome}"] += 1
        where = ":".join(filter(None, (asked["file"], asked.get("position"))))
        told = f"{asked['action']} {where} to {asked['to']}: {outcome}"
        click.echo(f"{told}{_cause(answer) if failed else ''}")
        if failed and self._stats() != before:
            self.fault(f"{told}, but files were written")
        if answer.get("reason") in ("internal_error", "compiler_crashed"):
            self.fault(told)
        if dry.get("checked") is False and answer.get("new_errors"):
            self.fault(f"{told}, though the dry run needed no check")
        if not failed and not answer["applied"]:
            self.fault(f"{told}, but nothing was written")
        if not failed and asked["action"] == "move":
            moved = re.compile(rf"^{re.escape(asked['file'])}(?=/|$)")
            self._errors = Counter[tuple[str, ...]](
                (moved.sub(asked["to"], file), *rest) for file, *rest in self._errors.elements()
            )
        return True

    def fault(self, what: str) -> None:
        """It is told at once, since a long run may be stopped."""
        self.faults.append(what)
        click.echo(f"WRONG: {what}")

    def judge(self) -> None:
        before, self._errors = self._errors, self._judged()
        click.echo(f"tsc reports {self._errors.total()} errors, and did {before.total()}")
        if differing := (self._errors - before) + (before - self._errors):
            self.fault(f"tsc's errors differ: {sorted(differing)[:10]}")

    def _judged(self) -> Counter[tuple[str, ...]]:
        errors = Counter[tuple[str, ...]]()
        for flags in self._judges:
            argv = ["node", "node_modules/typescript/bin/tsc", *shlex.split(flags)]
            ran = subprocess.run(
                [*argv, "--pretty", "false"], cwd=self._root, capture_output=True, text=True
            )
            found = _REPORTED.findall(ran.stdout)
            if bool(found) != bool(ran.returncode):
                raise RuntimeError(f"tsc failed: {ran.stdout}{ran.stderr}")
            errors.update(found)
        return errors

    def _stats(self) -> dict[Path, int]:
        return {path: path.lstat().st_mtime_ns for path in _files(self._root)}


def renames(root: Path, within: re.Pattern[str], chance: random.Random) -> Iterator[Json]:
    """Most names are local, so every other one is drawn from the words that several files have.

    They are all drawn first. One that an earlier change has shifted is passed over.
    """
    spots = [it for it in names_in(root) if within.search(os.path.relpath(it.file, root))]
    pool = [(spot, _word_at(spot)) for spot in chance.sample(spots, min(len(spots), 8000))]
    by_word: dict[str | None, dict[str, Spot]] = {}
    for spot, word in pool:
        by_word.setdefault(word, {})[spot.file] = spot
    shared = [([*files.values()][-1], word) for word, files in by_word.items() if len(files) > 1]
    chance.shuffle(shared)
    drawn = [each for pair in itertools.zip_longest(shared, pool) for each in pair if each]
    for number, (spot, word) in enumerate(drawn, start=1):
        if not word or _word_at(spot) != word or word in ("default", "constructor"):
            continue
        others = sorted(set(_WORD.findall(Path(spot.file).read_text("utf-8"))) - {word})
        to = chance.choice(others) if number % _CLASH_EVERY == 0 else f"{word}Z{number}"
        place = {
            "file": os.path.relpath(spot.file, root),
            "position": f"{spot.line}:{spot.character}",
        }
        yield {"action": "rename", **place, "to": to}


def moves(root: Path, within: re.Pattern[str], chance: random.Random) -> Iterator[Json]:
    """Of a file or its folder: to another name, one level down, or into a folder nearby."""
    for number in itertools.count(1):
        files = [os.path.relpath(path, root) for path in _files(root)]
        files = [it for it in files if within.search(it) and re.search(r"(?<!\.d)\.tsx?$", it)]
        path = chance.choice(files)
        if number % _FOLDER_EVERY == 0 and within.search(posixpath.dirname(path)):
            path = posixpath.dirname(path)
        folder, name = posixpath.split(path)
        nearby = {posixpath.dirname(it) for it in files if it.startswith(f"{folder}/")}
        homes = [
            folder,
            f"{folder}/deeper{number}",
            chance.choice(sorted(nearby - {path}) or [folder]),
        ]
        home = chance.choice([it for it in homes if not it.startswith(f"{path}/")])
        yield {"action": "move", "file": path, "to": f"{home}/z{number}-{name}"}


def _word_at(spot: Spot) -> str | None:
    if not os.path.exists(spot.file):
        return None
    line = Path(spot.file).read_text("utf-8").split("\n")[spot.line - 1]
    found = _WORD.match(line, spot.character) if line.isascii() else None
    return found[0] if found else None


def _files(root: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(root):
        folders[:] = sorted(set(folders) - {"node_modules", "dist"})
        yield from (Path(parent, name) for name in sorted(names))


def _cause(answer: Json) -> str:
    errors = (
        f"{it.get('file')}:{it['line']} {it['message']}" for it in answer.get("new_errors", ())
    )
    gaps = (*answer.get("not_searched", ()), *answer.get("not_checked", ()))
    return f"\n    {next(itertools.chain(errors, gaps), answer['message'])[:300]}"


@click.command()
@click.argument("project", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--compiler", type=click.Choice(COMPILERS), required=True)
@click.option("--renames", "rename_count", default=100, show_default=True)
@click.option("--moves", "move_count", default=30, show_default=True)
@click.option(
    "--within",
    default=r"^src/(?!.*\.test\.)",
    show_default=True,
    help="A pattern for paths to draw from.",
)
@click.option("--judge", multiple=True, default=["--noEmit"], help="The flags of a run of tsc.")
@click.option("--batch", default=10, show_default=True, help="How many tsc judges at once.")
@click.option("--then", help="A command that must pass afterwards, such as the project's tests.")
@click.option("--seed", default=1, show_default=True)
def main(
    project: Path,
    compiler: str,
    rename_count: int,
    move_count: int,
    within: str,
    judge: tuple[str, ...],
    batch: int,
    then: str | None,
    seed: int,
) -> None:
    """Try them on a copy of PROJECT, whose packages are installed."""
    chance, paths = random.Random(seed), re.compile(within)
    with (
        tempfile.TemporaryDirectory(prefix="groundwire-refactorings-") as scratch,
        stopping(Bench(Path(scratch).resolve(), {})) as bench,
    ):
        root = copy_with_compiler(project, bench.scratch / "project", compiler)
        with bench.ours(root) as client:
            trial = Trial(client, root, judge, must_run=bool(then))
            renaming = filter(trial.attempt, renames(root, paths, chance))
            moving = filter(trial.attempt, moves(root, paths, chance))
            turns = [renaming] * rename_count + [moving] * move_count
            chance.shuffle(turns)
            for number, kind in enumerate(turns, start=1):
                next(kind, None)
                if number % batch == 0 or number == len(turns):
                    trial.judge()
        if then and subprocess.run(shlex.split(then), cwd=root, env=bench.env).returncode:
            trial.fault(f"`{then}` failed")
    for outcome, count in sorted(trial.outcomes.items()):
        click.echo(f"{count:5} {outcome}")
    click.echo(f"{len(trial.faults):5} wrong")
    is_idle = not any(outcome.endswith("applied") for outcome in trial.outcomes)
    raise SystemExit(1 if trial.faults or is_idle else 0)


if __name__ == "__main__":
    main()
