"""test262 and the proposals, beside tc39-mcp."""

import functools
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from groundwire.daemon.cli.client import Client

from .harness import Bench, Row, empty_call, race, timed
from .tc39_mcp import mirrored

TITLE = "test262 and proposals"
METHOD = (
    "Warm calls are medians over stdio, with the two servers taking turns, on the same checkout of "
    "test262. The original stops at its twentieth hit; groundwire also ranks and counts them all."
)
OPTIONS = {
    "test262": "A git checkout of tc39/test262. It is cloned, and not changed.",
    "proposals": "A checkout of tc39/proposals.",
    "tc39-mcp-root": "A built tc39-mcp package, with both of its indexes under build/.",
    "released": "The `groundwire` command of the last release, whose searches took in no saves.",
}

# From a word that a fifth of the suite has, down to one that no test has.
QUERIES = (
    "array",
    "detached buffer",
    "for-await-of",
    "Array.prototype.sort",
    "array sort stability",
    "promise any",
    "regexp-v-flag",
    "Temporal rounding mode",
    "private static method",
    "no such words",
)
TEST = "test/built-ins/Array/from/Array.from-name.js"


def measure(bench: Bench) -> Iterator[Row]:
    test262, proposals, package, released = (bench.options[flag] for flag in OPTIONS)
    if not test262:
        return
    vendor = bench.scratch / "home/vendor"
    subprocess.run(["git", "clone", "-q", "--shared", test262, vendor / "test262"], check=True)
    if proposals:
        (vendor / "proposals").symlink_to(Path(proposals).resolve())

    with bench.ours() as ours:
        yield Row(work="First search: building the index", ours=_first_search(ours), unit="s")
    bench.run("stop")
    with bench.ours() as ours:
        yield Row(work="First search of a later daemon", ours=_first_search(ours), unit="s")
        yield Row(work="From a save to its event", ours=_saves(ours, vendor / "test262" / TEST))
        yield Row(work="A save, and the search that has it", ours=_saved_searches(ours, vendor))
        if released:
            yield from _beside_release(bench, ours)
        if package:
            with mirrored(bench, Path(package).resolve()) as launch, launch() as original:
                yield from _warm_calls(ours, original, with_proposals=bool(proposals))


def _first_search(ours: Client) -> float:
    return timed(lambda: _ask(ours, "test262_search", {"query": "array"})) / 1000


def _saves(ours: Client, file: Path) -> float:
    def save_and_wait(clock: str) -> None:
        file.write_bytes(file.read_bytes() + b"\n")
        assert _ask(ours, "changes", {"since": clock, "wait_ms": 60_000})["events"]

    clocks = (_ask(ours, "changes", {})["clock"] for _ in range(9))
    return statistics.median(timed(functools.partial(save_and_wait, clock)) for clock in clocks)


def _saved_searches(ours: Client, vendor: Path) -> float:
    def save_and_search(word: str) -> None:
        (vendor / "test262/test/saved.js").write_text(f"/*---\ndescription: {word}\n---*/\n")
        assert _ask(ours, "test262_search", {"query": word})["total"] == 1

    words = (f"unheardof{letter}" for letter in "abcdefghi")
    return statistics.median(timed(functools.partial(save_and_search, word)) for word in words)


def _beside_release(bench: Bench, ours: Client) -> Iterator[Row]:
    """What a warm search pays for being sure that no save is missing."""
    with bench.released() as released:
        _first_search(released)
        time.sleep(5)  # It surveys the checkout once more when its watcher has started.
        mine, theirs = race(_searches(ours), _searches(released), rounds=50, warm=5)
    mine, theirs = mine / len(QUERIES), theirs / len(QUERIES)
    yield Row(work="Warm search, mean of ten", ours=mine, other=theirs, against="released")
    yield Row(work="Warm search: time added since the release", ours=mine - theirs, bound=2)


def _searches(client: Client) -> Callable[[], object]:
    return lambda: [_ask(client, "test262_search", {"query": query}) for query in QUERIES]


def _warm_calls(ours: Client, original: Client, *, with_proposals: bool) -> Iterator[Row]:
    def row(work: str, tool: str, arguments: dict[str, str]) -> Row:
        mine, theirs, floor = race(
            lambda: _ask(ours, tool, arguments),
            lambda: _ask(original, tool, arguments),
            empty_call(ours),
            rounds=100,
        )
        return Row(work=work, ours=mine, other=theirs, floor=floor)

    searches = [row(f"Search: {q}", "test262.search", {"query": q}) for q in QUERIES]
    yield from searches
    yield Row(
        work="Search by text: geometric mean",
        ours=statistics.geometric_mean(each.ours for each in searches),
        other=statistics.geometric_mean(each.other or 0 for each in searches),
        target=3,
    )
    yield row("test262_get", "test262.get", {"path": TEST})
    if with_proposals:
        yield row("proposal_list", "proposal.list", {"stage": "2"})
        yield row("proposal_get", "proposal.get", {"name": "pipeline operator"})


def _ask(client: Client, tool: str, arguments: dict) -> dict:
    answer = client.ask(tool, arguments)
    assert answer.get("source") != "none", answer
    return answer
