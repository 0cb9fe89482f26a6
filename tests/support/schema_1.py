"""A history that groundwire 0.1.0 wrote, and the script that had it do so.

    PYTHONPATH=tests python -m support.schema_1 PATH_TO_THE_GROUNDWIRE_COMMAND_OF_0.1.0

Its daemon was stopped after the first boot and killed after the second, so some records are in the
database and some only in its journal. Every planted secret holds `MARK`.
"""

import json
import os
import signal
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from .taujs import ROUTES, DevServer, route

FIXTURE = Path(__file__).parents[1] / "stores/taujs/schema_1.tar.xz"
MARK = "Zq7"
ORDINARY = 60
_STORED = ("history.sqlite3", "history.sqlite3-wal")


def place_history(archive, app):
    """Give `app` that history. Returns the server's files at the end, and the requests by boot."""
    archive.claim(app)
    with tarfile.open(FIXTURE) as tar:
        files = {member.name: tar.extractfile(member).read() for member in tar}
    for name in _STORED:
        (archive.folder / name).write_bytes(files.pop(name))
    return files, json.loads(files.pop("boots.json"))


def _serve(server):
    for number in range(ORDINARY):
        server.request(f"ok-{number}", calls=["cart.read"], keys=["page"])
        server.log(f"ok-{number}", f"served {number}", level="warn", shelf="poetry")
    server.request("verify", "/verify", "/verify", keys=["page"], error=f"bad token={MARK}a page=3")
    server.log("verify", f"no user has {MARK}a", url=f"/verify?token={MARK}a&page=3")
    server.request("bare", "/boom", "/boom", keys=[f"{MARK}bx9k"])
    server.log("bare", "Starting SSR:", level="warn", args=[f"/boom?{MARK}bx9k"])
    server.request("path", f"/reset/{MARK}cx9k", "/reset/:token", error=f"{MARK}cx9k is spent")
    server.log("path", "resetting", params={"id": "7"}, pwd=f"{MARK}d")
    server.request("shapes", error=f"postgres://app:{MARK}e@db/shop refused")
    for text in (f"Bearer {MARK}f", f"Cookie: a={MARK}g", f"using sk_{'live'}_{MARK}h"):
        server.log(
            "shapes", text, error={"message": text, "stack": f"{text}\n    at f (/a.ts:1:2)"}
        )
    server.log("orphan", f"password={MARK}i", httpStatus="500", url="/gift", route="/gift")
    server.flush()


def _record(command, scratch):
    app, home = scratch / "app", scratch / "home"
    env = {**os.environ, "GROUNDWIRE_HOME": str(home), "GROUNDWIRE_OFFLINE": "1"}

    def run(*arguments):
        return subprocess.check_output([command, *arguments], cwd=app, env=env)

    boots = {}
    for is_last in (False, True):
        server = DevServer(app, routes=[*ROUTES, route(f"/in/sk_{'live'}_{MARK}jx9kx9k")])
        server.marker["graph"] = "/srv/shop/node_modules/.taujs/graph.json"
        server.start()
        (app / "package.json").write_text("{}")
        _serve(server)
        run("call", "taujs_overview")
        server.kill()
        run("call", "taujs_overview")
        if is_last:
            os.kill(json.loads(run("status", "--json"))["pid"], signal.SIGKILL)
        else:
            run("stop")
        boots[server.id] = {"episodes": server.episodes, "logs": server.logs}
    (scratch / "boots.json").write_text(json.dumps(boots))
    stored = [path for name in _STORED for path in home.glob(f"history/*/{name}")]
    rings = [server.folder / name for name in ("episodes.ndjson", "logs.ndjson")]
    with tarfile.open(FIXTURE, "w:xz") as tar:
        for path in (*stored, *rings, scratch / "boots.json"):
            member = tarfile.TarInfo(path.name)
            member.size = path.stat().st_size
            with path.open("rb") as file:
                tar.addfile(member, file)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        _record(sys.argv[1], Path(folder).resolve())
