"""A store that follows files: what it owes to the feed and to `groundwire status`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from .events import Event, Scope
from .runtime import Runtime, SourceStatus, Store
from .stamp import Stamp
from .worker import Progress

NotCovered = Mapping[str, str]
"""Subjects whose changes the feed would miss, each with the way to follow it."""


class Source(Store, ABC):
    """A host sees the events of exactly those sources that its toolsets name for it."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.scope = Scope()

    def publish(self, event: Event | None) -> None:
        if event:
            self.runtime.feed.publish(self.scope, event)

    @abstractmethod
    async def catch_up(self, progress: Progress) -> NotCovered:
        """Check the disk, so that the feed holds every change that finished before this call.

        It must not fetch, parse what is not loaded, or start the project's code.
        """

    @abstractmethod
    def status(self) -> Sequence[SourceStatus]:
        """What is known already. It loads nothing."""

    def stamps(self) -> Sequence[Stamp]:
        """Those that an answer of `changes` carries."""
        return [row.stamp for row in self.status()]
