"""Which toolsets a client has, as its project changes, and following their sources."""

from collections.abc import Collection
from pathlib import Path

import msgspec

from ..stores.base.events import Scope
from ..stores.base.runtime import Runtime, Store
from ..stores.base.source import NotCovered
from ..watchers.flight import Bell
from ..watchers.footprint import Reader
from ..watchers.live import Published
from .call import Call
from .failures import as_refusal
from .registry import detect, toolset

Names = tuple[str, ...]


class Detection(Store):
    """The toolsets that suit one root, kept fresh like any other source."""

    def __init__(self, runtime: Runtime, root: Path | None) -> None:
        self.changed = Bell()
        self._root = root
        self._live = runtime.live(self._load, observer=self._observe)

    @classmethod
    def of(cls, runtime: Runtime, root: Path | None) -> "Detection":
        return runtime.store((cls, root), lambda: cls(runtime, root))

    async def current(self) -> Names:
        return (await self._live.current()).value

    def is_wanted(self, projects: Collection[Path]) -> bool:
        return self._root is None or self._root in projects

    async def close(self) -> None:
        self._live.close()

    async def _load(self, reader: Reader, _: Names | None) -> Names:
        return detect(reader, self._root)

    def _observe(self, before: Published[Names] | None, after: Published[Names]) -> None:
        if before and before.value != after.value:
            self.changed.ring()


async def listed(call: Call) -> Names:
    """The client's toolsets: those it chose, else those that suit its project now."""
    if call.session.toolsets is not None:
        return call.session.toolsets
    return await Detection.of(call.runtime, call.session.root).current()


class Followed(msgspec.Struct, frozen=True):
    """Which of the feed's events a client may see, and what they leave out."""

    scopes: Collection[Scope]
    not_covered: NotCovered


async def follow(call: Call) -> Followed:
    """Bring the client's sources up to date, so that the feed holds all that happened to them."""
    scopes: set[Scope] = set()
    not_covered: dict[str, str] = {}
    for name in await listed(call):
        sources = toolset(name).sources
        try:
            for source in await sources(call) if sources else ():
                scopes.add(source.scope)
                not_covered |= await source.catch_up(call.progress)
                for stamp in source.stamps():
                    call.cite(stamp, stamp.as_of)
        except Exception as error:  # One toolset's fault must not cost a host the others.
            not_covered[name] = as_refusal(error, f"following {name}").message
    return Followed(scopes, not_covered)
