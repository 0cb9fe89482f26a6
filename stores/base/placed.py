"""A store that is told where its source is, because another store fetches it."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Protocol, Self, cast

import msgspec

from .events import Event
from .runtime import Runtime, Store
from .settings import Session
from .stamp import Origin, Stamp, State


class Place(Protocol):
    """A checkout's folder or an exported file, and how it stands towards upstream."""

    @property
    def path(self) -> Path: ...
    @property
    def source(self) -> str: ...
    @property
    def upstream_checked_at(self) -> str | None: ...
    @property
    def held(self) -> str | None: ...
    @property
    def stale(self) -> str | None: ...


class PlacedStore(Store, ABC):
    subject: str

    def __init__(self, runtime: Runtime, session: Session, place: Place) -> None:
        self.place = place
        self.is_checkout = place.source == "checkout"
        self.folder = _folder_of(place)
        """What the store is filed under, and the scope of its events."""
        self._runtime = runtime
        self._home = session.settings.home
        self._env = session.env

    @classmethod
    def of(cls, runtime: Runtime, session: Session, place: Place) -> Self:
        key = (cls, session.settings.home, _folder_of(place))
        store = runtime.store(key, lambda: cls(runtime, session, place))
        before, store.place = store.place, place
        if before.path != place.path:
            store._moved()
        return store

    @abstractmethod
    def _moved(self) -> None:
        """The export has a new revision, and so a new file."""

    def _publish(self, event: Event | None) -> None:
        if event:
            self._runtime.feed.publish(self.folder, event)

    def _stamp_of(self, state: State, commit: str | None, dirty: bool | None, as_of: str) -> Stamp:
        """`state` is that of a checkout. An export is pinned."""
        stamp = Stamp(
            subject=self.subject,
            source=cast(Origin, self.place.source),
            state=state if self.is_checkout else "pinned",
            revision=commit and commit[:12],
            dirty=dirty,
            as_of=as_of,
            upstream_checked_at=self.place.upstream_checked_at,
            held=self.place.held,
        )
        if self.place.stale:
            return msgspec.structs.replace(stamp, state="stale", reason=self.place.stale)
        return stamp


def _folder_of(place: Place) -> Path:
    return place.path if place.source == "checkout" else place.path.parent
