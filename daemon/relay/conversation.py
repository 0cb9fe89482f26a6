"""What a relay must know of a conversation in order to outlive the daemon. No I/O.

    the host sends                 the conversation         when the daemon dies
    -----------------------------  -----------------------  ------------------------------------
    any request                    awaits its answer        it gets an error, and is not replayed
    notifications/cancelled        stops awaiting it        nothing
    initialize, once answered      keeps the handshake      the next daemon is given it again
    resources/subscribe, answered  keeps the subscription   it is made again, and fired once
    resources/unsubscribe          drops it                 nothing

`subscriptions/listen` is a request that is never answered, so it is ended with an error.
"""

import json
from collections.abc import Callable
from typing import Any, cast

ACKNOWLEDGED = "notifications/subscriptions/acknowledged"
SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"

_RESTORED = "groundwire-restored:"
_INTERNAL_ERROR = -32603

Frame = dict[str, Any]


class Conversation:
    def __init__(self) -> None:
        self.subscriptions: dict[str, None] = {}
        self.acknowledged: dict[str | int, Callable[[], bytes]] = {}
        """The streams that the relay acknowledged, each with what replaces the daemon's word."""
        self._awaited: dict[str | int, tuple[str, Frame]] = {}
        self._handshake: Frame | None = None
        self._restoring = 0

    @property
    def restoring(self) -> bool:
        """Whether answers are due that the host must not see."""
        return self._restoring > 0 or bool(self.acknowledged)

    def host_sent(self, line: bytes) -> None:
        frame = as_object(parse(line))
        method, params = frame.get("method"), as_object(frame.get("params"))
        if method == "notifications/cancelled" and is_id(params.get("requestId")):
            self._awaited.pop(params["requestId"], None)
            self.acknowledged.pop(params["requestId"], None)
        elif isinstance(method, str) and is_id(frame.get("id")):
            self._awaited[frame["id"]] = (method, {} if method == "tools/call" else params)

    def daemon_sent(self, line: bytes) -> None:
        # Results are long, and the daemon writes them last: the head is enough.
        head, is_result, _ = line.partition(b',"result":')
        frame = as_object(parse(head + b"}" if is_result else line))
        if "method" in frame or not is_id(frame.get("id")):
            return
        method, params = self._awaited.pop(frame["id"], ("", {}))
        if is_result and method == "initialize":
            self._handshake = params
        elif is_result and method == "resources/subscribe":
            self.subscriptions[params["uri"]] = None
        elif is_result and method == "resources/unsubscribe":
            self.subscriptions.pop(params["uri"], None)

    def abandon(self, message: str) -> bytes:
        """Errors for every request in flight."""
        error = {"code": _INTERNAL_ERROR, "message": message}
        awaited, self._awaited, self._restoring = self._awaited, {}, 0
        for request in awaited:
            self.acknowledged.pop(request, None)
        return b"".join(encode(id=request, error=error) for request in awaited)

    def restore(self) -> bytes:
        """What brings a new daemon to where the old one was."""
        self._restoring = 0
        if self._handshake is None:
            return b""
        self._restoring = 1 + len(self.subscriptions)
        lines = [
            encode(id=_RESTORED, method="initialize", params=self._handshake),
            encode(method="notifications/initialized"),
        ]
        for uri in self.subscriptions:
            lines.append(
                encode(id=_RESTORED + uri, method="resources/subscribe", params={"uri": uri})
            )
        return b"".join(lines)

    def opened_with(self, request: Frame) -> bytes:
        """The relay has answered the host's first request. This tells the daemon of it."""
        if request["method"] == "initialize":
            self._handshake = request["params"]
        self._restoring += 1
        return encode(id=_RESTORED, method=request["method"], params=request["params"])

    def instead_of(self, line: bytes) -> bytes | None:
        """What the host gets in place of an answer to ourselves; None for any other line."""
        frame = as_object(parse(line))
        if frame.get("method") == ACKNOWLEDGED:
            replace = self.acknowledged.pop(frame["params"]["_meta"][SUBSCRIPTION], None)
            return replace() if replace else None
        request = frame.get("id")
        if not isinstance(request, str) or not request.startswith(_RESTORED):
            return None
        self._restoring -= 1
        uri = request.removeprefix(_RESTORED)
        return encode(method="notifications/resources/updated", params={"uri": uri}) if uri else b""


def parse(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def as_object(value: object) -> Frame:
    return cast(Frame, value) if isinstance(value, dict) else {}


def is_id(value: object) -> bool:
    return type(value) in (str, int)


def encode(**fields: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **fields}, separators=(",", ":")).encode() + b"\n"
