"""The specifications, beside tc39-mcp."""

import contextlib
import functools
import hashlib
import itertools
import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import psutil
from groundwire.daemon.cli.client import Client, Json

from .harness import Bench, Row, empty_call, megabytes, race, timed
from .tc39_mcp import COMMAND, Launch, mirrored, parse_ms

TITLE = "Specifications"
METHOD = """
    Both servers read ECMA-262 es2025 over stdio. A warm call's time is the median of 300, with the
    two servers taking turns. Only the mix of warm calls has a target, since nobody can feel a
    difference of under a millisecond. The search and diff rows ask more different questions than
    groundwire remembers answers, so each is worked out afresh. tc39-mcp cannot follow a save, so
    its time for one is that of a parse and a launch.

    The search queries are model-labelled, by the model that wrote the search vocabulary. Ranking
    was tuned on the development set. The held-out set was written afterwards and never tuned on.
"""
OPTIONS = {
    "upstream": "A local git base with ecma262 and ecma402, as a file:// URL.",
    "tc39-mcp-root": "A built tc39-mcp package, with its snapshots and indexes under build/.",
    "peer": f"The command that starts the other server in that folder. By default: {COMMAND}",
    "test262": "A git checkout of tc39/test262. It is cloned, and not changed.",
    "queries": "More search queries to score, in the form of contrib/bench/queries/held-out.json.",
}

QUERIES = Path(__file__).with_name("queries")
EDITION = {"edition": "es2025"}
FIRST = "clause.get", {"id": "sec-tonumber", **EDITION}
NOTATIONS = ("[[Prototype]]", "%Array.prototype%", "~empty~", "[[PromiseState]]", "%Promise%")
TEST_QUERIES = ("detached buffer", "array sort stability", "promise any", "for-await-of", "array")

Work = tuple[str, Sequence[Json]]
"""A tool, by the name that both servers answer to, and arguments for it to take in turn."""


def measure(bench: Bench) -> Iterator[Row]:
    upstream, root, command, test262, more_queries = (bench.options[flag] for flag in OPTIONS)
    if not upstream or not root:
        return
    package, vendor = Path(root).resolve(), bench.scratch / "home/vendor"
    bench.online(upstream)
    bench.run("fetch", "262", "--edition=es2024", "--edition=es2025", "--edition=main", "--history")
    bench.run("fetch", "402")
    if test262:
        subprocess.run(["git", "clone", "-q", "--shared", test262, vendor / "test262"], check=True)
    source = vendor / "ecma262-es2025"

    with mirrored(bench, package, command or COMMAND) as original:
        running, launched = race(
            lambda: _launch(bench.ours), lambda: _launch(original), rounds=9, warm=1
        )
        yield Row(work="Launch to first answer", ours=running, other=launched, target=10)
        yield _without_daemon(bench)
        yield there_at_once(bench, original)
        yield from _editing(bench, source, parse_ms(package, source / "spec.html"), launched)
        bench.run("stop")
        with bench.ours() as ours, original() as theirs:
            main = _main_work(ours, with_tests=bool(test262))
            yield from _main_calls(ours, theirs, main)
            yield from _other_calls(ours, theirs)
            yield _history(ours, source)
            for queries in (*sorted(QUERIES.glob("*.json")), *filter(None, [more_queries])):
                yield _accuracy(ours, theirs, Path(queries))
        bench.run("stop")
        yield _memory(bench, original, list(main.values()))


def _launch(launch: Launch) -> None:
    with launch() as client:
        client.ask(*FIRST)
        client.process.kill()  # How long it takes to leave is no part of this.


def there_at_once(bench: Bench, original: Launch) -> Row:
    """Each launch has no daemon, and a workspace of 50 packages that it has not seen."""

    def to_the_list(launch: Launch) -> float:
        began = time.perf_counter()
        with launch() as client:
            assert client.request("tools/list")["tools"]
            return (time.perf_counter() - began) * 1000

    ours, theirs = [], []
    for number in range(11):
        project = bench.scratch / f"unseen-{number}"
        for member in range(50):
            (package := project / f"packages/{member}").mkdir(parents=True)
            (package / "package.json").write_text(json.dumps({"name": f"p{member}"}))
            (package / "tsconfig.json").write_text("{}")
        (project / "package.json").write_text("{}")
        (project / "pnpm-workspace.yaml").write_text("packages:\n  - packages/*\n")
        bench.run("stop")
        theirs.append(to_the_list(original))
        ours.append(to_the_list(functools.partial(bench.ours, project)))
    return Row(
        work="Launch to the list of tools, with no daemon running",
        ours=statistics.median(ours),
        other=statistics.median(theirs),
        target=2,
    )


