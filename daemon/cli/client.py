"""A small MCP client over stdio. The commands, the demo and the benchmarks all ask through it."""

import contextlib
import itertools
import subprocess
import sys
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any

import msgspec

from ...stores.base.refusal import Refusal
from .. import VERSION

Json = dict[str, Any]
RELAY = (sys.executable, "-P", "-m", "groundwire.daemon", "mcp")


class Client:
    def __init__(self, process: "subprocess.Popen[bytes]", name: str) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        self.process = process
        self.on_progress: Callable[[str], None] | None = None
        self._requests, self._answers = process.stdin, process.stdout
        self._ids = itertools.count(1)
        about = {"name": name, "version": VERSION}
        hello: Json = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about}
        self.greeting = self.request("initialize", hello)
        self._send({"method": "notifications/initialized"})

    def request(self, method: str, params: Json | None = None) -> Json:
        sent = next(self._ids)
        self._send({"id": sent, "method": method, "params": params or {}})
        for line in self._answers:
            frame = msgspec.json.decode(line)
            if frame.get("method") == "notifications/progress" and self.on_progress:
                self.on_progress(frame["params"].get("message", ""))
            elif "error" in frame:
                raise Refusal("protocol_error", frame["error"]["message"])
            elif "result" in frame and frame["id"] == sent:
                return frame["result"]
        raise Refusal("server_gone", "The server ended without answering.")

    def call(self, tool: str, arguments: Mapping[str, object] | None = None) -> tuple[Json, bool]:
        """The answer of a server that gives JSON, and whether it is a failure."""
        result = self._call(tool, arguments)
        return result["structuredContent"], result.get("isError", False)

    def read(self, tool: str, arguments: Mapping[str, object] | None = None) -> tuple[str, bool]:
        """The answer's text, in whichever form, and whether it is a failure."""
        result = self._call(tool, arguments)
        return result["content"][0]["text"], result.get("isError", False)

    def ask(self, tool: str, arguments: Mapping[str, object] | None = None) -> Json:
        """The answer. A failure is raised as the refusal that it was."""
        answer, failed = self.call(tool, arguments)
        if failed:
            raise Refusal(answer.pop("reason"), answer.pop("message"), **answer)
        return answer

    def _call(self, tool: str, arguments: Mapping[str, object] | None) -> Json:
        params: Json = {"name": tool, "arguments": arguments or {}}
        if self.on_progress:
            params["_meta"] = {"progressToken": tool}
        return self.request("tools/call", params)

    def _send(self, frame: Json) -> None:
        with contextlib.suppress(BrokenPipeError):  # Reading will say what became of the server.
            self._requests.write(msgspec.json.encode({"jsonrpc": "2.0", **frame}) + b"\n")
            self._requests.flush()


@contextlib.contextmanager
def attached(
    argv: Sequence[str] = RELAY,
    *,
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
    name: str = "groundwire",
    kind: type[Client] = Client,
) -> Generator[Client]:
    """A client of the server that `argv` starts: by default, a relay to our own daemon."""
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=nowhere, env=env, cwd=cwd)
    with contextlib.suppress(BrokenPipeError), process:
        try:
            yield kind(process, name)
        finally:
            process.terminate()
