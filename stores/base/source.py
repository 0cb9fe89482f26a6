"""A store that follows files: what it owes to the feed and to `groundwire status`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from .events import Event, Scope
from .problems import Inspection
from .runtime import Runtime, SourceStatus, Store
from .stamp import Stamp
from .worker import Progress

NotCovered = Mapping[str, str]
"""Subjects whose changes the feed would miss, each with the way to follow it."""


class Source(Store, ABC):
    """A host sees the events of exactly those sources that its toolsets name for it."""

    #: Failures that `inspect` cannot see, which the hook takes from the feed: each kind of event,
    #: with the tool that explains it.
    failure_events: ClassVar[Mapping[str, str]] = {}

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

    async def inspect(self, progress: Progress) -> Sequence[Inspection]:
        """Every problem that stands in the project's files now, old or new, by kind.

        The hook calls it around each of an agent's tools and works out what is new, so it must be
        cheap when no file has changed. It may run the project's compiler, but must not fetch.
        It raises a `Refusal` where it should look and cannot, and gives nothing where it does not
        apply.
        """
        return ()

    @abstractmethod
    def status(self) -> Sequence[SourceStatus]:
        """What is known already. It loads nothing."""

    def stamps(self) -> Sequence[Stamp]:
        """Those that an answer of `changes` carries."""
        return [row.stamp for row in self.status()]