def _without_daemon(bench: Bench) -> Row:
    imports = [sys.executable, "-c", "import mcp.server.lowlevel, trio, os; os._exit(0)"]
    ours, floor = [], []
    for _ in range(9):
        bench.run("stop")
        ours.append(timed(lambda: _launch(bench.ours)))
        floor.append(timed(lambda: subprocess.run(imports, check=True)))
    return Row(
        work="The same with no daemon running",
        ours=statistics.median(ours),
        other=statistics.median(floor),
        against="importing the SDK and trio",
        target=1 / 1.3,
    )


def _editing(bench: Bench, source: Path, parse: float, launch: float) -> Iterator[Row]:
    """Each project is a copy of ECMA-262 with a comment of its own, so no cache has it."""
    text, asked = (source / "spec.html").read_text("utf-8"), {**FIRST[1], "edition": "local"}
    step = "If _argument_ is a Number, return _argument_."
    colds: list[float] = []
    for number in range(5):
        project = bench.scratch / f"fork-{number}"
        shutil.copytree(source, project, ignore=shutil.ignore_patterns(".git"))
        (project / "spec.html").write_text(f"{text}<!-- {number} -->\n", "utf-8")
        bench.run("stop")
        with bench.ours(project) as ours:
            empty_call(ours)()  # The handshake is answered before the daemon has started.
            colds.append(timed(lambda: ours.ask("clause_get", asked)))
    yield Row(
        work="Cold parse of ECMA-262, to an answer",
        ours=statistics.median(colds),
        other=parse,
        target=50,
    )

    edits = itertools.count()

    def after_a_save(tool: str, arguments: Callable[[str], Json]) -> float:
        word = f"edit{next(edits)}"
        edited = text.replace(step, f"{step[:-1]} {word}.", 1).encode()
        time.sleep(0.2)  # As between a person's saves, what the last one started has ended.
        (project / "spec.html").write_bytes(edited)
        began = time.perf_counter()
        answer = ours.ask(tool, arguments(word))
        elapsed = time.perf_counter() - began
        assert word in json.dumps(answer.get("hits", answer)), answer
        return elapsed * 1000

    with bench.ours(project) as ours:
        for work, tool, arguments, target in (
            ("answer", "clause_get", lambda _: asked, 1000),
            ("search", "spec_search", lambda word: {"query": word, "edition": "local"}, None),
        ):
            times = [after_a_save(tool, arguments) for _ in range(16)][1:]
            yield Row(
                work=f"Save one clause, then a fresh {work}",
                ours=statistics.median(times),
                other=parse + launch,
                floor=race(lambda: hashlib.sha1((project / "spec.html").read_bytes()), rounds=9)[0],
                target=target,
            )


def _main_work(ours: Client, *, with_tests: bool) -> dict[str, Work]:
    def operations(edition: str) -> list[Json]:
        return ours.ask("clause_list", {"kind": "op", "edition": edition, "limit": 2500})["hits"]

    earlier = {hit["id"] for hit in operations("es2024")}
    sample = [hit for hit in operations("es2025") if hit["id"] in earlier and hit["aoid"]][::4]
    ids = [{"id": hit["id"], **EDITION} for hit in sample]
    questions = [row["query"] for row in _queries(QUERIES / "held-out.json")]
    mixed = itertools.chain(*zip((hit["aoid"] for hit in sample), questions, strict=False))
    queries = [{"query": query, **EDITION} for query in mixed]
    work: dict[str, Work] = {
        "clause_get": ("clause.get", ids),
        "clause_list": ("clause.list", [EDITION]),
        "spec_search": ("spec.search", queries),
        "spec_search with steps": ("spec.search", [{**q, "search_steps": True} for q in queries]),
        "spec_crossrefs": ("spec.crossrefs", ids),
        "spec_diff": (
            "spec.diff",
            [{"id": c["id"], "from": "es2024", "to": "es2025"} for c in ids],
        ),
        "spec_symbol_resolve": (
            "spec.symbol_resolve",
            [{"notation": n, **EDITION} for n in NOTATIONS],
        ),
    }
    if with_tests:
        work["test262_search"] = "test262.search", [{"query": query} for query in TEST_QUERIES]
    return work


