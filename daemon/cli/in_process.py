"""How a command does its work in its own process, with no daemon."""

import os
from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio

from ...stores.base.runtime import open_runtime
from ...tools.call import Call
from ..descriptors import allow_descriptors
from ..logs import log_to_stderr
from ..relay.launch import working_directory
from ..settings import open_session

T = TypeVar("T")


def run_in_process(
    root: str | None, work: Callable[[Call], Awaitable[T]], *, watching: bool = False
) -> T:
    """Every child process has ended by the time this returns."""
    log_to_stderr()
    allow_descriptors()
    session = open_session(os.environ, working_directory(), root)

    async def main() -> T:
        async with open_runtime(session.settings, watching=watching) as runtime:
            return await work(Call(runtime, session))

    try:
        return anyio.run(main, backend="trio")
    except BaseExceptionGroup as group:
        if group.subgroup(KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise
