"""Child processes that never outlive us, even after `kill -9`.

Each child joins a new process group led by a guard: a shell that reads a pipe whose other end only
we hold. However we die, the pipe closes and the guard ends the group. The guard starts first, so
no child is ever unguarded.
"""

import contextlib
import os
import signal
import time
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from pathlib import Path
from subprocess import DEVNULL, PIPE

import anyio
import msgspec
import trio

from .refusal import Refusal

# SIGTERM comes first so that git removes its lock files.
_GUARD = ["/bin/sh", "-c", "trap '' TERM; read _; kill -s TERM 0; sleep 0.5; kill -s KILL 0"]
_GRACE_SECONDS = 0.5

Argv = Sequence[str | os.PathLike[str]]


class Child:
    """A running child. Someone must keep reading both of its outputs, or it will block."""

    def __init__(self, process: trio.Process, group: int) -> None:
        assert process.stdout is not None
        assert process.stderr is not None
        self.process = process
        self.stdout = process.stdout
        self.stderr = process.stderr
        self._group = group

    async def send(self, data: bytes) -> None:
        """Raises `trio.BrokenResourceError` where the child has gone."""
        assert self.process.stdin is not None
        await self.process.stdin.send_all(data)

    async def end(self) -> None:
        """End the child and its descendants. Its outputs can still be read to their end."""
        with anyio.CancelScope(shield=True):
            if self.process.returncode is None:
                _signal_group(self._group, signal.SIGTERM)
                with anyio.move_on_after(_GRACE_SECONDS):
                    await self.process.wait()
            _signal_group(self._group, signal.SIGKILL)
            self.process.kill()  # In case it left the group.
            await self.process.wait()


@contextlib.asynccontextmanager
async def spawn(
    argv: Argv, *, cwd: Path, env: Mapping[str, str] | None, stdin: bool = False
) -> AsyncGenerator[Child]:
    """Run a child for the length of a block. Its program is looked up on `env`'s PATH."""
    async with contextlib.AsyncExitStack() as stack:
        with anyio.CancelScope(shield=True):
            guard = await trio.lowlevel.open_process(
                _GUARD, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, cwd="/", env={}, process_group=0
            )  # pyright: ignore
            stack.push_async_callback(_reap, guard)
            try:
                process = await trio.lowlevel.open_process(
                    argv,
                    stdin=PIPE if stdin else DEVNULL,
                    stdout=PIPE,
                    stderr=PIPE,
                    cwd=cwd,
                    env=env,
                    process_group=guard.pid,
                )  # pyright: ignore
            except OSError as error:
                raise _not_started(os.fspath(argv[0]), error) from error
            stack.push_async_callback(_reap, process)
            child = Child(process, guard.pid)
            stack.push_async_callback(child.end)
        yield child  # pyright: ignore[reportPossiblyUnboundVariable]


class Finished(msgspec.Struct, frozen=True):
    code: int
    """Negative where a signal ended the child."""
    stdout: bytes
    stderr: bytes
    seconds: float
    timed_out: bool
    cut: bool
    """Whether an output passed `keep` bytes, so that only its beginning is here."""

    @property
    def ok(self) -> bool:
        return self.code == 0 and not self.timed_out


async def run(
    argv: Argv,
    *,
    cwd: Path,
    env: Mapping[str, str] | None,
    timeout: float,
    stdin: bytes | None = None,
    keep: int = 256 * 1024 * 1024,
    on_stderr: Callable[[bytes], None] | None = None,
) -> Finished:
    """Run a child to its end. It is ended, with its descendants, on timeout or cancellation."""
    began = time.perf_counter()
    stdout, stderr = bytearray(), bytearray()
    limit = anyio.move_on_after(timeout)
    async with (
        spawn(argv, cwd=cwd, env=env, stdin=stdin is not None) as child,
        anyio.create_task_group() as tasks,
    ):
        if stdin is not None:
            tasks.start_soon(_feed, child, stdin)
        tasks.start_soon(_collect, child.stdout, stdout, keep, None)
        tasks.start_soon(_collect, child.stderr, stderr, keep, on_stderr)
        with limit:
            await child.process.wait()
        await child.end()
        # A descendant that left the group could hold the pipes open for ever.
        tasks.cancel_scope.deadline = anyio.current_time() + 5
    return Finished(
        code=child.process.returncode or 0,
        stdout=bytes(stdout[:keep]),
        stderr=bytes(stderr[:keep]),
        seconds=time.perf_counter() - began,
        timed_out=limit.cancelled_caught,
        cut=max(len(stdout), len(stderr)) > keep,
    )


async def _feed(child: Child, data: bytes) -> None:
    assert child.process.stdin is not None
    # A child may exit without reading; its exit code tells why.
    with contextlib.suppress(trio.BrokenResourceError):
        await child.send(data)
    await child.process.stdin.aclose()


async def _collect(
    stream: trio.abc.ReceiveStream, into: bytearray, keep: int, tell: Callable[[bytes], None] | None
) -> None:
    async for chunk in stream:
        if len(into) <= keep:
            into += chunk
        if tell:
            tell(bytes(chunk))


async def _reap(process: trio.Process) -> None:
    with anyio.CancelScope(shield=True):
        process.kill()
        await process.wait()
        for stream in (process.stdin, process.stdout, process.stderr):
            if stream:
                await stream.aclose()


def _signal_group(group: int, number: int) -> None:
    # macOS answers EPERM for a group that holds only zombies.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def _not_started(program: str, error: OSError) -> Refusal:
    if isinstance(error, FileNotFoundError) and os.fspath(error.filename or "") == program:
        message = f"`{program}` was not found. Install it, and put it on the host's PATH."
        return Refusal("program_missing", message).for_now()
    return Refusal("program_failed", f"`{program}` could not be started: {error}").for_now()