def _main_calls(ours: Client, theirs: Client, work: dict[str, Work]) -> Iterator[Row]:
    rows = [_warm(name, ours, theirs, each) for name, each in work.items()]
    yield from rows
    yield Row(
        work=f"Geometric mean of those {len(rows)}",
        ours=statistics.geometric_mean(row.ours for row in rows),
        other=statistics.geometric_mean(row.other or 0 for row in rows),
        target=1,
    )


def _other_calls(ours: Client, theirs: Client) -> Iterator[Row]:
    questions = [{"query": row["query"]} for row in _queries(QUERIES / "held-out.json")]
    for tool, arguments in (
        ("spec.global_search", questions),
        ("clause.outline", [{"depth": 2, **EDITION}]),
        ("spec.grammar", [{"nonterminal": "StatementList", **EDITION}]),
        ("spec.sdo_index", [{"filter": "Block", **EDITION}]),
        ("spec.tables", [EDITION]),
        ("spec.well_known_intrinsics", [EDITION]),
    ):
        yield _warm(tool.replace(".", "_"), ours, theirs, (tool, arguments))
    yield _warm("spec_snapshots", ours, theirs, ("spec.snapshots", [{}]), rounds=15)
    yield _warm("spec_about", ours, theirs, ("spec.about", [{}]), 100, 15)


def _warm(
    name: str,
    ours: Client,
    theirs: Client,
    work: Work,
    target: float | None = None,
    rounds: int = 300,
) -> Row:
    def asking(client: Client) -> Callable[[], object]:
        tool, turns = work[0], itertools.cycle(work[1])
        return lambda: client.ask(tool, next(turns))

    mine, other, floor = race(asking(ours), asking(theirs), empty_call(ours), rounds=rounds)
    return Row(work=f"Warm {name}", ours=mine, other=other, floor=floor, target=target)


def _history(ours: Client, checkout: Path) -> Row:
    asked = {"id": "sec-array.prototype.at", **EDITION}
    place = ours.ask("clause_get", asked)["source"]
    argv = ["git", "log", f"-L{place['line']},{place['end_line']}:{place['file']}"]
    return Row(
        work="First spec_history of a clause",
        ours=timed(lambda: ours.ask("spec_history", asked)),
        other=timed(lambda: subprocess.check_output(argv, cwd=checkout)),
        against="`git log -L`",
        target=1,
    )


def _queries(file: Path) -> list[Json]:
    return json.loads(file.read_bytes())


def _accuracy(ours: Client, theirs: Client, file: Path) -> Row:
    queries = _queries(file)

    def missed(client: Client, row: Json) -> bool:
        asked = {"query": row["query"], "spec": row.get("spec", "262"), "limit": 5, **EDITION}
        return not any(hit["id"] in row["ids"] for hit in client.ask("spec.search", asked)["hits"])

    mine, other = (100 * statistics.mean(missed(c, row) for row in queries) for c in (ours, theirs))
    work = f"No acceptable clause in the top 5: {len(queries)} queries, {file.stem}"
    return Row(work=work, ours=mine, other=other, unit="%", bound=10)


def _memory(bench: Bench, original: Launch, work: Sequence[Work]) -> Row:
    def five(launch: Launch, *shared: Callable[[], psutil.Process]) -> float:
        with contextlib.ExitStack() as stack:
            hosts = [stack.enter_context(launch()) for _ in range(5)]
            for host, (tool, turns) in itertools.product(hosts, work):
                for arguments in turns[:10]:
                    host.ask(tool, arguments)
            processes = [psutil.Process(host.process.pid) for host in hosts]
            return megabytes([*processes, *(find() for find in shared)])

    ours = five(bench.ours, bench.daemon)
    return Row(work="Memory with five hosts", ours=ours, other=five(original), unit="MB", target=4)
