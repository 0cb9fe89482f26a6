"""What a proposal's author asks: its diff, its warnings, and names that an edition lacks."""

import functools
import itertools
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .harness import Bench, Row, race

TITLE = "Proposals"
METHOD = """
    The project is a copy of a proposal's repository, compared with ECMA-262 main. A warm call's
    time is the median of 100 over stdio. A save adds a comment to the source, and its time is the
    median of 3, beside the project's own `npm run build`.
"""
OPTIONS = {
    "upstream": "A local git base with ecma262 and ecma402, as a file:// URL.",
    "proposal": "A checkout of tc39/proposal-defer-import-eval, with its packages installed.",
}

_WARM = {
    "A proposal's diff, listed": ("spec_diff", {"to": "local"}),
    "A proposal's diff, one clause": ("spec_diff", {"to": "local", "id": "InnerModuleEvaluation"}),
    "spec_lint with nothing saved": ("spec_lint", {}),
    "A miss that says where the name is": ("clause_get", {"id": "Math.sumPrecise"}),
    "A clause by its operator": ("clause_get", {"id": "??="}),
}


def measure(bench: Bench) -> Iterator[Row]:
    upstream, given = (bench.options[flag] for flag in OPTIONS)
    if not upstream or not given:
        return
    project = bench.scratch / "proposal"
    shutil.copytree(given, project, ignore=shutil.ignore_patterns("node_modules"))
    (project / "node_modules").symlink_to(Path(given).resolve() / "node_modules")
    bench.online(upstream)
    bench.run("fetch", "262")
    saves = itertools.count()

    with bench.ours(project) as ours:
        for work, (tool, arguments) in _WARM.items():
            (took,) = race(functools.partial(ours.call, tool, arguments), rounds=100, warm=2)
            yield Row(work=work, ours=took, bound=10)

        def save_and_lint() -> None:
            with (project / "spec.emu").open("a") as source:
                source.write(f"<!-- {next(saves)} -->\n")
            ours.call("spec_lint")

        def build() -> None:
            subprocess.run(["npm", "run", "build"], cwd=project, env=bench.env, capture_output=True)

        linted, built = race(save_and_lint, build, rounds=3, warm=0)
        yield Row(work="Save, then spec_lint", ours=linted, other=built, against="npm run build")
