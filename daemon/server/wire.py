"""A byte stream as the two message streams that the SDK's server reads and writes.

Broken frames are answered here, and never reach the SDK. A tool's `structuredContent` goes round
the SDK too: it is encoded already, and is added here as the answer leaves.
"""

import json
import re
from collections import deque
from typing import Any, Self, cast

import anyio
import mcp_types as types
import msgspec
import trio
from mcp.shared.message import SessionMessage
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from ...stores.base.limits import MAX_MESSAGE_VALUES, MAX_NESTING
from ...stores.base.text import clip
from ...watchers.flight import Bell
from ..relay.frames import OVERSIZED, Lines

# With this many requests unanswered, a client is not read from until it reads.
_MOST_IN_FLIGHT = 1024
_CHUNK_BYTES = 256 * 1024

_ID = rb'"id"\s*:\s*(\d{1,15}|"[\w.:-]{0,99}")\s*'
_ID_AT_AN_END = re.compile(rb"^[^{]*\{[^{\[]*?%b,|%b(?:,[^{}\[\]]*)?\}\s*$" % (_ID, _ID))
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')


class BrokenFrame(Exception):
    pass


class Wire:
    """Both of the SDK's streams. Closing either leaves the connection to its owner."""

    def __init__(self, stream: trio.abc.Stream) -> None:
        self.calls = 0
        self.client: str | None = None
        self._revision: str | None = None
        """As the requests name it, in the revisions that have no handshake."""
        self._stream = stream
        self._splitter = Lines()
        self._lines: deque[bytes] = deque()
        self._ended = False
        self._writing = trio.StrictFIFOLock()
        self._in_flight: dict[object, str | None] = {}
        """The requests that await an answer, each with its `structuredContent` once known."""
        self._answered = Bell()

    @property
    def is_busy(self) -> bool:
        return bool(self._in_flight)

    async def close_when_cancelled(self) -> None:
        try:
            await anyio.sleep_forever()
        finally:
            await trio.aclose_forcefully(self._stream)

    async def read_line(self) -> bytes | None:
        while not self._lines and not self._ended:
            try:
                chunk = bytes(await self._stream.receive_some(_CHUNK_BYTES))
            except (trio.BrokenResourceError, trio.ClosedResourceError):
                chunk = b""
            self._lines += self._splitter.feed(chunk)
            self._ended = not chunk
        return self._lines.popleft() if self._lines else None

    async def peek_handshake(self) -> dict[str, Any] | None:
        """The parameters of the next message, which is left to be read, if it is `initialize`."""
        if (line := await self.read_line()) is None:
            return None
        self._lines.appendleft(line)
        try:
            message = _decode(line)
        except BrokenFrame:
            return None
        if isinstance(message, types.JSONRPCRequest) and message.method == "initialize":
            return message.params or {}
        return None

    async def write_line(self, line: bytes) -> None:
        """A client that has gone is no error: reading will show it."""
        try:
            self._writing.acquire_nowait()
        except trio.WouldBlock:
            await self._writing.acquire()
        try:
            # A call may be cancelled as its answer goes out, and half a line would ruin the rest.
            # Closing the stream ends a write that is stuck.
            with trio.CancelScope(shield=True):
                await self._stream.send_all(line + b"\n")
        except (trio.BrokenResourceError, trio.ClosedResourceError):
            self._in_flight.clear()
            self._answered.ring()
        finally:
            self._writing.release()

    async def receive(self) -> SessionMessage | Exception:
        while len(self._in_flight) >= _MOST_IN_FLIGHT:
            await self._answered.wait()
        while (line := await self.read_line()) is not None:
            try:
                message = _decode(line)
            except BrokenFrame as broken:
                await self.write_line(_rejection(line, self._revision, *broken.args))
                continue
            self._account_for(message)
            return SessionMessage(message)
        # A client that has only closed its side is still answered. One that is gone fails a write.
        while self._in_flight:
            await self._answered.wait()
        raise anyio.EndOfStream

    def add_structured(self, request: types.RequestId, encoded: str) -> None:
        if request in self._in_flight:
            self._in_flight[request] = encoded

    async def send(self, item: SessionMessage, /) -> None:
        message = item.message
        if isinstance(message, types.JSONRPCResponse):
            result = message.result
            if structured := self._in_flight.get(message.id):
                result["structuredContent"] = msgspec.Raw(structured)
            # The relay relies on `result` coming last.
            frame = {"jsonrpc": "2.0", "id": message.id, "result": result}
        else:
            frame = message.model_dump(by_alias=True, mode="json", exclude_unset=True)
        await self.write_line(msgspec.json.encode(frame))
        if isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
            self._in_flight.pop(message.id, None)
            if self._ended or len(self._in_flight) >= _MOST_IN_FLIGHT - 1:
                self._answered.ring()

    def _account_for(self, message: types.JSONRPCMessage) -> None:
        if isinstance(message, types.JSONRPCRequest):
            self.calls += message.method == "tools/call"
            self.client = self.client or _client_name(message.params or {})
            self._revision = self._revision or _revision_of(message.params or {})
            if message.method != "subscriptions/listen":
                self._in_flight[message.id] = None
        elif isinstance(message, types.JSONRPCNotification):
            cancelled = (message.params or {}).get("requestId")
            if message.method == "notifications/cancelled" and isinstance(cancelled, int | str):
                self._in_flight.pop(cancelled, None)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage | Exception:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None

    async def aclose(self) -> None:
        pass

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, exc_type: object, exc_val: object, exc_tb: object) -> None:
        pass


