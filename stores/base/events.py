"""The feed: what has happened to the sources, in order."""

import itertools
import os
from collections import deque
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import msgspec

from ...watchers.flight import Bell
from .stamp import timestamp
from .text import clip

_KEPT = 2000
_MOST_FILES = 20


class Event(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Something that happened to a source, told in that source's own terms."""

    subject: str
    """As in the source's stamp."""
    kind: str
    """A snake_case name, such as `clauses_changed` or `request_failed`."""
    summary: str
    """One line for a person."""
    at: str = msgspec.field(default_factory=timestamp)
    trouble: bool = False
    reload_ms: float | None = None
    details: Mapping[str, Any] | None = None
    """Bounded, with the totals of lists that were cut."""
    diff: tuple[str, ...] = ()
    """A few lines for a person, each beginning with `+`, `-` or a space, and then a space."""


def files_changed(subject: str, files: Collection[str]) -> Event:
    """All that can be told of a source that is watched but not loaded."""
    shown = sorted(files)[:_MOST_FILES]
    more = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
    return Event(
        subject=subject,
        kind="files_changed",
        summary=f"{clip(shown[0], 200)}{more} changed",
        details={"files": shown, "files_total": len(files)},
    )


class Scope:
    """What one source's events are filed under. Each is equal only to itself."""

    __slots__ = ()


class Feed:
    """The latest events, each filed under the scope of its source.

    A clock names a position in one feed. Another process's clock, or one whose events have been
    dropped, names none, and its holder must be told so rather than told that nothing happened.
    """

    def __init__(self) -> None:
        self.grew = Bell()
        self.position = 0
        self._instance = os.urandom(4).hex()
        self._events: deque[tuple[Scope | Path, Event]] = deque(maxlen=_KEPT)

    def publish(self, scope: Scope, event: Event) -> None:
        self._append(scope, event)

    def lapse(self, project: Path) -> None:
        """Mark a break in the following of a project, across which no clock holds."""
        self._append(project, Event(subject="project", kind="lapsed", summary="not followed"))

    def _append(self, filed_under: Scope | Path, event: Event) -> None:
        self._events.append((filed_under, event))
        self.position += 1
        self.grew.ring()

    def clock(self, position: int | None = None) -> str:
        return f"{self._instance}:{self.position if position is None else position}"

    def position_of(self, clock: str) -> int | None:
        """Where a clock of this feed points; None for any other string."""
        instance, _, count = clock.partition(":")
        if instance != self._instance or not count.isdecimal() or int(count) > self.position:
            return None
        return int(count)

    def after(
        self, position: int, project: Path | None = None
    ) -> list[tuple[int, Scope | Path, Event]] | None:
        """The later events with their positions and scopes.

        None where some were dropped, or where `project` went unfollowed in the meantime.
        """
        skipped = len(self._events) - (self.position - position)
        if skipped < 0:
            return None
        later = list(itertools.islice(self._events, skipped, None))
        if any(scope == project for scope, _ in later):
            return None
        return [(at, *filed) for at, filed in enumerate(later, position + 1)]
