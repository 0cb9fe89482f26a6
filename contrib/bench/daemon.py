"""The daemon as a whole: idle, shared by a busy host and a quick one, and on large sources."""

import json
import re
import shutil
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from groundwire.daemon.cli.client import Client

from .harness import Bench, Row, timed
from .projects import TOOLCHAIN

TITLE = "The daemon"
METHOD = """
    One host asks `clause_get` every few milliseconds while another causes the work that is named,
    and its 99th percentile is set beside its own idle median. The idle daemon has ECMA-262 loaded,
    a host attached, and 1,000 TypeScript files followed by the compiler and the gates.

    The large spec is ten copies of ECMA-262 under different ids. The TypeScript projects are
    generated, with files of about 60 lines. The route graph's growth is among the τjs rows.
"""
OPTIONS = {"upstream": "A local git base with ecma262 and ecma402, as a file:// URL."}

ASKED = {"id": "sec-tonumber", "edition": "es2025"}
STEP = "If _argument_ is a Number, return _argument_."
_IDLE_SECONDS = 30
_ROUNDS = 3
_OPTIONS = {"strict": True, "noEmit": True, "module": "preserve", "lib": ["es2023"], "types": []}
_FUNCTION = """
export function total{n}(lines: readonly Line[], least: number): string {{
  let sum = {n};
  for (const line of lines) {{
    if (line.quantity * line.cents >= least) {{
      sum += line.quantity * line.cents;
    }}
  }}
  return (sum / 100).toFixed(2);
}}
"""

Costs = Mapping[str, float]


def measure(bench: Bench) -> Iterator[Row]:
    if not (upstream := bench.options["upstream"]):
        return
    bench.online(upstream)
    bench.run("fetch", "262", "--edition=es2025")
    source = bench.scratch / "home/vendor/ecma262-es2025"
    yield from _sharing(bench, source)
    yield from _growth(lambda times: _spec_costs(bench, source, times), "ECMA-262 ten times over")
    yield from _growth(lambda times: _project_costs(bench, 100 * times), "1,000 TypeScript files")


