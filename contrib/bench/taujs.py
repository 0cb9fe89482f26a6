"""The taujs toolset against @taujs/mcp, on files recorded from a real dev server."""

import contextlib
import os
import shutil
import statistics
import time
from collections.abc import Generator, Iterator, Mapping
from functools import partial
from pathlib import Path

import msgspec
from groundwire.daemon.cli.client import Client, Json
from groundwire.stores.base.files import write_atomically
from groundwire.stores.taujs.apps import DEV_FOLDER
from groundwire.stores.taujs.files.records import EPISODE_RING, LOG_RING, TICK_SECONDS, instant

from .harness import Bench, Row, empty_call, race, timed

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
}

RATE, SECONDS = 150, 60


def measure(bench: Bench) -> Iterator[Row]:
    capture, original = bench.options["taujs-capture"], bench.options["taujs-mcp"]
    if capture is None:
        return
    if original:
        yield from _recorded(bench, Replay(Path(capture), bench.scratch / "small"), original)
        yield from _large(bench, Replay(Path(capture), bench.scratch / "large"), original)
    yield from _growth(bench, Path(capture))
    yield from _flood(bench, Replay(Path(capture), bench.scratch / "flood"))


class Replay:
    """A project whose dev server seems to be this process."""

    def __init__(self, capture: Path, project: Path) -> None:
        self.project = project
        self._folder = project / DEV_FOLDER
        self._folder.mkdir(parents=True)
        for file in capture.iterdir():
            shutil.copyfile(file, self._folder / file.name)
        self.graph: Json = self._read("graph.json")[0]
        self.episodes, self.logs = self._read("episodes.ndjson"), self._read("logs.ndjson")
        self._recorded = [
            (episode, [line for line in self.logs if line["requestId"] == episode["requestId"]])
            for episode in self.episodes
        ]
        self.served = 0
        now = instant(time.time())
        (marker,) = self._read("dev.json")
        # The original opens the paths that the marker gives.
        paths = {file.stem: str(file) for file in self._folder.iterdir() if file.stem in marker}
        self._write("dev.json", [marker | paths | {"pid": os.getpid(), "startedAt": now}])
        self.graph["emittedAt"] = now
        self._write("graph.json", [self.graph])

    def _read(self, name: str) -> list[Json]:
        data = (self._folder / name).read_bytes()
        return (
            [msgspec.json.decode(data)]
            if name.endswith(".json")
            else msgspec.json.Decoder().decode_lines(data)
        )

    def _write(self, name: str, values: list[Json]) -> None:
        write_atomically(
            self._folder / name, msgspec.json.Encoder().encode_lines(values), durable=False
        )

    def grow(self, count: int) -> None:
        """Declare `count` routes, by repeating the recorded ones under new paths."""
        recorded, routes, warnings = self.graph["routes"], list[Json](), list[Json]()
        uses: dict[tuple[str, str], list[Json]] = {}
        for number in range(count):
            model = recorded[number % len(recorded)]
            path = f"/{number}{model['path']}"
            use = {"routeId": f"{model['appId']}:{path}", "appId": model["appId"], "path": path}
            routes.append(model | {"id": use["routeId"], "path": path})
            uses.setdefault((model["data"].get("service"), model["data"].get("method")), []).append(
                use
            )
            own = (w for w in self.graph["warnings"] if w.get("routeId") == model["id"])
            warnings += (warning | {"routeId": use["routeId"]} for warning in own)
        for service in self.graph["services"]:
            for method in service["methods"]:
                method["usedBy"] = uses.get((service["name"], method["name"]), [])
        self.graph |= {"routes": routes, "warnings": warnings}
        self.rewrite_graph()

    def rewrite_graph(self) -> None:
        self._write("graph.json", [self.graph])

    def serve(self, count: int) -> None:
        """Finish some requests, and write the rings."""
        for _ in range(count):
            episode, lines = self._recorded[self.served % len(self._recorded)]
            self.served += 1
            new = {"requestId": f"replay-{self.served}", "at": instant(time.time())}
            self.episodes.append(episode | new)
            self.logs += (line | new for line in lines)
        del self.episodes[:-EPISODE_RING], self.logs[:-LOG_RING]
        self._write("episodes.ndjson", self.episodes)
        self._write("logs.ndjson", self.logs)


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
