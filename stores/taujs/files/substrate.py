"""Reading the files that τjs writes, in both layouts, and parsing only those that changed.

Names are fixed, and each must be a regular file inside its folder. The paths in dev.json are
never followed. A file that gives no value is an `Unreadable` beside the others, not an error.
"""

import os
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from ....watchers.footprint import Reader
from ...base.text import quoted
from ..apps import BUILD_FOLDER, DEV_FOLDER
from .contracts import Catalogue, servable
from .graph import Graph, parse_graph
from .records import (
    ONE_WRITE,
    Episode,
    LogLine,
    Marker,
    Observations,
    Unreadable,
    parse_marker,
    parse_observations,
    seconds,
)
from .ring import Ring, RingParser

T = TypeVar("T")

# The marker and the graph are dated by separate hooks, which servers have not always run in order.
_HOOK_SECONDS = 0.25
_TOKENS_REMEMBERED = 16
_GLANCE_SECONDS = 0.005
_LOGS_FOLLOW_WITHIN = ONE_WRITE


class Folder(msgspec.Struct, frozen=True, kw_only=True):
    """The files of one boot. In the root layout, several servers may take turns to write them."""

    name: str | None
    """The boot that it is named for; None in the root layout."""
    marker: Marker | Unreadable
    graph: Graph | Unreadable
    observations: Observations | Unreadable
    logs: Ring[LogLine] | Unreadable
    episodes: Ring[Episode] | Unreadable

    @property
    def boot_id(self) -> str | None:
        """The boot that wrote here last, as far as the files tell."""
        if isinstance(self.marker, Marker):
            return self.marker.boot_id
        if self.name is None and isinstance(self.observations, Observations):
            return self.observations.boot_id
        return self.name or next(iter(self.boot_ids), None)

    @property
    def boot_ids(self) -> list[str]:
        """Every boot that has lines here."""
        rings = (ring for ring in (self.episodes, self.logs) if isinstance(ring, Ring))
        return list({boot: None for ring in rings for boot in ring.boots})

    @property
    def own_graph(self) -> Graph | None:
        """The graph, unless it was left by an earlier boot than the marker's."""
        if isinstance(self.graph, Unreadable):
            return None
        document = self.graph.document
        if document.boot_id is not None:
            return self.graph if document.boot_id == self.boot_id else None
        if self.name is None and isinstance(self.marker, Marker):
            lead = seconds(self.marker.started_at) - seconds(document.emitted_at)
            return self.graph if lead < _HOOK_SECONDS else None
        return self.graph

    @property
    def misplaced(self) -> bool:
        """Whether its marker is another boot's than the one that it is named for."""
        return self.name is not None and self.boot_id != self.name


class Substrate(msgspec.Struct, frozen=True, kw_only=True):
    """Equal to an earlier one where no file's content has changed."""

    folders: tuple[Folder, ...]
    build: Graph | Unreadable
    contracts: Catalogue | None

    @property
    def sound_folders(self) -> list[Folder]:
        return [folder for folder in self.folders if not folder.misplaced]


class Times(msgspec.Struct, frozen=True):
    """When a folder's files were last written, in seconds since the epoch; 0 if never."""

    marker: float
    episodes: float
    logs: float
    observations: float

    @property
    def logs_expected(self) -> float:
        """Episodes are written first. Until a later file has followed, their logs may yet."""
        unfinished = self.episodes > max(self.logs, self.observations)
        return self.episodes + ONE_WRITE if unfinished else 0


