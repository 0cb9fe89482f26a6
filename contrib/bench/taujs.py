"""The taujs toolset against @taujs/mcp, on files recorded from a real dev server."""

import contextlib
import statistics
import time
from collections.abc import Generator, Iterator, Mapping
from functools import partial
from pathlib import Path

from groundwire.daemon.cli.client import Client, Json
from groundwire.stores.taujs.files.records import TICK_SECONDS

from .harness import Bench, Row, empty_call, race, timed
from .taujs_replay import Replay

TITLE = "τjs"
METHOD = """\
Both servers read one recorded boot: 10 routes, 200 episodes and 567 log lines. Times are medians
of whole round trips over stdio, taken in turns. An answer is remembered until the files change,
so the rows marked "after a write" ask straight after a new request has been written. The large
graphs repeat the recorded routes. The last rows replay the recorded requests at a steady rate,
written as the server writes them, and make no call until the end."""
OPTIONS = {
    "taujs-capture": "A recorded node_modules/.taujs folder, in the root layout",
    "taujs-mcp": "The command that starts @taujs/mcp, such as `node packages/mcp/dist/bin.js`",
    "released": "The `groundwire` command of an earlier release",
}

RATE, SECONDS = 150, 60


CALLS: dict[str, Json] = {
    "taujs_overview": {},
    "taujs_list_routes": {},
    "taujs_get_route": {"path": "/order/:id"},
    "taujs_explain_route": {"path": "/order/:id"},
    "taujs_who_calls_service": {"service": "catalog"},
    "taujs_compare_graphs": {"baselinePath": "baseline.json"},
    "taujs_diagnose": {"requestId": "order-typeerror"},
    "taujs_doctor": {},
    "taujs_get_recent_episodes": {},
    "taujs_get_episode": {"requestId": "product-999"},
    "taujs_get_episode_logs": {"requestId": "product-999"},
}


def measure(bench: Bench) -> Iterator[Row]:
    capture, original = bench.options["taujs-capture"], bench.options["taujs-mcp"]
    if capture is None:
        return
    if bench.options["released"]:
        yield from _first_answers(bench, Replay(Path(capture), bench.scratch / "first"))
    if original:
        yield from _recorded(bench, Replay(Path(capture), bench.scratch / "small"), original)
        yield from _large(bench, Replay(Path(capture), bench.scratch / "large"), original)
    yield from _growth(bench, Path(capture))
    yield from _flood(bench, Replay(Path(capture), bench.scratch / "flood"))


def _first_answers(bench: Bench, replay: Replay) -> Iterator[Row]:
    """Answers that cannot have been remembered, beside the release's and beside a repeat."""
    replay.save_baseline()
    times: dict[str, list[tuple[float, ...]]] = {tool: [] for tool in CALLS}
    with bench.ours(replay.project) as ours, bench.released(replay.project) as theirs:
        for _ in range(25):
            replay.serve(1)
            time.sleep(0.1)
            for client in (ours, theirs):
                client.ask("changes")
            for tool, arguments in CALLS.items():
                asks = (partial(client.ask, tool, arguments) for client in (theirs, ours, ours))
                times[tool].append(tuple(map(timed, asks)))
    medians = {t: list(map(statistics.median, zip(*of, strict=True))) for t, of in times.items()}
    slower = {tool: first - old for tool, (old, first, _) in medians.items()}
    tool = max(slower, key=lambda name: slower[name])
    work = f"The most that a first answer is slower than the release's: `{tool}`"
    yield Row(work=work, ours=slower[tool], bound=2)
    for tool in ("taujs_doctor", "taujs_explain_route", "taujs_list_routes"):
        _, first, again = medians[tool]
        yield Row(work=f"`{tool}`, remembered", ours=again, other=first, against="worked out")


@contextlib.contextmanager
def _both(bench: Bench, replay: Replay, original: str) -> Generator[tuple[Client, Client]]:
    with bench.ours(replay.project) as ours, bench.peer(original, replay.project) as theirs:
        yield ours, theirs


