"""A sandbox for the installed command, and a host that attaches to it over real stdio."""

import itertools
import json
import os
import queue
import subprocess
import sys
import threading
from pathlib import Path

GROUNDWIRE = str(Path(sys.executable).with_name("groundwire"))
LEGACY = "2025-11-25"
MODERN = "2026-07-28"


class Sandbox:
    """An empty home and project. Change `env` before attaching or running."""

    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self.home = self.folder / "home"
        self.vendor = self.home / "vendor"
        self.project = self.folder / "project"
        self.project.mkdir(parents=True, exist_ok=True)
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder / "user"),
            "GROUNDWIRE_HOME": str(self.home),
            "GROUNDWIRE_UPSTREAM": (self.folder / "upstream").as_uri(),
            "GROUNDWIRE_OFFLINE": "1",
        }
        self._hosts = []

    def online(self, upstream):
        """Allow fetching from a local upstream, given as a `file://` URL."""
        assert upstream.startswith("file://")
        self.env["GROUNDWIRE_UPSTREAM"] = upstream
        self.env.pop("GROUNDWIRE_OFFLINE", None)

    def attach(self, *flags, root=None, env=None, protocol=LEGACY):
        """A host on `groundwire mcp`, past its handshake unless `protocol` is None."""
        argv = [GROUNDWIRE, "mcp", "--root", str(root or self.project), *flags]
        host = Host(argv, {**self.env, **(env or {})}, self.folder)
        self._hosts.append(host)
        return host.start(protocol) if protocol else host

    def run(self, *arguments, cwd=None, env=None, stdin=""):
        return subprocess.run(
            [GROUNDWIRE, *map(str, arguments)],
            cwd=cwd or self.project,
            env={**self.env, **(env or {})},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=150,
        )

    def status(self):
        return json.loads(self.run("status", "--json").stdout)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for host in self._hosts:
            host.close()
        if Path(self.env["GROUNDWIRE_HOME"], "run").exists():
            self.run("stop", cwd=self.folder)


class Host:
    """`ask` expects a success and `refused` a failure; `call` gives either."""

    def __init__(self, argv, env, cwd):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(argv, env=env, cwd=cwd, stdin=pipe, stdout=pipe)
        self.unclaimed = []
        self.greeting = None
        self._meta = {}
        self._ids = itertools.count(1)
        self._lines = queue.Queue()
        self._reading = threading.Event()
        self._reading.set()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                self._lines.put(line)
                self._reading.wait()
        self._lines.put(b"")

    def stop_reading(self):
        self._reading.clear()

    def start(self, protocol):
        client = {"name": "tests", "version": "1"}
        if protocol == MODERN:
            self._meta = {
                "io.modelcontextprotocol/protocolVersion": protocol,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client,
            }
            self.greeting = self.request("server/discover")
        else:
            hello = {"protocolVersion": protocol, "capabilities": {}, "clientInfo": client}
            self.greeting = self.request("initialize", **hello)
            self.notify("notifications/initialized")
        return self

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def notify(self, method, /, **params):
        self.write(
            json.dumps({"jsonrpc": "2.0", "method": method, "params": params}).encode() + b"\n"
        )

    def send(self, method, /, **params):
        """Send a request without waiting, and give its id."""
        if meta := {**self._meta, **params.get("_meta", {})}:
            params["_meta"] = meta
        frame = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        self.write(json.dumps(frame).encode() + b"\n")
        return frame["id"]

    def expect(self, wanted, seconds=120):
        """The first frame, received already or still to come, that `wanted` accepts."""
        for frame in self.unclaimed:
            if wanted(frame):
                self.unclaimed.remove(frame)
                return frame
        while True:
            line = self._lines.get(timeout=seconds)
            assert line, "the relay closed its output"
            frame = json.loads(line)
            assert frame["jsonrpc"] == "2.0"
            if wanted(frame):
                return frame
            self.unclaimed.append(frame)

    def response(self, sent):
        return self.expect(lambda frame: frame.get("id") == sent and "method" not in frame)

    def notification(self, method):
        return self.expect(lambda frame: frame.get("method") == method, seconds=30)

    def request(self, method, /, **params):
        frame = self.response(self.send(method, **params))
        assert "result" in frame, frame
        return frame["result"]

    def tools(self):
        return [tool["name"] for tool in self.request("tools/list")["tools"]]

    def outcome(self, tool, arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        answer = json.loads(result["content"][0]["text"])
        assert answer == result["structuredContent"]
        assert answer.get("reason") != "internal_error", answer
        return answer, result.get("isError", False)

    def call(self, tool, /, **arguments):
        return self.outcome(tool, arguments)[0]

    def ask(self, tool, /, **arguments):
        answer, failed = self.outcome(tool, arguments)
        assert not failed, answer
        return answer

    def refused(self, tool, /, **arguments):
        answer, failed = self.outcome(tool, arguments)
        assert failed, answer
        return answer

    def close(self):
        self._reading.set()
        try:
            self.process.stdin.close()
            self.process.wait(10)
        except (OSError, subprocess.TimeoutExpired):
            self.process.kill()
            self.process.wait()
