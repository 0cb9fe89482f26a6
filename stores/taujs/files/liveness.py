"""Which boots are running.

A marker is only a claim: a server that is stopped by a signal leaves it behind, and its pid may
since have gone to another process. A claim stands if it fits none of `_CLASSES`.

A running server can also lose its marker, to `npm ci` or, in the root layout, to a second server
in the same folder. Such a boot is live while its process lives and one of two things shows that it
did not close: it has written new lines since, or the server that shared its folder has ended.
"""

import math
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Literal

import msgspec
import psutil

from .graph import Graph
from .records import Marker, seconds
from .substrate import Folder, Times

Standing = Literal[
    "live",
    "no_dev_json",
    "dev_json_unreadable",
    "dev_json_invalid",
    "closed",
    "dead_pid",
    "heartbeat_expired",
    "pid_reused",
]

WHY: Mapping[Standing, str] = {
    "no_dev_json": "no dev server has a dev.json here",
    "dev_json_unreadable": "dev.json cannot be read",
    "dev_json_invalid": "dev.json is not a whole boot marker",
    "closed": "the dev server closed",
    "dead_pid": "the dev server's process has ended",
    "heartbeat_expired": "the dev server has not touched dev.json for 10 seconds",
    "pid_reused": "the dev server has ended, and its pid is now another process's",
}

_HEARTBEAT_SECONDS = 10
_HEARTBEAT_SINCE = (0, 28)
# The kernel dates a process from the machine's boot time, which it keeps in whole seconds.
_CLOCK_SLACK = 2
_WITHOUT_MARKER: Mapping[str, Standing] = {
    "missing": "no_dev_json",
    "unreadable": "dev_json_unreadable",
    "invalid": "dev_json_invalid",
}


class Process:
    """Whatever had a pid when this was made."""

    def __init__(self, pid: int) -> None:
        self._process: psutil.Process | None = None
        self.began = 0.0
        try:
            self._process = psutil.Process(pid)
            self.began = self._process.create_time()
        except psutil.Error:
            pass  # It is gone, or it is another user's and may not be dated.

    def exists(self) -> bool:
        """The quick check, made on every call."""
        try:
            return self._process is not None and self._process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False
        except psutil.AccessDenied:
            return True

    def is_unchanged(self) -> bool:
        return self._process is not None and self._process.is_running() and self.exists()


class _Claim(msgspec.Struct, frozen=True):
    marker: Marker
    process: Process
    touched: float
    beats: bool
    """Whether this server touches its marker as it runs."""

    @property
    def silent(self) -> bool:
        return time.time() - self.touched > _HEARTBEAT_SECONDS

    @property
    def usurped(self) -> bool:
        """Whether the process is too young to have written the marker."""
        started = seconds(self.marker.started_at)
        written = started if self.silent else max(started, self.touched)
        return self.process.began > written + _CLOCK_SLACK or not self.process.is_unchanged()


# A boot takes the first class that fits.
_CLASSES: Sequence[tuple[Standing, Callable[[_Claim], bool]]] = (
    ("closed", lambda claim: claim.marker.state == "closed"),
    ("dead_pid", lambda claim: not claim.process.exists()),
    ("heartbeat_expired", lambda claim: claim.beats and claim.silent),
    ("pid_reused", lambda claim: claim.usurped),
    ("live", lambda _: True),
)


class _Displaced(msgspec.Struct):
    """A boot that was live when its marker went."""

    claim: _Claim
    live: bool = False


class Verdict(msgspec.Struct, frozen=True):
    standings: Mapping[str | None, Standing]
    """Of each folder, by its name."""
    live: tuple[Marker, ...]
    """Those that still have their marker come first."""


class Liveness:
    """Judges the boots of one app, and knows when that has to be done again."""

    def __init__(self) -> None:
        self._processes: dict[Marker, Process] = {}
        self._holders: Sequence[_Claim] = ()
        self._displaced: dict[str, _Displaced] = {}
        self._vigil: tuple[Sequence[Process], float] = ((), math.inf)

    @property
    def vigilant(self) -> bool:
        """Whether the verdict can change with no file changing."""
        return bool(self._vigil[0])

    def is_due(self) -> bool:
        processes, deadline = self._vigil
        return time.time() > deadline or not all(process.exists() for process in processes)

    def judge(
        self, folders: Sequence[Folder], times: Mapping[str | None, Times], wrote: Collection[str]
    ) -> Verdict:
        """`wrote` are the boots that have written new lines since the last verdict."""
        standings: dict[str | None, Standing] = {}
        claims: dict[str | None, _Claim] = {}
        for folder in folders:
            if isinstance(folder.marker, Marker):
                claim = claims[folder.name] = self._claim(folder, folder.marker, times[folder.name])
                standings[folder.name] = next(name for name, fits in _CLASSES if fits(claim))
            else:
                standings[folder.name] = _WITHOUT_MARKER[folder.marker.cause]
        self._processes = {claim.marker: claim.process for claim in claims.values()}
        live = [claim for name, claim in claims.items() if standings[name] == "live"]

        self._follow_displaced([claim.marker for claim in claims.values()], wrote)
        self._holders = tuple(live)

        beats = [claim.touched + _HEARTBEAT_SECONDS for claim in live if claim.beats]
        displaced = self._displaced.values()
        watched = [*live, *(boot.claim for boot in displaced)]
        self._vigil = ([claim.process for claim in watched], min(beats, default=math.inf))
        live += [boot.claim for boot in displaced if boot.live]
        return Verdict(standings, tuple(claim.marker for claim in live))

    def _claim(self, folder: Folder, marker: Marker, times: Times) -> _Claim:
        process = self._processes.get(marker) or Process(marker.pid)
        graph = folder.graph
        beats = isinstance(graph, Graph) and graph.document.is_at_least(_HEARTBEAT_SINCE)
        return _Claim(marker, process, times.marker, beats or folder.name is not None)

    def _follow_displaced(self, markers: Sequence[Marker], wrote: Collection[str]) -> None:
        # Lines that come with the loss of a marker may be a closing server's last, so the boots
        # that this verdict displaces are added only after the others have been credited.
        for name in self._displaced.keys() & wrote:
            self._displaced[name].live = True
        self._displaced |= {claim.marker.boot_id: _Displaced(claim) for claim in self._holders}
        # A process runs one boot at a time, so any marker with its pid speaks for it.
        names, pids = {m.boot_id for m in markers}, {m.pid for m in markers}
        displaced = {
            name: boot
            for name, boot in self._displaced.items()
            if name not in names and boot.claim.marker.pid not in pids
        }
        self._displaced = {n: b for n, b in displaced.items() if b.claim.process.is_unchanged()}
        if not markers and len(displaced) > len(self._displaced) == 1:
            for survivor in self._displaced.values():
                survivor.live = True
