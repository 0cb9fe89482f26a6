"""Learning which tests were saved, in a checkout too large to check on each call."""

import os
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path

import anyio

from ..base.runtime import Runtime
from .model import TESTS_FOLDER, is_test

_SURVEY_SECONDS = 300.0
_UNWATCHED_SURVEY_SECONDS = 10.0


class Saves:
    """Tells of the tests and folders that file events name. Events get lost, so it also asks for
    a survey of every file: whenever the watcher starts afresh, and on a timer."""

    def __init__(
        self,
        runtime: Runtime,
        checkout: Path,
        tell: Callable[[Collection[str]], None],
        survey: Callable[[], Awaitable[Collection[str]]],
    ) -> None:
        self.ready = anyio.Event()
        """Set once watching has begun, or has failed."""
        self._checkout = Path(os.path.realpath(checkout))  # macOS reports real paths.
        self._tests = str(self._checkout / TESTS_FOLDER)
        self._watches = runtime.watches
        self._tell = tell
        self._survey = survey
        self._doubted = anyio.Event()
        runtime.start(lambda: self._watches.large_tree(self._tests, self._hear))
        runtime.start(self._keep_surveying)

    @property
    def failure(self) -> str | None:
        return self._watches.failures.get(self._tests)

    def _hear(self, events: set[str] | None) -> None:
        self.ready.set()
        # A broken watcher keeps failing to start. That is left to the timer.
        if events is None and not self.failure:
            self._doubted.set()
        paths = (os.path.relpath(event, self._checkout) for event in events or ())
        if touched := [path for path in paths if is_test(path) or self._may_be_folder(path)]:
            self._tell(touched)

    def _may_be_folder(self, path: str) -> bool:
        """What is gone may have been one. An editor's hidden swap file is not."""
        return path.isprintable() and "/." not in path and not (self._checkout / path).is_file()

    async def _keep_surveying(self) -> None:
        while True:
            with anyio.move_on_after(
                _UNWATCHED_SURVEY_SECONDS if self.failure else _SURVEY_SECONDS
            ):
                await self._doubted.wait()
            self._doubted = anyio.Event()
            if differing := await self._survey():
                self._tell(differing)