def _decode(line: bytes) -> types.JSONRPCMessage:
    if line.startswith(OVERSIZED):
        raise BrokenFrame(types.INVALID_REQUEST, "The message is over the limit of 16 MB.")
    if len(line) > MAX_MESSAGE_VALUES and _is_too_wide(line):
        problem = f"The message is over the limit of {MAX_MESSAGE_VALUES:,} values."
        raise BrokenFrame(types.INVALID_REQUEST, problem)
    too_deep = (types.INVALID_REQUEST, f"The message nests past the limit of {MAX_NESTING} levels.")
    try:
        frame = json.loads(line)
    except RecursionError:
        raise BrokenFrame(*too_deep) from None
    except ValueError as error:
        raise BrokenFrame(types.PARSE_ERROR, f"The message is not JSON: {error}.") from None
    if len(line) > 2 * MAX_NESTING and _is_too_deep(frame):
        raise BrokenFrame(*too_deep)
    try:
        if isinstance(frame, dict) and "method" in frame and "id" in frame:
            request = types.JSONRPCRequest.model_validate(frame)
            msgspec.json.encode((request.id, request.method))  # Both may be echoed.
            return request
        return types.jsonrpc_message_adapter.validate_python(frame, by_name=False)
    except (ValidationError, UnicodeEncodeError):
        problem = "The message is not a single JSON-RPC 2.0 object."
        raise BrokenFrame(types.INVALID_REQUEST, problem) from None


def _client_name(params: dict[str, Any]) -> str | None:
    match params:
        case {"clientInfo": {"name": str(name)}}:
            return clip(name, 60)
        case {"_meta": {types.CLIENT_INFO_META_KEY: {"name": str(name)}}}:
            return clip(name, 60)
        case _:
            return None


def _revision_of(params: dict[str, Any]) -> str | None:
    match params:
        case {"_meta": {types.PROTOCOL_VERSION_META_KEY: str(revision)}}:
            return revision
        case _:
            return None


def _is_too_wide(line: bytes) -> bool:
    """Told before decoding, since millions of empty lists take 30 times their size in memory."""
    bare = _STRING.sub(b"", line, MAX_MESSAGE_VALUES)
    return sum(map(bare.count, (b",", b"[", b"{"))) > MAX_MESSAGE_VALUES


def _is_too_deep(frame: object) -> bool:
    level: list[Any] = [frame]
    for _ in range(MAX_NESTING + 1):
        objects = [cast(dict[str, Any], item).values() for item in level if type(item) is dict]
        arrays = [cast(list[Any], item) for item in level if type(item) is list]
        if not objects and not arrays:
            return False
        level = [item for container in (*objects, *arrays) for item in container]
    return True


def _rejection(line: bytes, revision: str | None, code: int, message: str) -> bytes:
    """An error for a broken frame, with its id where one can be made out."""
    found = _ID_AT_AN_END.search(line if len(line) < 512 else line[:256] + line[-256:])
    text = found and (found[1] or found[2])
    request = None if not text else int(text) if text.isdigit() else text[1:-1].decode()
    return msgspec.json.encode(error_frame(request, code, message, revision))


def error_frame(
    request: types.RequestId | None, code: int, message: str, revision: str | None
) -> dict[str, object]:
    """An id that could not be read is null in JSON-RPC, and absent from revision 2026-07-28 on."""
    error = {"code": code, "message": message}
    if request is None and revision in MODERN_PROTOCOL_VERSIONS:
        return {"jsonrpc": "2.0", "error": error}
    return {"jsonrpc": "2.0", "id": request, "error": error}
