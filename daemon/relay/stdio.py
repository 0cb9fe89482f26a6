"""`groundwire mcp`: carries lines between a host's stdio and the daemon's socket.

It runs once per host and on the way to every answer, so it imports almost nothing and reads no
JSON as lines pass. It only notes them, and brings its `Conversation` up to date in batches, or
when the daemon dies. Only where the daemon is slow to welcome it does it load a `StandIn`.
"""

import _socket
import os
import select
import sys
import time

from ..paths import home_of, run_folder, was_upgraded
from .frames import REFUSED, WELCOME, Lines, attach_hello
from .launch import Socket, connect, dial, working_directory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from .conversation import Conversation
    from .stand_in import StandIn

_STDIN, _STDOUT = 0, 1
_CHUNK_BYTES = 256 * 1024
# Past this backlog in one direction the relay stops reading, and the sender waits.
_BACKLOG_BYTES = 4 * 1024 * 1024
_NOTED_LINES = 64
# A dying daemon may still accept a connection. One that cannot start would accept them for ever.
_MOST_FALSE_STARTS = 3
# A running daemon welcomes a relay well within this, which is less than a stand-in takes to load.
_WELCOME_SECONDS = 0.015

# The daemon has missed this many seconds of heartbeats when it is given up for frozen.
_SILENCE_SECONDS = 15

_FROZEN = (
    f"The groundwire daemon has been silent for {_SILENCE_SECONDS} s: it is frozen, or was stopped "
    "by a signal. `groundwire stop` ends it, and the next call starts another."
)
_UPGRADED = "groundwire was upgraded or removed. Restart the host's groundwire server."
_DIED = (
    "The groundwire daemon stopped before it answered, and the call was not repeated. "
    "The next call starts a new daemon; `groundwire logs` may say what happened."
)


def relay(flags: dict[str, str]) -> "NoReturn":
    """`flags` are the keyword arguments of `settings.open_session`."""
    cwd = working_directory()
    home = home_of(os.environ, cwd)
    try:
        carrier = _Relay(home, attach_hello(cwd, flags))
    except OSError as error:
        _say(f"no daemon can run in {home} ({error}); serving from this process")
        from ..server.standalone import serve_stdio

        serve_stdio(flags)
        sys.exit(0)
    blocking = os.get_blocking(_STDOUT)
    os.set_blocking(_STDOUT, False)
    try:
        carrier.stand_in_if_slow(cwd, flags)
        carrier.run()
    except (BrokenPipeError, ConnectionResetError, KeyboardInterrupt):
        pass  # The host has gone.
    finally:
        os.set_blocking(_STDOUT, blocking)
    sys.exit(carrier.status)


class _Link:
    """One connection to one daemon."""

    def __init__(self, socket: Socket, opening: bytes) -> None:
        socket.setblocking(False)
        self.socket = socket
        self.outbox = bytearray(opening)
        self.lines = Lines(limit=float("inf"))
        self.welcomed = False
        self.heard_at = time.monotonic()
        self.latest: list[bytes] = []
        """The host's lines until the welcome, and from then on only its last."""