class SubstrateReader:
    """Reads one app again and again."""

    def __init__(self, app: Path) -> None:
        self._app = app
        # A server that has lost its marker to another goes on writing lines.
        self._tokens = deque[str](maxlen=_TOKENS_REMEMBERED)
        self._parsers: dict[Path, tuple[RingParser[Episode], RingParser[LogLine]]] = {}

    def read(self, reader: Reader) -> tuple[Substrate, dict[str | None, Times]]:
        """The substrate, and the times of each folder by its name."""
        root = self._app / DEV_FOLDER
        places: dict[str | None, Path] = {None: root}
        if reader.kind(root / "boots") == "directory":
            places = {
                entry.name: root / "boots" / entry.name
                for entry in reader.listing(root / "boots")
                if entry.kind == "directory" and not entry.link and entry.name.isprintable()
            }
        self._parsers = {
            path: self._parsers.get(path)
            or (RingParser(Episode, self._tokens), RingParser(LogLine, self._tokens))
            for path in places.values()
        }
        found = {name: self._folder(reader, name, path) for name, path in places.items()}
        substrate = Substrate(
            folders=tuple(folder for folder, _ in found.values()),
            build=_read(reader, self._app / BUILD_FOLDER / "graph.json", parse_graph),
            contracts=servable(reader, self._app),
        )
        return substrate, {name: times for name, (_, times) in found.items()}

    def _folder(self, reader: Reader, name: str | None, path: Path) -> tuple[Folder, Times]:
        # The server writes episodes, logs and observations in that order, and on closing removes
        # its marker last. Reading in reverse, we never hold a file without those before it.
        marker = _read(reader, path / "dev.json", parse_marker)
        if name and isinstance(marker, Marker) and marker.state is None:
            marker = Unreadable("invalid", "dev.json does not say whether its boot has closed.")
        parse_episodes, parse_logs = self._parsers[path]
        if isinstance(marker, Marker):
            if marker.token not in self._tokens:
                self._tokens.append(marker.token)
            traced = bool(marker.traces)
        else:
            traced = not reader.kind(path / "episodes.ndjson") and reader.kind(
                path / "traces.ndjson"
            )
        episodes_path = path / ("traces.ndjson" if traced else "episodes.ndjson")
        observations = _read(reader, path / "observations.json", parse_observations)
        if isinstance(observations, Unreadable) and observations.cause == "newer":
            # Lines carry no version of their own: that of the observations stands for them.
            logs = episodes = observations
        else:
            logs = _read(reader, path / "logs.ndjson", parse_logs)
            episodes = _read(reader, episodes_path, parse_episodes)
            if _lacks_logs(episodes, logs) and _await_logs(reader, path, episodes_path):
                logs = _read(Reader(), path / "logs.ndjson", parse_logs)
        graph = _read(reader, path / "graph.json", parse_graph)
        folder = Folder(
            name=name,
            marker=marker,
            graph=graph,
            observations=observations,
            logs=logs,
            episodes=episodes,
        )
        names = ("dev.json", episodes_path.name, "logs.ndjson", "observations.json")
        return folder, Times(*(_written(reader, path / name) for name in names))


def _read(reader: Reader, path: Path, parse: Callable[[bytes], T]) -> T | Unreadable:
    if path.is_symlink() and os.path.dirname(os.path.realpath(path)) != os.path.realpath(
        path.parent
    ):
        reader.listing(path.parent)
        return Unreadable("unreadable", f"{path.name} is a link that leads out of its folder.")
    try:
        return reader.derive(path, parse)
    except (FileNotFoundError, NotADirectoryError):
        return Unreadable("missing", f"{path.name} is missing from {quoted(str(path.parent))}.")
    except OSError as error:
        return Unreadable("unreadable", f"{path.name} cannot be read: {error.strerror}.")


def _lacks_logs(episodes: Ring[Episode] | Unreadable, logs: Ring[LogLine] | Unreadable) -> bool:
    """Whether a request has just failed, and its report is not among the lines."""
    if isinstance(episodes, Unreadable) or isinstance(logs, Unreadable):
        return False
    failed = {episode.request_id for episode in episodes.fresh if episode.error}
    lines = (line for own in logs.boots.values() for line in own)
    return bool(failed and failed - {line.request_id for line in lines if line.is_ending})


def _await_logs(reader: Reader, folder: Path, episodes: Path) -> bool:
    """Wait for the logs of a write that we read halfway, and say whether they came.

    They follow the episodes within milliseconds, and show which parts of an error are secret.
    """
    written, logs = _written(reader, episodes), folder / "logs.ndjson"
    if max(_written(reader, logs), _written(reader, folder / "observations.json")) >= written:
        return False
    deadline = time.monotonic() + _LOGS_FOLLOW_WITHIN - max(0, time.time() - written)
    while _modified(logs) < written:
        if time.monotonic() > deadline or _modified(folder / "observations.json") >= written:
            return _modified(logs) >= written
        time.sleep(_GLANCE_SECONDS)
    return True


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime_ns / 1e9
    except OSError:
        return 0


def _written(reader: Reader, path: Path) -> float:
    mark = reader.footprint.contents.get(str(path))
    return mark.seen[3] / 1e9 if mark and mark.seen else 0
