"""The discipline's gates on generated projects of 100 and 1,000 files."""

import itertools
import json
import shutil
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

from groundwire.daemon.cli.client import Client

from .harness import Bench, Row, empty_call, race, timed

TITLE = "Discipline gates"
METHOD = (
    "Generated projects of 100 and 1,000 files, ten to a cell and about 150 lines each, with one "
    "baselined finding and one spec unit a cell. Cold is a project's first call to a running "
    "daemon, which starts its compiler. Warm is the call straight after one file is saved."
)
OPTIONS = {"discipline-typescript": "A `typescript` package. Default: the test toolchain's 6."}

_TOOLCHAIN = Path(__file__).parents[2] / "tests/toolchain/node_modules/typescript-6"
_COLD_ROUNDS = 3
_FUNCTION = """
/** Sums the lines of order {cell}-{part}-{n} that pass a threshold. */
function total{n}(lines: readonly Line[], least: number): string {{
  let sum = {n};
  for (const line of lines) {{
    // A refund has a negative quantity.
    if (line.quantity * line.cents >= least) {{
      sum += line.quantity * line.cents;
    }}
  }}
  return `${{(sum / 100).toFixed(2)}} for ${{lines.length}} lines`;
}}
"""


def measure(bench: Bench) -> Iterator[Row]:
    compiler = Path(bench.options.get("discipline-typescript") or _TOOLCHAIN).resolve()
    copies = itertools.count()

    def cold(tool: str, files: int) -> float:
        root = _project(bench, bench.scratch / f"cold-{next(copies)}", files, compiler)
        with bench.ours(root) as client:
            client.call("changes")
            took = timed(_green(client, tool))
        bench.run("stop")
        return took

    for tool in ("conform_check", "specmap_check"):
        rounds = [(cold(tool, 100), cold(tool, 1000)) for _ in range(_COLD_ROUNDS)]
        small, large = map(statistics.median, zip(*rounds, strict=True))
        root = _project(bench, bench.scratch / tool, 1000, compiler)
        with bench.ours(root) as client:
            check = _green(client, tool)
            saved, unchanged, floor = race(
                _after_a_save(root / "src/cells/c0/p1.ts", check),
                check,
                empty_call(client),
                rounds=30,
                warm=3,
            )
        yield Row(
            work=f"`{tool}`, 1,000 files, after one save",
            ours=saved,
            other=large,
            against="cold",
            target=10,
        )
        yield Row(work=f"`{tool}`, 1,000 files, unchanged", ours=unchanged, floor=floor)
        yield Row(
            work=f"`{tool}`, cold, 1,000 files",
            ours=large,
            other=10 * small,
            against="10 × 100 files",
            target=1,
        )


def _green(client: Client, tool: str) -> Callable[[], None]:
    def check() -> None:
        answer, failed = client.call(tool)
        if failed:
            raise RuntimeError(f"{tool}: {answer['message']}")

    return check


def _after_a_save(path: Path, check: Callable[[], None]) -> Callable[[], None]:
    text, saves = path.read_text(), itertools.count()

    def save_and_check() -> None:
        path.write_text(f"{text}// Save {next(saves)}.\n")
        check()

    return save_and_check


def _project(bench: Bench, root: Path, files: int, compiler: Path) -> Path:
    """A copy of the project of this size, with its baseline and index."""
    template = bench.scratch / f"template-{files}"
    if not template.exists():
        _generate(template, files // 10, compiler)
        bench.run("ts", "adopt", "--path", str(template))
    return shutil.copytree(template, root, symlinks=True)


def _generate(root: Path, cells: int, compiler: Path) -> None:
    names = [f"c{number}" for number in range(cells)]
    files = {
        "package.json": '{"type": "module"}',
        "conform.toml": f'[typescript]\ncells_dir = "src/cells"\ngated = {json.dumps(names)}\n',
        "specmap.toml": 'namespace = "bench"\nscan_roots = ["src"]\n',
    }
    for cell, neighbour in zip(names, [*names[1:], names[0]], strict=True):
        files[f"spec/{cell}.md"] = f"# Cell {cell} {{#root}}\n`req r1`\n\nIt sums orders.\n"
        for part in ("index", *(f"p{number}" for number in range(1, 10))):
            functions = (_FUNCTION.format(cell=cell, part=part, n=n) for n in range(12))
            files[f"src/cells/{cell}/{part}.ts"] = (
                f'import type {{ Line }} from "../{neighbour}/index.ts";\n{"".join(functions)}\n'
                f"/** @implements spec://bench/{cell}#root r=1 */\n"
                f"export const total{': any' if part == 'index' else ''} = total0;\n"
            )
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / "node_modules").mkdir()
    (root / "node_modules/typescript").symlink_to(compiler)