class _Relay:
    def __init__(self, home: str, hello: bytes) -> None:
        self.status = 0
        self._home = home
        self._hello = hello
        running = dial(run_folder(home))
        self._patience = _WELCOME_SECONDS if running else 0
        self._link: _Link | None = _Link(running or connect(home), hello)
        self._host_lines = Lines()
        self._host_open = True
        self._to_host = bytearray()
        self._refusal: str | None = None
        self._false_starts = 0
        self._noted: list[tuple[bool, bytes]] = []
        self._conversation: Conversation | None = None
        self._stand_in: StandIn | None = None

    def stand_in_if_slow(self, cwd: str, flags: dict[str, str]) -> None:
        """A daemon that is starting, busy, frozen or broken must not keep a host waiting."""
        self._flush()
        link = self._link
        if link and select.select([link.socket], (), (), self._patience)[0]:
            self._read_daemon(link)
            if link.welcomed or self._refusal:
                return
        try:
            from .stand_in import StandIn

            self._stand_in = StandIn(cwd, flags)
        except Exception as error:
            _say(f"waiting for the daemon, since the relay cannot answer for it: {error!r}")
            return
        if self._stand_in.refusal:
            self._refuse(self._stand_in.refusal)
            if self._link:
                self._lose(self._link)

    def _refuse(self, message: str) -> None:
        self._refusal, self.status = message, 2
        _say(message)

    def run(self) -> None:
        while self._host_open or self._link or self._to_host:
            link = self._link
            readers: list[int] = []
            writers = [_STDOUT] if self._to_host else []
            if self._host_open and (link is None or len(link.outbox) < _BACKLOG_BYTES):
                readers.append(_STDIN)
            if link and len(self._to_host) < _BACKLOG_BYTES:
                readers.append(link.socket.fileno())
            if link and link.outbox:
                writers.append(link.socket.fileno())
            patience = link and max(0, link.heard_at + _SILENCE_SECONDS - time.monotonic())
            readable, _, _ = select.select(readers, writers, (), patience)
            if link and link.socket.fileno() in readable:
                self._read_daemon(link)
            elif link and link.socket.fileno() not in readers:
                link.heard_at = time.monotonic()  # It is we who are not listening.
            elif link and patience == 0:
                self._lose(link, _FROZEN)
            if not self._host_open and _has_no_reader(_STDOUT):
                return
            if _STDIN in readable:
                self._read_host()
            self._flush()
            if len(self._noted) > _NOTED_LINES and not self._noted[-1][0]:
                self._settled()

    def _read_host(self) -> None:
        try:
            chunk = os.read(_STDIN, _CHUNK_BYTES)
        except BlockingIOError:
            return
        for line in self._host_lines.feed(chunk):
            if self._refusal or not self._answer_for_daemon(line):
                self._forward(line)
        self._host_open = self._host_open and bool(chunk)

    def _answer_for_daemon(self, line: bytes) -> bool:
        stand_in = self._stand_in
        if stand_in is None:
            return False
        from .conversation import as_object, parse

        frame, had_opened = as_object(parse(line)), stand_in.opening is not None
        if acknowledgement := stand_in.acknowledgement(frame):
            self._to_host += acknowledgement
            self._settled().acknowledged[frame["id"]] = lambda: stand_in.corrections(frame)
            return False  # The stream itself is the daemon's.
        answer = stand_in.answer(frame)
        self._to_host += answer or b""
        if stand_in.opening and not had_opened:
            opening = self._settled().opened_with(stand_in.opening)
            if self._link:
                self._link.outbox += opening
        return answer is not None

    def _forward(self, line: bytes) -> None:
        failure = self._refusal or (None if self._link else self._reconnect())
        self._noted.append((True, line))
        if failure:
            self._to_host += self._settled().abandon(failure)
            self._host_open = self._host_open and not self._refusal
        elif self._link:
            self._link.outbox += line + b"\n"
            self._link.latest = [line] if self._link.welcomed else [*self._link.latest, line]

    def _read_daemon(self, link: _Link) -> None:
        unread = bool(link.outbox)
        try:
            chunk = link.socket.recv(_CHUNK_BYTES)
        except BlockingIOError:
            return
        except OSError as error:
            # A reset means that the daemon died with our last bytes unread.
            chunk, unread = b"", unread or isinstance(error, ConnectionResetError)
        if not chunk:
            self._lose(link, unread=unread)
            return
        link.heard_at = time.monotonic()
        for line in link.lines.feed(chunk):
            if not link.welcomed:
                link.welcomed = line == WELCOME
                link.latest = link.latest[-1:]
                if line.startswith(REFUSED):
                    self._refuse(line.removeprefix(REFUSED).decode())
                elif link.welcomed and self._stand_in:
                    self._to_host += self._stand_in.corrections()
                    self._stand_in = None
            elif (
                self._conversation
                and self._conversation.restoring
                and (substitute := self._conversation.instead_of(line)) is not None
            ):
                self._to_host += substitute
            else:
                self._noted.append((False, line))
                self._to_host += line + b"\n"

    def _lose(self, link: _Link, cause: str | None = None, *, unread: bool = False) -> None:
        """A call that the daemon never read was never in flight, and goes to the next daemon."""
        link.socket.close()
        self._link = None
        self._false_starts = 0 if link.welcomed else self._false_starts + 1
        retrying = self._false_starts < _MOST_FALSE_STARTS and not (self._refusal or cause)
        unsent: list[bytes] = []
        for line in link.latest if retrying and (unread or not link.welcomed) else ():
            if (True, line) in self._noted:
                self._noted.remove((True, line))
                unsent.append(line)
        conversation = self._settled()
        errors = conversation.abandon(self._refusal or cause or self._why_it_ended())
        self._to_host += errors
        if self._refusal and errors:
            self._host_open = False
        for line in unsent:
            self._forward(line)
        if retrying and conversation.subscriptions and self._host_open and not self._link:
            self._reconnect()

    def _why_it_ended(self) -> str:
        return _UPGRADED if self._false_starts and was_upgraded() else _DIED

    def _reconnect(self) -> str | None:
        try:
            self._link = _Link(connect(self._home), self._hello + self._settled().restore())
        except OSError as error:
            return f"The groundwire daemon could not be started in {self._home}: {error}."
        return None

    def _flush(self) -> None:
        if link := self._link:
            try:
                if link.outbox:
                    del link.outbox[: link.socket.send(link.outbox)]
                if not link.outbox and not self._host_open:
                    link.socket.shutdown(_socket.SHUT_WR)  # The daemon answers what it has.
            except OSError:
                pass  # Either it is full, or reading it will show that the daemon has gone.
        if self._to_host:
            try:  # noqa: SIM105 (contextlib is slow to import)
                del self._to_host[: os.write(_STDOUT, self._to_host)]
            except BlockingIOError:
                pass

    def _settled(self) -> "Conversation":
        """The conversation, told of all the lines noted so far."""
        if self._conversation is None:
            from .conversation import Conversation

            self._conversation = Conversation()
        for from_host, line in self._noted:
            (self._conversation.host_sent if from_host else self._conversation.daemon_sent)(line)
        self._noted.clear()
        return self._conversation


def _has_no_reader(descriptor: int) -> bool:
    poll = select.poll()
    poll.register(descriptor, select.POLLOUT)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0))


def _say(message: str) -> None:
    print(f"groundwire: {message}", file=sys.stderr)
