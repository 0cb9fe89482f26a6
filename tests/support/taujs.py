"""A stand-in for a τjs dev server: it writes any generation's files, and has a real process."""

import json
import os
import shutil
import subprocess
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

TOKEN = "boot-token-that-must-never-be-seen"

# A heartbeat is dated this many seconds ahead, so that it cannot expire on a slow machine.
LONGEST_TEST = 3600

# Server version, graph version, observations version, and whether each boot has a folder.
GENERATIONS = {
    "A": ("0.17.0", 1, 1, False),
    "B": ("0.27.0", 1, 1, False),
    "C": ("0.29.1", 1, 1, False),
    "D": ("0.33.0", 2, 2, False),
    "E": ("0.40.0", 3, 2, True),
}


def instant(seconds=None):
    moment = datetime.fromtimestamp(time.time() if seconds is None else seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def service(name):
    return dict(zip(("kind", "service", "method"), ("service", *name.split(".")), strict=True))


def route(path, data=None, *, app="shop", render="ssr", deferred=None, head=None, **more):
    row = {
        "id": f"{app}:{path}",
        "appId": app,
        "path": path,
        "render": {"strategy": render or "ssr", "defaulted": render is None},
        "hydrate": {"enabled": True, "defaulted": True},
        "specificity": 10.1,
        "middleware": {"auth": {"declared": False}, "csp": {"declared": False}},
        "data": service(data) if data else {"kind": "none"},
    }
    if deferred:
        row["deferred"] = [{"key": key, "data": service(name)} for key, name in deferred.items()]
    if head:
        row["head"] = {"data": service(head)}
    return row | more


ROUTES = [
    route("/book/:id", "books.get", render="streaming", deferred={"notes": "notes.list"}),
    route("/cart", "cart.read"),
    route("/gift", "books.get"),
    route("/help", render=None),
    route("/", "books.featured"),
]
SERVICES = {"books": ["featured", "get", "retire"], "cart": ["read"], "notes": ["list"]}


def graph(routes=ROUTES, *, generation="B", source="boot", at=None, services=SERVICES, **more):
    server, version, _, _ = GENERATIONS[generation]
    uses = {}
    for row in routes:
        loaders = [row, *row.get("deferred", ()), *([row["head"]] if "head" in row else ())]
        for data in (loader["data"] for loader in loaders):
            use = {"routeId": row["id"], "appId": row["appId"], "path": row["path"]}
            uses.setdefault((data.get("service"), data.get("method")), []).append(use)
    unchecked = {"params": {"declared": False}, "result": {"declared": False}}
    registry = [
        {
            "name": name,
            "methods": [
                {"name": m, **unchecked, "usedBy": uses.get((name, m), [])} for m in methods
            ],
        }
        for name, methods in services.items()
    ]
    for entry in registry if version > 1 else ():
        entry["definitionLocation"] = {"status": "known", "path": f"src/{entry['name']}.ts"}
    apps = list(dict.fromkeys(row["appId"] for row in routes))
    return {
        "schemaVersion": version,
        "taujs": {"server": server},
        "source": source,
        "emittedAt": at or instant(),
        "disclosure": "conservative",
        "apps": [
            {"appId": app, "entryPoint": "", "routeCount": sum(r["appId"] == app for r in routes)}
            for app in apps
        ],
        "routes": routes,
        "services": registry if source == "boot" else None,
        "security": {"reporting": False} | ({"cspDefaultMode": "merge"} if version == 1 else {}),
        "fallthrough": {"mode": "spa", "appId": "shop", "assetLike": 404, "reachable": True},
        "warnings": [
            {"code": "render.defaulted", "severity": "warn", "source": "graph", "routeId": r["id"]}
            for r in routes
            if r["render"]["defaulted"]
        ],
    } | more


def replace_file(path, content):
    """Write as τjs does: whole, by a rename."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.1.tmp")
    text = content if isinstance(content, str) else json.dumps(content)
    partial.write_text(text, "utf-8")
    partial.replace(path)


def build(project, routes=ROUTES, **more):
    replace_file(Path(project, "dist/.taujs/graph.json"), graph(routes, source="build", **more))


class DevServer:
    """One boot. Requests reach the files at the next `flush`."""

    _latest = ""

    def __init__(self, project, generation="B", routes=ROUTES, **more):
        self.project = Path(project)
        self.generation = generation
        self.id = str(uuid.uuid4())
        self.process = subprocess.Popen(["sleep", "3600"])
        per_boot = GENERATIONS[generation][3]
        self.root = self.project / "node_modules/.taujs"
        self.folder = self.root / "boots" / self.id if per_boot else self.root
        self.episodes_file = self.folder / f"{'traces' if generation == 'A' else 'episodes'}.ndjson"
        self.episodes, self.logs, self.edges = [], [], {}
        self.marker = {
            "bootId": self.id,
            "token": TOKEN,
            "pid": self.process.pid,
            "startedAt": self.now(),
            "host": "127.0.0.1",
            "port": 5173,
            "graph": str(self.folder / "graph.json"),
            self.episodes_file.stem: str(self.episodes_file),
        } | ({"state": "active"} if per_boot else {})
        self.graph = graph(routes, generation=generation, at=self.now(), **more)
        self.graph |= {"bootId": self.id} if per_boot else {}

    @classmethod
    def now(cls, *, new=True):
        """The time: if `new`, in a later millisecond than any that has been given."""
        while (at := instant()) == DevServer._latest and new:
            pass
        DevServer._latest = at
        return at

    def start(self):
        self.flush()
        self.write("dev.json", self.marker)
        self.write("graph.json", self.graph)
        self._beat()
        return self

    def write(self, name, content):
        replace_file(self.folder / name, content)

    def request(self, name, pathname="/cart", pattern="/cart", *, calls=(), error=None, **more):
        """`calls` are names, with `!` after one that failed; or whole records."""
        modern = GENERATIONS[self.generation][2] > 1
        episode = {
            "traceId" if self.generation == "A" else "requestId": name,
            "bootId": self.id,
            "at": self.now(),
            **({"kind": "page", "method": None} if modern else {}),
            "route": pattern,
            "appId": pattern and "shop",
            "mode": "ssr" if pattern else "fallthrough",
            "outcome": "failed" if error else "complete",
            "status": (500 if modern else None) if error else 200,
            "url": {
                "pathname": pathname,
                "queryKeys": more.pop("keys", []),
                "queryValuesRedacted": True,
            },
            "timeline": {"matched": 0.1},
            "serviceCalls": [
                call if isinstance(call, dict) else service_call(call) for call in calls
            ],
            "client": None,
            "error": error and {"kind": "infra", "message": error},
        } | more
        self.episodes.append(episode)
        for call in episode["serviceCalls"]:
            self._observe(call, episode)
        return episode

    def host_request(self, name, verb, pathname, pattern, **more):
        return self.request(
            name, pathname, pattern, kind="host", method=verb, appId=None, mode=None, **more
        )

    def log(self, name, message, level="error", **meta):
        key = "traceId" if self.generation == "A" else "requestId"
        line = {
            key: name,
            "bootId": self.id,
            "at": self.now(new=False),
            "level": level,
            "msg": message,
        }
        self.logs.append(line | ({"meta": meta} if meta else {}))

    def fail(self, name, frames, *, message="no such book", call="books.get", pathname="/book/7"):
        """A request whose service threw, logged as τjs logs it."""
        self.request(name, pathname, "/book/:id", calls=[f"{call}!"], error=message)
        stack = "\n    at ".join([f"Error: {message}", *frames])[:200]
        self.log(name, "Service method failed", error={"message": message, "stack": stack})
        return self

    def _observe(self, call, episode):
        names = {"service": call["service"], "method": call["method"]}
        edge = self.edges.setdefault(tuple(names.values()), names | {"routes": [], "count": 0})
        edge |= {
            "count": edge["count"] + 1,
            "lastObservedAt": episode["at"],
            "sampleRequestIds": [],
        }
        path, app = episode["route"], episode["appId"]
        name = f"{app}:{path}" if app else f"host:{episode['method']} {path}"
        if all(row["routeId"] != name for row in edge["routes"]):
            edge["routes"].append({"routeId": name, "appId": app, "path": path, "count": 0})
        next(row for row in edge["routes"] if row["routeId"] == name)["count"] += 1

    def flush(self):
        self.write(
            self.episodes_file.name, "".join(json.dumps(e) + "\n" for e in self.episodes[-200:])
        )
        self.write("logs.ndjson", "".join(json.dumps(line) + "\n" for line in self.logs[-2000:]))
        observations = {
            "schemaVersion": GENERATIONS[self.generation][2],
            "bootId": self.id,
            "updatedAt": self.now(),
            "edges": list(self.edges.values()),
            "shapes": [],
        }
        self.write("observations.json", observations)
        self._beat()
        return self

    def _beat(self):
        if self.generation >= "C" and (self.folder / "dev.json").exists():
            self.touch(ago=-LONGEST_TEST)

    def touch(self, ago=0):
        os.utime(self.folder / "dev.json", (time.time() - ago,) * 2)

    def close(self):
        """As `app.close()`: the process may go on."""
        if "state" in self.marker:
            self.write("dev.json", self.marker | {"state": "closed"})
        else:
            (self.folder / "dev.json").unlink()

    def kill(self):
        self.process.kill()
        self.process.wait()


def service_call(name, ms=1.5, **more):
    service_name, method = name.removesuffix("!").split(".")
    return {"service": service_name, "method": method, "ms": ms, "ok": name[-1] != "!"} | more


def place_capture(capture, project, pid=None):
    """Copy recorded files into a project. With a pid, its boot is live."""
    folder = Path(
        project, "dist" if capture.name.endswith("build-only") else "node_modules", ".taujs"
    )
    shutil.copytree(capture, folder, copy_function=shutil.copyfile)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    for path in folder.rglob("dev.json"):
        if pid:
            replace_file(path, json.loads(path.read_text()) | {"pid": pid})
            os.utime(path, (time.time() + LONGEST_TEST,) * 2)
        else:
            path.unlink()


def stored_bytes(home):
    """Everything that the histories of a home hold on disk."""
    return b"".join(path.read_bytes() for path in Path(home).glob("history/*/*"))
