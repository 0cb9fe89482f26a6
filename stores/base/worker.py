"""Heavy computation in a process of its own, so that it never delays another host's call.

A worker does one job and exits, which gives its memory back. Both ends are here: the job goes
down stdin, and progress and the outcome come back up stdout, as pickles with a length in front.
This module is the worker's `__main__`, so the worker pays for whatever it imports at the top.
"""

import gc
import os
import pickle
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, ParamSpec, TypeVar

from .refusal import Refusal

P = ParamSpec("P")
T = TypeVar("T")

Progress = Callable[[str, float | None, float | None], None]
"""Takes what is being done and, where known, how much is done and out of how much."""

_LENGTH_BYTES = 8
_channel: BinaryIO | None = None


class Worker:
    """`await Worker(home).run(function, *arguments)`, for a function at the top of a module.

    Refusals and `OSError`s arrive as themselves. Cancelling the call ends the process.
    """

    def __init__(self, home: Path, progress: Progress | None = None) -> None:
        self._home = home
        self._progress = progress

    async def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        import trio

        from .children import spawn

        job = pickle.dumps((function, args, kwargs), pickle.HIGHEST_PROTOCOL)
        cwd = self._home if self._home.is_dir() else Path("/")
        argv = [sys.executable, "-P", "-c", f"import {__name__} as worker; worker.serve()"]
        async with spawn(argv, cwd=cwd, env=None, stdin=True) as child:
            received = bytearray()
            try:
                await child.send(job)
            except trio.BrokenResourceError:
                raise _crashed("it did not start") from None
            async for chunk in child.stdout:
                received += chunk
                while (message := _take(received)) is not None:
                    kind, payload = message
                    if kind == "result":
                        return payload
                    if kind == "error":
                        raise payload
                    if self._progress:
                        self._progress(*payload)
            raise _crashed(f"exit code {await child.process.wait()}")


def report(doing: str, done: float | None = None, total: float | None = None) -> None:
    """From inside a job: pass progress to whoever asked for it. Elsewhere this does nothing."""
    _send("progress", (doing, done, total))


def serve() -> None:
    global _channel
    _channel = os.fdopen(os.dup(1), "wb")
    discard = os.open(os.devnull, os.O_WRONLY)
    os.dup2(discard, 1)
    os.dup2(discard, 2)
    gc.set_threshold(1_000_000)  # A job builds millions of objects and keeps nearly all of them.
    try:
        function, args, kwargs = pickle.load(sys.stdin.buffer)
        _send("result", function(*args, **kwargs))
    except (Refusal, OSError) as error:
        _send("error", error)
    except Exception:
        _send("error", RuntimeError(f"in the worker:\n{traceback.format_exc()}"))
    os._exit(0)


def _send(kind: str, payload: object) -> None:
    if _channel is not None:
        data = pickle.dumps((kind, payload), pickle.HIGHEST_PROTOCOL)
        _channel.write(len(data).to_bytes(_LENGTH_BYTES))
        _channel.write(data)
        _channel.flush()


def _take(received: bytearray) -> tuple[str, Any] | None:
    end = _LENGTH_BYTES + int.from_bytes(received[:_LENGTH_BYTES])
    if len(received) < end:
        return None
    message = pickle.loads(received[_LENGTH_BYTES:end])
    del received[:end]
    return message


def _crashed(how: str) -> Refusal:
    message = f"The worker process ended before it answered ({how}). Try again."
    return Refusal("worker_crashed", message).for_now()
