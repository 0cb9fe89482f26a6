"""The compiler's own language service, asked as an editor asks it: `tsserver`, or `tsc --lsp`."""

import contextlib
import itertools
import json
import subprocess
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from urllib.parse import unquote, urlparse

Json = dict[str, Any]


class Spot(NamedTuple):
    """An absolute path, a line from 1, and a character from 0 in UTF-16 units."""

    file: str
    line: int
    character: int


class LanguageServer(Protocol):
    def open(self, file: Path) -> None: ...

    def references(self, spot: Spot) -> list[Spot]: ...


class _Pipes:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        self._requests, self._answers = process.stdin, process.stdout
        self.ids = itertools.count(1)

    def write(self, data: bytes) -> None:
        self._requests.write(data)
        self._requests.flush()

    def read(self) -> Json:
        """Both servers put a Content-Length before each message."""
        for header in self._answers:
            if header.startswith(b"Content-Length:"):
                while self._answers.readline().strip():
                    pass
                return json.loads(self._answers.read(int(header.split(b":")[1])))
        raise RuntimeError("the language server ended")


class TsServer:
    def __init__(self, pipes: _Pipes) -> None:
        self._pipes = pipes

    def open(self, file: Path) -> None:
        self.request("updateOpen", {"openFiles": [{"file": str(file)}]})

    def references(self, spot: Spot) -> list[Spot]:
        asked = {"file": spot.file, "line": spot.line, "offset": spot.character + 1}
        found = self.request("references", asked)["refs"]
        return [Spot(it["file"], it["start"]["line"], it["start"]["offset"] - 1) for it in found]

    def request(self, command: str, arguments: Json) -> Any:
        sent = next(self._pipes.ids)
        request = {"seq": sent, "type": "request", "command": command, "arguments": arguments}
        self._pipes.write(json.dumps(request).encode() + b"\n")
        while (answer := self._pipes.read()).get("request_seq") != sent:
            pass
        if not answer["success"]:
            raise RuntimeError(f"{command}: {answer['message']}")
        return answer.get("body")


class LspServer:
    _SETTINGS: Json = {"tsserver": {"automaticTypeAcquisition": {"enabled": False}}}  # noqa: RUF012

    def __init__(self, pipes: _Pipes, root: Path) -> None:
        self._pipes = pipes
        capabilities = {"workspace": {"configuration": True}}
        hello = {"processId": None, "rootUri": root.as_uri(), "capabilities": capabilities}
        # These are for typescript-language-server, whose syntax server would answer in part.
        options = {
            "disableAutomaticTypingAcquisition": True,
            "tsserver": {"useSyntaxServer": "never"},
        }
        self.request("initialize", {**hello, "initializationOptions": options})
        self._send({"method": "initialized", "params": {}})

    def open(self, file: Path) -> None:
        language = "typescript" if "ts" in file.suffix else "javascript"
        document = {
            "uri": file.as_uri(),
            "languageId": f"{language}react" if file.suffix.endswith("x") else language,
            "version": 1,
            "text": file.read_bytes().decode("utf-8-sig"),
        }
        self._send({"method": "textDocument/didOpen", "params": {"textDocument": document}})

    def references(self, spot: Spot) -> list[Spot]:
        asked = {
            "textDocument": {"uri": Path(spot.file).as_uri()},
            "position": {"line": spot.line - 1, "character": spot.character},
            "context": {"includeDeclaration": True},
        }
        found: list[Json] = self.request("textDocument/references", asked) or []
        starts = [(unquote(urlparse(it["uri"]).path), it["range"]["start"]) for it in found]
        return [Spot(file, start["line"] + 1, start["character"]) for file, start in starts]

    def symbols(self, query: str) -> list[str]:
        return [found["name"] for found in self.request("workspace/symbol", {"query": query})]

    def request(self, method: str, params: Json) -> Any:
        sent = next(self._pipes.ids)
        self._send({"id": sent, "method": method, "params": params})
        while True:
            message = self._pipes.read()
            if message.get("method") == "workspace/configuration":
                settings = [self._SETTINGS] * len(message["params"]["items"])
                self._send({"id": message["id"], "result": settings})
            elif "method" in message and "id" in message:
                self._send({"id": message["id"], "result": None})
            elif "error" in message:
                raise RuntimeError(f"{method}: {message['error']['message']}")
            elif message.get("id") == sent:
                return message["result"]

    def _send(self, message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._pipes.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))


@contextlib.contextmanager
def language_server(root: Path) -> Generator[LanguageServer]:
    """That of the project's compiler. Neither fetches types, and both end with their input."""
    tsserver = (root / "node_modules/typescript/lib/tsserver.js").resolve()
    if tsserver.exists():
        argv = ["--max-old-space-size=8192", tsserver, "--disableAutomaticTypingAcquisition"]
        with _running(argv, root) as pipes:
            yield TsServer(pipes)
    else:
        with lsp_server(root) as server:
            yield server


@contextlib.contextmanager
def lsp_server(root: Path, script: Path | None = None) -> Generator[LspServer]:
    """The project's `tsc --lsp`, or typescript-language-server if its script is given."""
    compiler = (root / "node_modules/typescript/bin/tsc").resolve()
    with _running([script, "--stdio"] if script else [compiler, "--lsp", "--stdio"], root) as pipes:
        yield LspServer(pipes, root)


@contextlib.contextmanager
def _running(argv: Sequence[str | Path], root: Path) -> Generator[_Pipes]:
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        ["node", *argv], cwd=root, stdin=pipe, stdout=pipe, stderr=nowhere
    ) as process:
        yield _Pipes(process)
