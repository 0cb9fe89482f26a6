"""What travels on the daemon's socket. The relay imports this, so it imports almost nothing.

Everything is lines. A client's first line is its hello: a verb, and for `attach` its working
directory, flags and environment. The daemon replies to `attach` with `WELCOME`, or with `REFUSED`
and a message. After a welcome both sides speak JSON-RPC, as on stdio, and the daemon also sends a
blank line as a heartbeat, by which each side learns that the other is frozen or gone.
"""

import os

from ...stores.base.limits import MAX_MESSAGE_BYTES

WELCOME = b"welcome"
REFUSED = b"refused "
OVERSIZED = b"oversized "
"""Begins a line that passed the limit. Only its two ends follow, where its id may be."""

HEARTBEAT_SECONDS = 2

_END_BYTES = 256


def attach_hello(cwd: str, flags: dict[str, str]) -> bytes:
    fields = [cwd, str(len(flags)), *map("=".join, (*flags.items(), *os.environ.items()))]
    return b"attach %b\n" % os.fsencode("\0".join(fields)).hex().encode()


def read_attach_hello(payload: bytes) -> tuple[dict[str, str], str, dict[str, str]]:
    """The environment, the working directory and the flags."""
    cwd, count, *settings = os.fsdecode(bytes.fromhex(payload.decode())).split("\0")
    pairs = [(name, value) for name, _, value in (item.partition("=") for item in settings)]
    return dict(pairs[int(count) :]), cwd, dict(pairs[: int(count)])


class Lines:
    """Splits a stream into lines, never holding more of one than `limit` bytes."""

    def __init__(self, limit: float = MAX_MESSAGE_BYTES) -> None:
        self._limit = limit
        self._partial = bytearray()
        self._oversized = False

    def feed(self, chunk: bytes) -> list[bytes]:
        """The lines that `chunk` completes, without their ends. An empty chunk ends the last."""
        *lines, rest = (chunk or b"\n").split(b"\n")
        if lines and self._partial:
            self._keep(lines[0])
            lines[0] = OVERSIZED * self._oversized + self._partial
            self._partial.clear()
            self._oversized = False
        self._keep(rest)
        return [line for line in lines if line and not line.isspace()]

    def _keep(self, piece: bytes) -> None:
        self._partial += piece
        if self._oversized or len(self._partial) > self._limit:
            self._oversized = True
            del self._partial[_END_BYTES:-_END_BYTES]
