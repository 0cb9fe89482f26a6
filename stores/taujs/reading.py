"""One question's reading of a view, which notes each source that the answer will rest on."""

from typing import Literal

from msgspec.structs import replace

from ..base.refusal import Refusal
from ..base.stamp import Stamp
from .files.contracts import SERVER
from .files.graph import Graph
from .files.liveness import WHY
from .files.records import Observations, Unreadable
from .history.schema import Gap
from .queries.results import PageWithTotal, Result, Unavailable, first_few
from .queries.traffic import EVERY
from .view import SUBJECT, Declared, Run, View

_SHOWN_GAPS = 3
_SHOWN_BOOTS = 3
_RING_REASONS = {"missing": "substrate_missing", "newer": "schema_skew"}


class Citation(Result, frozen=True, kw_only=True):
    contract_id: str
    owner: str
    owner_version: str


class Recording(Result, frozen=True, kw_only=True):
    """How far the history of a boot can be relied on."""

    state: str
    """`recording`, `off` or `failing`."""
    unsaved: int = 0
    """Episodes that are held in memory only."""
    gaps: PageWithTotal[Gap] | None = None
    problem: str | None = None


class Reading:
    def __init__(self, view: View, subject: str = SUBJECT) -> None:
        self.view = view
        self.cited: list[tuple[Stamp, str | int]] = []
        """Each source's stamp and version."""
        self._subject = subject

    def cite(self, stamp: Stamp, version: str | int | None = None) -> None:
        """With no `version` of its own, a source counts as changed whenever anything has."""
        stamp = replace(stamp, subject=self._subject)
        self.cited.append((stamp, self.view.version if version is None else version))

    @property
    def staleness(self) -> str | None:
        """The first stale source that has been cited, as a sentence."""
        for stamp, _ in self.cited:
            if stamp.state == "stale":
                boot = f", boot {stamp.revision}" if stamp.revision else ""
                return f"Stale: source {stamp.source}, emitted at {stamp.as_of}{boot}."
        return None

    def declared(self, boot: str | None) -> Declared:
        declared = self.view.declared(boot)
        self.cite(declared.stamp, declared.graph.checksum)
        return declared

    def observations(self, boot: str | None, declared: Declared) -> Observations | Unreadable:
        """They are dated in the answer, beside the stamp of their boot's graph."""
        found = self.view.observations(boot)
        self.cite(declared.stamp, found.updated_at if isinstance(found, Observations) else "")
        return found

    def run(self, boot: str | None, file: Literal["episodes", "logs"] = "episodes") -> Run:
        """The boot whose requests are asked about: the one that was named, else the live one."""
        run = self.view.live_run() if boot is None else self.view.run(boot)
        if run is None:
            raise self._no_live_boot()
        if not (run.live or run.folder or self.view.history.enabled):
            message = (
                "That boot's files are gone, and GROUNDWIRE_HISTORY is off, so no copy was kept."
            )
            raise Refusal("history_off", message, bootId=run.id)
        stamp = self.view.traffic_stamp(run)
        if ring := run.unreadable(file):
            recorded = run.traffic.count()
            if boot is None or not recorded:
                remedy = f' Pass boot: "{run.id}" for what was recorded.' if recorded else ""
                reason = _RING_REASONS.get(ring.cause, "substrate_unreadable")
                raise Refusal(reason, ring.message + remedy, bootId=run.id, membership="unknown")
            stamp = replace(stamp, source="history", state="stale", reason=ring.message)
        # A graph of the same boot, in the same state, is the same source.
        same = (stamp.source, stamp.state, stamp.revision)
        self.cite(
            next((s for s, _ in self.cited if (s.source, s.state, s.revision) == same), stamp)
        )
        return run

    def run_or_why_not(self, boot: str | None) -> Run | Unavailable:
        """For an answer that is still of use without any episodes."""
        try:
            return self.run(boot)
        except Refusal as refusal:
            if refusal.reason in ("unknown_boot", "multiple_active_boots"):
                raise
            return Unavailable(source="runtime", reason=refusal.reason, note=refusal.message)

    def _no_live_boot(self) -> Refusal:
        view = self.view
        boots = [view.describe(boot) for boot in view.boots()[:_SHOWN_BOOTS]]
        past = ', or pass boot: "previous" for the requests of the last one' if boots else ""
        message = f"No dev server is live: {WHY[view.standing]}. Start one{past}."
        if boots and view.standing == "no_dev_json":
            message += " A running server whose files were deleted is found by its next request."
        return Refusal("no_active_dev_boot", message, staleReason=view.standing, boots=boots)

    def cite_history(self, run: Run) -> None:
        """For an answer about all of a boot's requests, if its files no longer hold them all."""
        if run.live and self.view.history.enabled and run.traffic.newest(EVERY, 1, len(run.ring)):
            self.cite(replace(self.view.traffic_stamp(run), source="history"))

    def recording(self, run: Run) -> Recording:
        history, gaps = self.view.history, run.traffic.gaps()
        problem = history.problem
        if history.set_aside and not problem:
            problem = f"A damaged history was set aside as {history.set_aside}."
        return Recording(
            state=history.state,
            unsaved=run.traffic.unsaved() if history.enabled else 0,
            gaps=first_few(gaps, _SHOWN_GAPS) if gaps else None,
            problem=problem,
        )

    def other_live_boots(self, run: Run) -> tuple[str, ...]:
        return tuple(boot for boot in self.view.live if run.live and boot != run.id)

    def citation(self, contract: str, graph: Graph | None = None) -> Citation | None:
        """A server contract, if `taujs_find_contract` would serve it for this graph."""
        found = self.view.substrate.contracts
        if found is None or contract not in found.entries:
            return None
        if graph and graph.document.taujs.server != found.version:
            return None
        return Citation(contract_id=contract, owner=SERVER, owner_version=found.version)

    def reference(self, section: str) -> str | None:
        """`<contract id>#<heading>`, if that contract is installed."""
        return section if self.citation(section.partition("#")[0]) else None
