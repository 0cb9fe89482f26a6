"""A request fails, one call finds the line, and the history outlives the restart.

The demo installs nothing, so a stand-in writes the files that the example's dev server would.
"""

import os
import time
import uuid
from pathlib import Path
from typing import Any

import msgspec

from ....stores.base.files import write_atomically
from ....stores.taujs.apps import DEV_FOLDER
from ....stores.taujs.files.records import (
    Episode,
    Failure,
    LogLine,
    Marker,
    Observations,
    ServiceCall,
    Url,
    instant,
)
from ....stores.taujs.queries.stacks import SERVICE_FAILURE
from .stage import Stage

_SERVICE = "src/server/seeds.ts"
_FAULT = "packet.donor!.town"
_MESSAGE = "Cannot read properties of undefined (reading 'town')"


def play(stage: Stage) -> None:
    stage.title("A τjs app: from a failed request to its line")
    app = stage.workspace / "app"
    graph = msgspec.json.decode((app / "graph.json").read_bytes())
    with stage.attach("app", "lines") as host, stage.attach("app") as program:
        stage.say("A stand-in plays the dev server. /seed/borage works, and /seed/orache fails.")
        server = _DevServer(app, graph)
        server.request("borage")
        failed = server.request("orache", fails=True)
        stage.call(host, "taujs_diagnose", requestId=failed)
        stage.call(host, "taujs_get_episode_logs", requestId=failed)

        stage.say("Mend it, rename a route, and let the server restart.")
        clock = program.ask("changes")["clock"]
        stage.edit(f"app/{_SERVICE}", _FAULT, "packet.donor?.town ?? null")
        stage.edit("app/taujs.config.ts", '"/label/:name"', '"/print/:name"')
        renamed = msgspec.json.encode(graph).replace(b"/label/", b"/print/")
        _DevServer(app, msgspec.json.decode(renamed)).request("orache")
        stage.call(host, "changes", since=clock)

        stage.say("The restart emptied the server's files. The history still has the failure.")
        stage.call(host, "taujs_diagnose", boot="previous")


class _DevServer:
    def __init__(self, app: Path, graph: dict[str, Any]) -> None:
        self._app = app
        self._boot = str(uuid.uuid4())
        self._episodes: list[Episode] = []
        self._logs: list[LogLine] = []
        now = instant(time.time())
        marker = Marker(
            boot_id=self._boot, pid=os.getpid(), started_at=now, host="127.0.0.1", port=5173
        )
        self._flush()
        self._write("dev.json", msgspec.json.encode(marker))
        self._write("graph.json", msgspec.json.encode(graph | {"emittedAt": now}))

    def request(self, seed: str, *, fails: bool = False) -> str:
        request, at, path = f"req-{len(self._episodes) + 1}", instant(time.time()), f"/seed/{seed}"
        episode = Episode(
            request_id=request,
            boot_id=self._boot,
            at=at,
            route="/seed/:name",
            app_id="seed-swap",
            mode="ssr",
            outcome="failed" if fails else "complete",
            status=None if fails else 200,
            url=Url(pathname=path, query_keys=("email",)),
            service_calls=(ServiceCall(service="seeds", method="get", ms=0.2, ok=not fails),),
            error=Failure(kind="infra", message=_MESSAGE) if fails else None,
        )
        self._episodes.append(episode)
        if fails:
            error = {"message": _MESSAGE, "stack": self._stack()}
            metas = {
                SERVICE_FAILURE: {"error": error},
                _MESSAGE: {"httpStatus": "500", "url": f"{path}?email=a@b.test"},
            }
            self._logs += (
                LogLine(
                    request_id=request, boot_id=self._boot, at=at, level="error", msg=msg, meta=meta
                )
                for msg, meta in metas.items()
            )
        self._flush()
        return request

    def _stack(self) -> str:
        before = (self._app / _SERVICE).read_text("utf-8").partition(_FAULT)[0].split("\n")
        place = f"{self._app / _SERVICE}:{len(before)}:{len(before[-1]) + 1}"
        return f"TypeError: {_MESSAGE}\n    at get ({place})"

    def _flush(self) -> None:
        encoder = msgspec.json.Encoder()
        self._write("episodes.ndjson", encoder.encode_lines(self._episodes))
        self._write("logs.ndjson", encoder.encode_lines(self._logs))
        observed = Observations(boot_id=self._boot, updated_at=instant(time.time()), edges=())
        self._write(
            "observations.json",
            encoder.encode({"schemaVersion": 1, **msgspec.to_builtins(observed)}),
        )

    def _write(self, name: str, data: bytes) -> None:
        write_atomically(self._app / DEV_FOLDER / name, data, durable=False)