def generate_project(root: Path, files: int) -> Path:
    """Cells of ten files, on TypeScript 5, with the programs that `floor` runs."""
    cells = [f"c{number}" for number in range(files // 10)]
    texts = {
        "package.json": '{"type": "module"}',
        "tsconfig.json": json.dumps({"compilerOptions": _OPTIONS, "include": ["src"]}),
        "conform.toml": f'[typescript]\ncells_dir = "src/cells"\ngated = {json.dumps(cells)}\n',
        "specmap.toml": 'namespace = "bench"\nscan_roots = ["src"]\n',
        "src/line.ts": "export type Line = { quantity: number; cents: number };\n",
    }
    for number in range(files):
        functions = "".join(_FUNCTION.format(n=number * 6 + n) for n in range(6))
        name = f"src/cells/c{number // 10}/{f'p{number % 10}' if number % 10 else 'index'}.ts"
        texts[name] = f'import type {{ Line }} from "../../line";\n{functions}'
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    (root / "node_modules/.bin").mkdir(parents=True)
    for link, target in {
        "typescript": "typescript-5",
        ".bin/tsc": "typescript-5/bin/tsc",
        ".bin/prettier": ".bin/prettier",
    }.items():
        (root / "node_modules" / link).symlink_to((TOOLCHAIN / target).resolve(strict=True))
    return root


def _sharing(bench: Bench, source: Path) -> Iterator[Row]:
    project = generate_project(bench.scratch / "shared", 1000)
    with bench.ours() as quick, bench.ours(project) as busy:

        def ask() -> float:
            time.sleep(0.002)
            return timed(lambda: quick.ask("clause_get", ASKED))

        def during(what: str, *works: Callable[[], object]) -> Row:
            times: list[float] = []
            with ThreadPoolExecutor(1) as pool:
                for work in map(pool.submit, works):
                    while not work.done():
                        times.append(ask())
                    work.result()
            return Row(
                work=f"Another host's p99 during {what}",
                ours=statistics.quantiles(times, n=100, method="inclusive")[-1],
                other=idle,
                against="its idle p50",
                target=1 / 20,
            )

        def parse(fork: Path) -> None:
            with bench.ours(fork) as host:
                host.ask("clause_get", {**ASKED, "edition": "local"})

        idle = statistics.median([ask() for _ in range(1000)][500:])
        forks = [_fork(bench, source, 1) for _ in range(_ROUNDS)]
        yield during("a cold parse", *(lambda fork=fork: parse(fork) for fork in forks))
        yield during("a first `floor`", lambda: busy.call("floor", {"keep_going": True}))

        busy.ask("tcg_diagnostics")
        daemon = bench.daemon()
        time.sleep(5)
        family = (daemon, *daemon.children(recursive=True))
        spent = -sum(sum(process.cpu_times()[:2]) for process in family)
        time.sleep(_IDLE_SECONDS)
        spent += sum(sum(process.cpu_times()[:2]) for process in family)
        share = spent / _IDLE_SECONDS * 100
        yield Row(work="Share of a core when idle, with children", ours=share, unit="%", bound=1)


def _growth(costs: Callable[[int], Costs], large: str) -> Iterator[Row]:
    rounds = [(costs(1), costs(10)) for _ in range(_ROUNDS)]
    for work in rounds[0][0]:
        usual, tenfold = (statistics.median(each[at][work] for each in rounds) for at in (0, 1))
        yield Row(
            work=f"{large}: {work}", ours=tenfold, other=usual, against="a tenth", target=1 / 12
        )


def _spec_costs(bench: Bench, source: Path, times: int) -> Costs:
    fork, local = _fork(bench, source, times), {"edition": "local"}
    bench.run("stop")
    with bench.ours(fork) as host:

        def get() -> object:
            return host.ask("clause_get", ASKED | local)

        return {
            "cold parse": timed(get),
            "first search": timed(lambda: host.ask("spec_search", {"query": "number", **local})),
            "answer after a save": _after_a_save(fork / "spec.html", STEP, get),
        }


def _project_costs(bench: Bench, files: int) -> Costs:
    root = bench.scratch / f"project-{files}"
    if not root.exists():
        generate_project(root, files)
    bench.run("stop")
    with bench.ours(root) as host:
        file = "src/cells/c0/p1.ts"
        return {
            "first `tcg_diagnostics`": timed(lambda: _check(host)),
            "`tcg_diagnostics` after a save": _after_a_save(
                root / file, "sum =", lambda: _check(host)
            ),
            "`tcg_type`, unchanged": statistics.median(
                timed(lambda: host.ask("tcg_type", {"file": file, "symbol": "total6"}))
                for _ in range(50)
            ),
        }


def _check(host: Client) -> object:
    return host.ask("tcg_diagnostics")


def _after_a_save(path: Path, place: str, ask: Callable[[], object]) -> float:
    text, times = path.read_text("utf-8"), list[float]()
    for number in range(7):
        path.write_text(text.replace(place, f"{place} {number} +", 1), "utf-8")
        times.append(timed(ask))
    path.write_text(text, "utf-8")
    return statistics.median(times)


def _fork(bench: Bench, source: Path, times: int) -> Path:
    """A project that no cache knows, with ECMA-262's clauses so many times over."""
    fork = bench.scratch / f"fork-{time.time_ns()}"
    shutil.copytree(source, fork, ignore=shutil.ignore_patterns(".git"))
    text = (source / "spec.html").read_text("utf-8")
    clauses = text[text.index("<emu-clause") : text.index("<emu-annex")]
    copies = (re.sub(r'( id="| oldids="|href="#)', rf"\1c{n}-", clauses) for n in range(1, times))
    whole = text.replace("<emu-annex", f"{''.join(copies)}<!-- {fork.name} --><emu-annex", 1)
    (fork / "spec.html").write_text(whole, "utf-8")
    return fork