def _rows(
    ours: Client, theirs: Client, calls: Mapping[str, Json], label: str, target: float, rounds: int
) -> Iterator[Row]:
    rows: list[Row] = []
    for tool, arguments in calls.items():
        asks = [partial(client.ask, tool, arguments) for client in (ours, theirs)]
        mine, other, floor = race(*asks, empty_call(ours), rounds=rounds)
        rows.append(Row(work=f"`{tool}`{label}", ours=mine, other=other, floor=floor))
    yield from rows
    yield Row(
        work=f"Geometric mean of those {len(rows)}",
        ours=statistics.geometric_mean(row.ours for row in rows),
        other=statistics.geometric_mean(row.other or 0 for row in rows),
        floor=statistics.geometric_mean(row.floor or 0 for row in rows),
        target=target,
    )


def _recorded(bench: Bench, replay: Replay, original: str) -> Iterator[Row]:
    failed = next(episode for episode in replay.episodes if episode["outcome"] == "failed")
    calls: dict[str, Json] = {
        "taujs_overview": {},
        "taujs_get_recent_episodes": {},
        "taujs_doctor": {},
        "taujs_get_episode_logs": {"requestId": failed["requestId"]},
    }
    with _both(bench, replay, original) as clients:
        yield from _rows(*clients, calls, "", 1.5, 400)

        def after_a_write(client: Client) -> float:
            replay.serve(1)
            return timed(lambda: client.ask("taujs_get_recent_episodes"))

        mine, other = (statistics.median(after_a_write(c) for _ in range(60)) for c in clients)
        yield Row(work="`taujs_get_recent_episodes` after a write", ours=mine, other=other)


def _large(bench: Bench, replay: Replay, original: str) -> Iterator[Row]:
    replay.grow(1000)
    route = next(route for route in replay.graph["routes"] if route["data"]["kind"] == "service")
    calls: dict[str, Json] = {
        "taujs_overview": {},
        "taujs_list_routes": {},
        "taujs_get_route": {"routeId": route["id"]},
        "taujs_explain_route": {"routeId": route["id"]},
        "taujs_who_calls_service": {"service": route["data"]["service"]},
        "taujs_doctor": {},
    }
    with _both(bench, replay, original) as clients:
        yield from _rows(*clients, calls, ", 1,000 routes", 10, 100)


def _growth(bench: Bench, capture: Path) -> Iterator[Row]:
    def reload_ms(count: int) -> float:
        replay = Replay(capture, bench.scratch / f"routes-{count}")
        replay.grow(count)
        with bench.ours(replay.project) as ours:

            def once() -> float:
                replay.rewrite_graph()
                return timed(lambda: ours.ask("taujs_overview"))

            return statistics.median(once() for _ in range(9))

    yield Row(
        work="Reload a graph of 10,000 routes",
        ours=reload_ms(10_000),
        other=reload_ms(1000),
        against="1,000 routes",
        target=1 / 12,
    )


def _flood(bench: Bench, replay: Replay) -> Iterator[Row]:
    with bench.ours(replay.project) as ours:
        before = ours.ask("taujs_get_recent_episodes")["episodes"]["total"]
    daemon = bench.daemon()
    began, spent = time.monotonic(), sum(daemon.cpu_times()[:2])
    for tick in range(1, round(SECONDS / TICK_SECONDS) + 1):
        time.sleep(max(0, began + tick * TICK_SECONDS - time.monotonic()))
        replay.serve(round(RATE * TICK_SECONDS))
    share = (sum(daemon.cpu_times()[:2]) - spent) / SECONDS * 100
    with bench.ours(replay.project) as ours:
        answer = ours.ask("taujs_get_recent_episodes")
        doctor = timed(lambda: ours.ask("taujs_doctor"))
    stored = answer["episodes"]["total"] - answer["history"].get("unsaved", 0) - before
    work = f"Episodes missing from the history after {RATE} requests a second for {SECONDS} s"
    yield Row(work=work, ours=replay.served - stored, unit="episodes", bound=0)
    yield Row(work="The daemon's share of a core meanwhile", ours=share, unit="%")
    yield Row(work=f"The first `taujs_doctor` on those {replay.served:,} requests", ours=doctor)
