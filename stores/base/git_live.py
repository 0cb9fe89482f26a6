"""A `Live` whose loads run git, for hosts whose environments differ."""

from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Generic, TypeVar

from ...watchers.footprint import Reader
from ...watchers.live import Observer, Published
from .git import try_git
from .refusal import Refusal
from .runtime import Runtime

T = TypeVar("T")


class GitLive(Generic[T]):
    """A load runs git in the environment of the latest caller.

    Files can be served without git, so a load in which git fails still gives a value. That value
    is for those whose git fails too: any other caller gets a load of its own.
    """

    def __init__(
        self,
        runtime: Runtime,
        folder: Path,
        load: Callable[[Reader, T | None, Mapping[str, str]], Awaitable[T]],
        *,
        git_failed: Callable[[T], bool],
        observer: Observer[T] | None = None,
        watched: bool = True,
    ) -> None:
        self.live = runtime.live(
            self._load_now, observer=observer, watchable=_all if watched else None
        )
        self._folder = folder
        self._load = load
        self._git_failed = git_failed
        self._env: Mapping[str, str] = {}
        self._loaded_in = self._env

    async def current(self, env: Mapping[str, str]) -> Published[T]:
        self._env = env
        published = await self.live.current()
        while self._git_failed(published.value) and await self._git_works(env):
            self._env = env
            self.live.invalidate()
            published = await self.live.current()
            if self._loaded_in is env:
                break
        return published

    async def _load_now(self, reader: Reader, before: T | None) -> T:
        self._loaded_in = self._env
        return await self._load(reader, before, self._env)

    async def _git_works(self, env: Mapping[str, str]) -> bool:
        try:
            return (await try_git("rev-parse", "--git-dir", cwd=self._folder, env=env)).ok
        except Refusal:
            return False


def _all(directory: str) -> bool:
    return True
