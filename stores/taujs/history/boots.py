"""Filing the boots that a substrate shows, each with its graph and observations."""

import time
from collections.abc import Collection, Iterator, Sequence

import msgspec

from ..files.records import Marker, Observations, instant
from ..files.ring import Ring
from ..files.substrate import Folder
from ..privacy.scrub import scrub_text
from .database import History
from .schema import Boot


class BootRecorder:
    def __init__(self, history: History) -> None:
        self._history = history
        self._filed: list[object] = []
        self._afresh = True

    def start_afresh(self) -> None:
        """File everything at the next look, since the history has been reopened."""
        self._filed, self._afresh = [], True

    def file(
        self, folders: Sequence[Folder], live: Collection[str], wrote: Collection[str]
    ) -> set[str]:
        """File each boot with its documents, and give the ids of those that are present."""
        present = {boot.boot_id: boot for folder in folders for boot in _boots_in(folder)}
        for boot in present.values():
            self._file_boot(boot, unfinished=boot.boot_id in live, active=boot.boot_id in wrote)
        for folder in folders:
            self._file_documents(folder)
        for boot in self._history.bodies(Boot, "SELECT body FROM boots WHERE unfinished"):
            if boot.boot_id not in present and boot.boot_id not in live:
                self._file_boot(boot, unfinished=False, active=False)
                if self._afresh:  # It ended, and its files went, while nobody watched.
                    self._history.put_unseen(boot.boot_id, "episodes", before=None)
        self._filed = [part for f in folders for part in (f.graph, f.observations)]
        self._afresh = False
        return {*present, *live}

    def _file_boot(self, boot: Boot, *, unfinished: bool, active: bool) -> None:
        seen = instant(time.time() // 3600 * 3600)
        for body, last in self._history.rows(
            "SELECT body, seen FROM boots WHERE boot = ?", boot.boot_id
        ):
            known = self._history.decode(body, Boot)
            if boot.pid is None and (known.pid or known.started_at < boot.started_at):
                boot = known
            seen = seen if active and not self._afresh else last
        fields = (boot.started_at, msgspec.json.encode(boot), seen, unfinished)
        self._history.put("boots", (boot.boot_id, "", ""), *fields)

    def _file_documents(self, folder: Folder) -> None:
        observations = folder.observations
        if isinstance(observations, Observations) and not self._was_filed(observations):
            data = msgspec.json.encode(observations)
            self._history.put_document(
                observations.boot_id, "observations", observations.updated_at, data
            )
        boot, graph = folder.boot_id, folder.own_graph
        if boot is None or graph is None or graph.document.source != "boot":
            return
        at = graph.document.emitted_at
        graphs = "SELECT boot, at FROM documents WHERE name = 'graph' AND (boot = ? OR at = ?)"
        filed = dict(self._history.rows(graphs, boot, at))
        if boot not in filed:
            # With no marker to date it by, a graph that another boot has is that boot's.
            wanted = isinstance(folder.marker, Marker) or folder.name is not None or not filed
        elif filed[boot] == at:
            wanted = not self._was_filed(graph)
        else:
            # A boot writes one graph. A later one is its successor's, unless the first was
            # its predecessor's.
            wanted = isinstance(folder.marker, Marker) and filed[boot] < folder.marker.started_at
        if wanted:
            self._history.put_document(boot, "graph", at, graph.data)

    def _was_filed(self, part: object) -> bool:
        return any(part is filed for filed in self._filed)


def _boots_in(folder: Folder) -> Iterator[Boot]:
    """The boots that have left something in a folder. A marker's account of one comes last."""
    times: dict[str, list[str]] = {}
    for ring in (folder.episodes, folder.logs):
        for boot, records in ring.boots.items() if isinstance(ring, Ring) else ():
            times.setdefault(boot, []).append(records[0].at)
    if isinstance(folder.observations, Observations):
        times.setdefault(folder.observations.boot_id, []).append(folder.observations.updated_at)
    if folder.name and (graph := folder.own_graph):
        times.setdefault(folder.name, []).append(graph.document.emitted_at)
    for boot, known in times.items():
        yield Boot(boot_id=boot, started_at=min(known))
    if isinstance(folder.marker, Marker):
        yield _boot_of(folder.marker)


def _boot_of(marker: Marker) -> Boot:
    return Boot(
        boot_id=marker.boot_id,
        pid=marker.pid,
        host=marker.host and scrub_text(marker.host, 100),
        port=marker.port,
        started_at=marker.started_at,
        origin=marker.origin,
    )
