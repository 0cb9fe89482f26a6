"""The line protocol of `groundwire ts tcg serve`, over the oracle's own tools."""

import sys
from collections import Counter
from collections.abc import Mapping
from typing import Any

import anyio.to_thread
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from .....stores.base.limits import MAX_MESSAGE_BYTES
from .....stores.base.refusal import Refusal
from .....stores.base.text import quoted
from .....stores.discipline.conform.context import read_context
from .....stores.discipline.conform.scope import ConformScope
from .....stores.discipline.enrichment import placement_among
from .....stores.discipline.project import Project
from .....stores.typescript.store import Oracle
from .....tools.arguments import read_arguments
from .....tools.boundary import run
from .....tools.call import Call
from .....tools.failures import as_refusal
from .....tools.json_form import as_data
from .....tools.registry import find_tool
from .....tools.reply import Reply
from .....tools.typescript.paths import file_in_root
from ....settings import open_session

Json = dict[str, Any]

_PROTOCOL = 1
_QUERIES = ("validate", "scope", "complete", "type")
#: The protocol's kinds of error. Any other refusal is the request's fault: `protocol`.
_KINDS = {
    "no_node": "node-missing",
    "no_typescript": "typescript-unresolvable",
    "broken_typescript": "typescript-unresolvable",
    "unsupported_typescript": "typescript-unresolvable",
    "compiler_crashed": "oracle-crashed",
    "internal_error": "oracle-crashed",
    "compiler_timeout": "timeout",
}


class _Request(Struct, frozen=True):
    proto: object = None
    id: object = None
    op: str = ""
    params: Json | None = None


class _Init(Struct, frozen=True):
    root: str | None = None
    cells_dir: str | None = None
    seam: str | None = None


class _Update(Struct, frozen=True):
    file: str
    content: str | None = None


async def consult(call: Call, query: str, given: Mapping[str, Any]) -> Reply:
    """A tool's whole reply, which is red for a file that has errors."""
    tool = find_tool(f"tcg_{query}", ["typescript"])
    return await run(tool, call, read_arguments(tool.name, tool.arguments, given))


async def serve_lines(call: Call) -> None:
    conversation = _Conversation(call)
    while not conversation.over and (line := await _read_line()):
        if line.strip():
            sys.stdout.buffer.write(msgspec.json.encode(await conversation.reply(line)) + b"\n")
            sys.stdout.buffer.flush()


async def _read_line() -> bytes:
    """A line over the limit comes back cut, one byte over, and the rest of it is dropped."""

    def read() -> bytes:
        line = rest = sys.stdin.buffer.readline(MAX_MESSAGE_BYTES + 1)
        while rest and not rest.endswith(b"\n"):
            rest = sys.stdin.buffer.readline(MAX_MESSAGE_BYTES)
        return line

    return await anyio.to_thread.run_sync(read, abandon_on_cancel=True)


class _Conversation:
    def __init__(self, call: Call) -> None:
        self.over = False
        self._runtime = call.runtime
        self._session = call.session
        self._layout: dict[str, str] = {}
        self._versions = Counter[str]()

    async def reply(self, line: bytes) -> Json:
        request = _Request()
        try:
            if len(line) > MAX_MESSAGE_BYTES:
                raise Refusal("too_large", "The request is over the limit of 16 MB.")
            request = msgspec.json.decode(line, type=_Request)
            outcome = {"ok": True, "result": await self._result(request)}
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            outcome = _error(Refusal("bad_request", f"The request is malformed: {error}."))
        except Exception as error:
            outcome = _error(as_refusal(error, "tcg serve"))
        return {"proto": _PROTOCOL, "id": request.id, **outcome}

    async def _result(self, request: _Request) -> object:
        if request.proto != _PROTOCOL:
            raise Refusal("bad_request", f"`proto` must be {_PROTOCOL}.")
        params, call = request.params or {}, Call(self._runtime, self._session)
        match request.op:
            case "init":
                return await self._init(msgspec.convert(params, _Init))
            case "update":
                return self._update(call, msgspec.convert(params, _Update))
            case "shutdown":
                self.over = True
                return {}
            case query if query in _QUERIES:
                answer = as_data((await consult(call, query, params)).answer)
                if query == "scope" and self._layout:
                    answer |= await self._placement(params["file"])
                return answer
            case other:
                ops = ", ".join(("init", "update", *_QUERIES, "shutdown"))
                raise Refusal("bad_request", f"There is no op {quoted(other)}. Choose from: {ops}.")

    async def _init(self, init: _Init) -> Json:
        if init.root is not None:
            self._session = open_session(self._session.env, ".", init.root)
        layout = {"cells_dir": init.cells_dir, "seam": init.seam}
        self._layout = {key: value for key, value in layout.items() if value is not None}
        oracle = Oracle.of(self._runtime, self._session)
        oracle.queries.unsaved.clear()
        summary = await oracle.queries.summary()
        return {
            "ts_version": summary.version,
            "config_file": summary.config_file,
            "root_files": summary.root_files,
        }

    def _update(self, call: Call, update: _Update) -> Json:
        file = file_in_root(call, update.file)
        unsaved = Oracle.of(self._runtime, self._session).queries.unsaved
        if update.content is None:
            unsaved.pop(file, None)
        else:
            unsaved[file] = update.content
        self._versions[file] += 1
        return {"version": self._versions[file]}

    async def _placement(self, file: str) -> Json:
        project = Project(self._runtime, self._session)
        tree = project.tree()
        policy = tree.conform_policy()
        keys = msgspec.to_builtins(policy.typescript) | self._layout
        typescript = msgspec.convert(keys, type(policy.typescript))
        cells = read_context(ConformScope(tree, replace(policy, typescript=typescript))).cells
        return msgspec.to_builtins(
            await placement_among(cells, project, file, project.store.extractor)
        )


def _error(refusal: Refusal) -> Json:
    kind = _KINDS.get(refusal.reason, "protocol")
    error = {"kind": kind, "detail": refusal.message, "reason": refusal.reason}
    if refusal.reason == "no_typescript":
        error["recipe"] = "npm install --save-dev typescript"
    return {"ok": False, "error": error}
