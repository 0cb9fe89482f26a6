"""One app at one moment: which boot a question is about, which graph answers it, and how fresh.

A view reads the history, so its methods run in the app's one thread (`App.read`).
"""

import functools
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from ..base.refusal import Refusal
from ..base.stamp import Origin, Stamp
from ..base.text import quoted
from .files.graph import Graph, parse_graph
from .files.liveness import WHY, Standing, Verdict
from .files.records import ONE_WRITE, Episode, Marker, Observations, Unreadable, instant, seconds
from .files.ring import Ring
from .files.substrate import Folder, Substrate, Times
from .history.database import History
from .history.schema import Boot
from .queries.traffic import Traffic

SUBJECT = "taujs"
_LISTED_BOOTS = 10
_SHORTEST_PREFIX = 4

RingName = Literal["episodes", "logs"]


class Run(msgspec.Struct, frozen=True, kw_only=True):
    """A boot that a question is about."""

    boot: Boot
    live: bool
    folder: Folder | None
    """Where its files are, or were last."""
    traffic: Traffic

    @property
    def id(self) -> str:
        return self.boot.boot_id

    @property
    def ring(self) -> Sequence[Episode]:
        """Those of its episodes that the server's own file still holds."""
        episodes = self.folder and self.folder.episodes
        return episodes.boots.get(self.id, ()) if isinstance(episodes, Ring) else ()

    def unreadable(self, name: RingName) -> Unreadable | None:
        ring = getattr(self.folder, name, None)
        return ring if isinstance(ring, Unreadable) else None

    def malformed(self, *names: RingName) -> dict[str, int] | None:
        """How many lines of its files could not be read, for each file that has any."""
        rings: dict[str, object] = {name: getattr(self.folder, name, None) for name in names}
        counts = {name: ring.malformed for name, ring in rings.items() if isinstance(ring, Ring)}
        return {name: count for name, count in counts.items() if count} or None


class Declared(msgspec.Struct, frozen=True, kw_only=True):
    """The graph that answers a question."""

    graph: Graph
    source: Origin
    boot: str | None
    """The boot that wrote it, where one did and is known."""
    mode: Literal["active", "stale"]
    doubt: str | None = None
    """Why it may not describe what is running."""

    @property
    def stamp(self) -> Stamp:
        return Stamp(
            subject=SUBJECT,
            source=self.source,
            state="stale" if self.doubt else "live",
            revision=self.boot,
            as_of=self.graph.document.emitted_at,
            reason=self.doubt,
        )


