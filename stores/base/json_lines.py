"""A Node child that is asked one line of JSON at a time, and answers with one."""

import contextlib
import re
from collections.abc import AsyncGenerator, Mapping
from pathlib import Path
from typing import TypeVar

import anyio
import msgspec
import trio

from .children import Argv, Child, spawn
from .text import clip, decode

T = TypeVar("T")

_STDERR_KEPT = 16_384
_LAST_WORDS = re.compile(r"^(\w*Error\b|FATAL ERROR|panic:|\S*node: ).*", re.MULTILINE)


class Crashed(Exception):
    """The process ended without answering. The argument is its last words."""


class JsonLines:
    def __init__(self, child: Child) -> None:
        self.child = child
        self._stderr = bytearray()
        self._silent = anyio.Event()

    async def ask(self, request: object, into: type[T]) -> T:
        line = bytearray()
        with contextlib.suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            await self.child.send(msgspec.json.encode(request) + b"\n")
            async for chunk in self.child.stdout:
                line += chunk
                if line.endswith(b"\n"):
                    break
        if not line.endswith(b"\n"):
            raise Crashed(await self._last_words())
        try:
            return msgspec.json.decode(line, type=into)
        except msgspec.DecodeError as error:
            raise Crashed("something printed to its output; see NODE_OPTIONS") from error

    async def keep_stderr(self) -> None:
        try:
            async for chunk in self.child.stderr:
                self._stderr += chunk
                del self._stderr[:-_STDERR_KEPT]
        finally:
            self._silent.set()

    async def _last_words(self) -> str:
        with anyio.move_on_after(1):
            await self._silent.wait()
            await self.child.process.wait()
        told = _LAST_WORDS.search(decode(bytes(self._stderr)))
        return clip(told[0], 300) if told else f"exit status {self.child.process.returncode}"


@contextlib.asynccontextmanager
async def open_json_lines(
    argv: Argv, *, cwd: Path, env: Mapping[str, str]
) -> AsyncGenerator[JsonLines]:
    async with (
        spawn(argv, cwd=cwd, env=env, stdin=True) as child,
        anyio.create_task_group() as tasks,
    ):
        lines = JsonLines(child)
        tasks.start_soon(lines.keep_stderr)
        yield lines
        await child.end()
        # A descendant that left the group could hold the pipe open for ever.
        tasks.cancel_scope.deadline = anyio.current_time() + 1
