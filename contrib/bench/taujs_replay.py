"""A recorded τjs boot, played again as if this process were its dev server."""

import os
import shutil
import time
from pathlib import Path

import msgspec
from groundwire.daemon.cli.client import Json
from groundwire.stores.base.files import write_atomically
from groundwire.stores.taujs.apps import DEV_FOLDER
from groundwire.stores.taujs.files.records import EPISODE_RING, LOG_RING, instant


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

    def save_baseline(self) -> None:
        """A graph that lacks the first route, and does not hydrate the second."""
        _, second, *others = self.graph["routes"]
        changed = second | {"hydrate": {"enabled": False, "defaulted": False}}
        baseline = self.graph | {"routes": [changed, *others]}
        (self.project / "baseline.json").write_bytes(msgspec.json.encode(baseline))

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