class View:
    def __init__(
        self,
        app: Path,
        substrate: Substrate,
        times: Mapping[str | None, Times],
        verdict: Verdict,
        history: History,
    ) -> None:
        self.version = time.time_ns()
        """Tells it from every other view, another process's included."""
        self.app = app
        self.substrate = substrate
        self.times = times
        self.verdict = verdict
        self.history = history
        self.revision = history.revision
        self.live = {marker.boot_id: marker for marker in verdict.live}
        self.latest = max(substrate.sound_folders, key=_began, default=None)
        """The folder of the boot that started last."""
        running = [folder for folder in substrate.sound_folders if folder.boot_id in self.live]
        self.graph_expected = max(map(_graph_expected, running), default=0)
        """Until when a graph that is about to be written is worth waiting for."""
        self.logs_expected = max(
            (times[folder.name].logs_expected for folder in running), default=0
        )
        """Likewise the logs that go with the latest episodes."""

    @property
    def standing(self) -> Standing:
        return self.verdict.standings[self.latest.name] if self.latest else "no_dev_json"

    def live_run(self) -> Run | None:
        """The boot that a question is about when it names none."""
        marked = [
            folder.marker
            for folder in self.substrate.sound_folders
            if isinstance(folder.marker, Marker) and folder.marker.boot_id in self.live
        ]
        candidates = marked or list(self.live.values())
        if len(candidates) > 1:
            message = "Several dev servers are live. Choose one with `boot`."
            boots = [self.describe(self.run(marker.boot_id).boot) for marker in candidates]
            raise Refusal("multiple_active_boots", message, boots=boots)
        if not candidates:
            self._refuse_if_all_misplaced()
        return self.run(candidates[0].boot_id) if candidates else None

    def run(self, asked: str) -> Run:
        """A boot by its id, the start of its id, or `previous`: the last one that has ended."""
        asked = asked.strip()
        boots = "SELECT body FROM boots"
        found = self.history.bodies(Boot, f"{boots} WHERE boot = ?", asked)
        if not found and asked.lower() == "previous":
            found = [boot for boot in self.boots() if boot.boot_id not in self.live][:1]
        elif not found and len(asked) >= _SHORTEST_PREFIX:
            found = self.history.bodies(Boot, f"{boots} WHERE instr(boot, ?) = 1 LIMIT 2", asked)
        if len(found) != 1:
            known = [self.describe(boot) for boot in self.boots()]
            off = "" if self.history.enabled else " GROUNDWIRE_HISTORY is off."
            message = f"{quoted(asked)} is not one known boot. `boots` lists the latest.{off}"
            raise Refusal(
                "unknown_boot", message, boots=known, suggestions=[b["bootId"] for b in known]
            )
        name = found[0].boot_id
        folders = self.substrate.sound_folders
        folder = next((f for f in folders if name == f.boot_id or name in f.boot_ids), None)
        traffic = Traffic(self.history, name)
        return Run(boot=found[0], live=name in self.live, folder=folder, traffic=traffic)

    def boots(self) -> list[Boot]:
        """The latest boots, newest first."""
        query = "SELECT body, at, seq FROM boots ORDER BY at DESC, seq DESC LIMIT ?"
        return self.history.bodies(Boot, query, _LISTED_BOOTS + len(self.live))

    def describe(self, boot: Boot) -> dict[str, object]:
        shown = msgspec.to_builtins(msgspec.structs.replace(boot, origin=None))
        return {**shown, "live": boot.boot_id in self.live}

    def ended(self, run: Run) -> str:
        """Why a boot that is not live is not."""
        if run.folder and run.folder.boot_id == run.id:
            return WHY[self.verdict.standings[run.folder.name]]
        return "the dev server has ended or restarted"

    def traffic_stamp(self, run: Run) -> Stamp:
        if run.live:
            written = self.times[run.folder.name].episodes if run.folder else 0
            as_of = instant(written) if written else run.boot.started_at
            return Stamp(subject=SUBJECT, source="boot", state="live", revision=run.id, as_of=as_of)
        query = "SELECT at, seq FROM episodes WHERE boot = ? ORDER BY seq DESC LIMIT 1"
        return Stamp(
            subject=SUBJECT,
            source="history" if self.history.enabled else "boot",
            state="stale",
            revision=run.id,
            as_of=self.history.value(query, run.id) or run.boot.started_at,
            reason=f"This boot is not live: {self.ended(run)}.",
        )

    def declared(self, asked: str | None = None) -> Declared:
        """The graph of the boot asked for; else of the live one; else the latest that there is."""
        run = self.live_run() if asked is None else self.run(asked)
        return self._declared_by(run) if run else self._last_declared()

    def graph_of(self, run: Run) -> Graph | None:
        """For an answer about a boot's requests, which can do without."""
        try:
            return self._declared_by(run).graph
        except Refusal:
            return None

    def _declared_by(self, run: Run) -> Declared:
        mode = "active" if run.live else "stale"
        past = None if run.live else f"This boot is not live: {self.ended(run)}."
        folder = run.folder if run.folder and run.folder.boot_id == run.id else None
        found = folder.graph if folder else Unreadable("missing", "This boot has no files left.")
        if folder and (graph := self._own_graph(folder)):
            return Declared(graph=graph, source="boot", boot=run.id, mode=mode, doubt=past)
        if isinstance(found, Unreadable) and found.cause == "newer":
            raise _unusable(found)
        why = found.message if isinstance(found, Unreadable) else "graph.json is another boot's."
        if graph := self.stored_graph(run.id):
            doubt = past or f"{why} This is the boot's last good graph."
            return Declared(graph=graph, source="history", boot=run.id, mode=mode, doubt=doubt)
        if isinstance(found, Unreadable) or not run.live:
            raise _unusable(found if isinstance(found, Unreadable) else Unreadable("missing", why))
        doubt = "The live boot has not written its graph yet. This one is an earlier boot's."
        return Declared(graph=found, source="boot", boot=None, mode=mode, doubt=doubt)

    def _last_declared(self) -> Declared:
        doubt = f"No dev server is live: {WHY[self.standing]}."
        folder, build = self.latest, self.substrate.build
        files = [folder.graph if folder else None, build]
        faults = [f for f in files if isinstance(f, Unreadable) and f.cause != "missing"]
        if faults:
            doubt = f"{doubt} {faults[0].message}"
        candidates: list[tuple[Graph, Origin, str | None]] = []
        if folder and isinstance(folder.graph, Graph):
            boot = folder.boot_id if self._own_graph(folder) else None
            candidates.append((folder.graph, folder.graph.document.source, boot))
        elif (boot := self.boot_with_graph()) and (graph := self.stored_graph(boot)):
            candidates.append((graph, "history", boot))
        if isinstance(build, Graph):
            candidates.append((build, "build", None))
        best = max(candidates, key=lambda found: found[0].document.emitted_at, default=None)
        for fault in faults:
            outdated = best and "" < fault.dated < best[0].document.emitted_at
            if best is None or (fault.cause == "newer" and not outdated):
                raise _unusable(fault)
        if best is None:
            message = "τjs has written no graph here. Start the dev server or run a build."
            raise Refusal("nothing_emitted", message)
        graph, source, boot = best
        return Declared(graph=graph, source=source, boot=boot, mode="stale", doubt=doubt)

    def _own_graph(self, folder: Folder) -> Graph | None:
        graph = folder.own_graph
        foreign = graph is None or graph.document.source == "build"
        if folder.name and isinstance(folder.graph, Graph) and foreign:
            raise _inconsistent([folder], "holds a graph that its boot did not write")
        return graph

    def _refuse_if_all_misplaced(self) -> None:
        if self.substrate.folders and not self.substrate.sound_folders:
            raise _inconsistent(list(self.substrate.folders), "holds another boot's dev.json")

    def boot_with_graph(self, before: str = "9") -> str | None:
        """The boot whose stored graph is the latest, or the latest before an instant."""
        query = "SELECT boot, at, seq FROM documents WHERE name = 'graph' AND at < ?"
        return self.history.value(f"{query} ORDER BY at DESC, seq DESC LIMIT 1", before)

    def previous_boot(self, declared: Declared) -> str | None:
        """The last boot with a graph before the one that wrote `declared`, or before a build."""
        if declared.boot is None:
            return self.boot_with_graph(declared.graph.document.emitted_at)
        query = """
            SELECT boots.boot FROM boots, boots AS current
            WHERE current.boot = ? AND (boots.at, boots.seq) < (current.at, current.seq)
            AND boots.boot IN (SELECT boot FROM documents WHERE name = 'graph')
            ORDER BY boots.at DESC, boots.seq DESC LIMIT 1
        """
        return self.history.value(query, declared.boot)

    def stored_graph(self, boot: str) -> Graph | None:
        data = self.history.document(boot, "graph")
        graph = data and _parse_stored_graph(data)
        return graph if isinstance(graph, Graph) else None

    def observations(self, asked: str | None) -> Observations | Unreadable:
        """Those of the boot asked for; else of the live one; else of the last one."""
        run = self.live_run() if asked is None else self.run(asked)
        folder = run.folder if run else self.latest
        found = folder.observations if folder else Unreadable("missing", "No boot has left any.")
        if isinstance(found, Observations) and (run is None or found.boot_id == run.id):
            return found
        if isinstance(found, Unreadable) and found.cause != "missing":
            return found
        boot = run.id if run else self.boot_with_graph()
        if data := boot and self.history.document(boot, "observations"):
            return self.history.decode(data, Observations)
        if isinstance(found, Unreadable):
            return found
        return Unreadable("missing", "observations.json is another boot's.")


_parse_stored_graph = functools.lru_cache(maxsize=2)(parse_graph)


def _graph_expected(folder: Folder) -> float:
    """A server writes its graph some tens of milliseconds after its marker."""
    unwritten = isinstance(folder.graph, Graph) or folder.graph.cause == "missing"
    if isinstance(folder.marker, Marker) and folder.own_graph is None and unwritten:
        return seconds(folder.marker.started_at) + ONE_WRITE
    return 0


def _began(folder: Folder) -> str:
    if isinstance(folder.marker, Marker):
        return folder.marker.started_at
    return folder.graph.document.emitted_at if isinstance(folder.graph, Graph) else ""


def _unusable(graph: Unreadable) -> Refusal:
    remedy = "" if graph.cause == "newer" else " Restart the dev server to write it again."
    return Refusal(graph.reason, graph.message + remedy)


def _inconsistent(folders: list[Folder], fault: str) -> Refusal:
    message = f"A folder under node_modules/.taujs/boots {fault}. Remove it and restart the server."
    listed = [{"folder": f.name, "devBootId": f.boot_id} for f in folders[:_LISTED_BOOTS]]
    return Refusal("substrate_inconsistent", message, folders=listed)
