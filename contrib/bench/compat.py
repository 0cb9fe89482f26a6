"""`feature_get` and `tcg_compat`, on the real browser-compat-data."""

import functools
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from groundwire.daemon.cli.client import Client

from . import navigation
from .harness import Bench, Row, race, timed
from .projects import copy_with_compiler

TITLE = "Features and targets"
METHOD = (
    "Warm calls are medians over stdio. `feature_get` reads the data, the proposals, ECMA-262, "
    "test262, the project's TypeScript and its `engines`, and checks each against the disk. "
    "`tcg_compat` checks all of hono against its own `engines.node`."
)
OPTIONS = {
    "upstream": "A local git base with ecma262, ecma402 and proposals, as a file:// URL.",
    "compat-data": "A git checkout of mdn/browser-compat-data. It is cloned, and not changed.",
    "test262": "A git checkout of tc39/test262. It is cloned, and not changed.",
    "hono": navigation.OPTIONS["hono"],
}

NAMES = ("toSorted", "Object.groupBy", "using", "??=", "import defer", "structuredClone")
EDITED = "src/utils/url.ts"


def measure(bench: Bench) -> Iterator[Row]:
    if not all(bench.options[flag] for flag in OPTIONS):
        return
    bench.online(bench.options["upstream"] or "")
    share(bench, "test262", "test262")
    share(bench, "compat-data", "browser-compat-data")
    bench.run("fetch", "262", "proposals")
    for major in ("7", "6"):
        source = Path(bench.options["hono"] or "")
        root = copy_with_compiler(source, bench.scratch / f"hono-{major}", major)
        with bench.ours(root, "--format=text") as ours:
            if major == "7":
                yield from _lookups(ours)
            yield from _checks(ours, root, f"TypeScript {major}")


def share(bench: Bench, option: str, name: str) -> None:
    """Put a clone of an option's checkout in the vendor folder."""
    folder = bench.scratch / "home/vendor" / name
    subprocess.run(["git", "clone", "-q", "--shared", bench.options[option], folder], check=True)


def _lookups(ours: Client) -> Iterator[Row]:
    for tool, name in [*(("feature_get", it) for it in NAMES), ("proposal_get", "toSorted")]:
        ask = functools.partial(_text, ours, tool, {"name": name})
        assert "not read" not in ask()
        (mine,) = race(ask, rounds=60, warm=6)
        yield Row(work=f"{tool}: {name}", ours=mine, bound=10)


def _checks(ours: Client, root: Path, compiler: str) -> Iterator[Row]:
    def check() -> str:
        return _text(ours, "tcg_compat", {})

    def save_and_check(count: int) -> None:
        (root / EDITED).write_text(original.replace("=> {\n", f"=> {{\n[{count}].toSorted()\n", 1))
        assert "toSorted" in check()

    original = (root / EDITED).read_text()
    yield Row(work=f"First check, {compiler}", ours=timed(check) / 1000, unit="s")
    _text(ours, "tcg_diagnostics", {})  # Following type errors would compete with what is timed.
    (again,) = race(check, rounds=10, warm=2)
    yield Row(work=f"Again, with nothing saved, {compiler}", ours=again)
    saves = [timed(functools.partial(save_and_check, count)) for count in range(6)]
    yield Row(work=f"The first save of a much-imported file, {compiler}", ours=saves[0])
    yield Row(work=f"Its later saves, {compiler}", ours=statistics.median(saves[1:]))


def _text(client: Client, tool: str, arguments: dict[str, str]) -> str:
    return client.read(tool, arguments)[0]
