"""The command that a host runs around each edit. Like the relay, it imports almost nothing."""

import _signal  # pyright: ignore[reportMissingImports] (`signal` would import `enum`)
import os
import sys
import time

from ..paths import home_of
from ..relay.frames import REFUSED, attach_hello
from ..relay.launch import connect, working_directory

# With the start of Python before it, this keeps within five seconds.
_PATIENCE_SECONDS = 4.7

STILL_CHECKING = "the check of this change is still running. Its result will follow a later tool."


def hook(host: str) -> None:
    """Send the host's message after a hello, and print the daemon's line unless it is blank."""
    gone_at, event = time.time() + _PATIENCE_SECONDS, ""
    # Whatever it is waiting for by then: its input, a lock, or a daemon that is slow to start.
    _signal.signal(_signal.SIGALRM, lambda *_: _leave(_when_late(host, event)))  # pyright: ignore
    _signal.setitimer(_signal.ITIMER_REAL, _PATIENCE_SECONDS)  # pyright: ignore
    try:
        message = sys.stdin.buffer.read().replace(b"\n", b" ").strip()
        event = _event_of(message)
        answer = _ask(host, message, gone_at) if message else b""
        if answer.startswith(REFUSED):
            os.write(2, b"groundwire: " + answer.removeprefix(REFUSED))
        elif answer.endswith(b"\n") and answer.strip():
            _leave(answer)
    except OSError as error:
        print(f"groundwire: the hook did nothing: {error}", file=sys.stderr, flush=True)
    _leave(_silence(event))


def _event_of(message: bytes) -> str:
    """Importing `json` would cost more than all the rest."""
    after_key = message.partition(b'"hook_event_name"')[2][:100]
    return after_key.partition(b'"')[2].partition(b'"')[0].decode(errors="replace")


def _silence(event: str) -> bytes:
    """Cursor may block a call whose hook succeeds with no verdict. This one skips no approval."""
    return b'{"permission":"allow"}\n' if event == "preToolUse" else b""


def _when_late(host: str, event: str) -> bytes:
    text = f'"groundwire: {STILL_CHECKING}"'
    if (host, event) == ("cursor", "postToolUse"):
        return f'{{"additional_context":{text}}}\n'.encode()
    if event in ("PostToolUse", "PostToolUseFailure", "AfterTool"):
        fields = f'"hookEventName":"{event}","additionalContext":{text}'
        return f'{{"hookSpecificOutput":{{{fields}}}}}\n'.encode()
    return _silence(event)


def _leave(reply: bytes) -> None:
    _signal.setitimer(_signal.ITIMER_REAL, 0)  # pyright: ignore
    try:
        sys.stdout.buffer.write(reply)
        sys.stdout.flush()
    finally:
        os._exit(0)  # Taking the interpreter down would cost a fifth of the whole run.


def _ask(host: str, message: bytes, gone_at: float) -> bytes:
    cwd = working_directory()
    hello = attach_hello(cwd, {"host": host, "gone_at": repr(gone_at)}).partition(b" ")[2]
    connection = connect(home_of(os.environ, cwd))
    connection.sendall(b"hook %b%b\n" % (hello, message))
    answer = b""
    while not answer.endswith(b"\n") and (chunk := connection.recv(65536)):
        answer += chunk
    return answer
