"""What a handler works with: a view of the app that cites each source as it is read."""

from typing import Literal

import msgspec

from ...stores.base.refusal import Refusal
from ...stores.base.stamp import Stamp
from ...stores.taujs.files.contracts import SERVER
from ...stores.taujs.files.graph import Graph
from ...stores.taujs.files.liveness import WHY
from ...stores.taujs.files.records import Observations, Ring, Unreadable
from ...stores.taujs.queries.traffic import EVERY
from ...stores.taujs.view import Declared, Run, View
from ..call import Call
from .shapes import Citation, Recording, Unavailable, bounded

_SHOWN_GAPS = 3
_SHOWN_BOOTS = 3
_RING_REASONS = {"missing": "substrate_missing", "newer": "schema_skew"}

RingName = Literal["episodes", "logs"]


class Inquiry:
    def __init__(self, call: Call, view: View, subject: str) -> None:
        self.call = call
        self.view = view
        self._subject = subject

    def cite(self, stamp: Stamp, version: int | None = None) -> None:
        """With no `version` of its own, a source counts as changed whenever anything has."""
        stamp = msgspec.structs.replace(stamp, subject=self._subject)
        self.call.cite(stamp, self.view.version if version is None else version)

    @property
    def staleness(self) -> str | None:
        """The first stale source that has been cited, as a sentence."""
        stale = next((stamp for stamp in self.call.stamps if stamp.state == "stale"), None)
        boot = f", boot {stale.revision}" if stale and stale.revision else ""
        return stale and f"Stale: source {stale.source}, emitted at {stale.as_of}{boot}."

    def declared(self, boot: str | None) -> Declared:
        declared = self.view.declared(boot)
        self.cite(declared.stamp, declared.graph.checksum)
        return declared

    def observations(self, boot: str | None) -> Observations | Unreadable:
        """They are dated in the answer, beside the stamp of their boot's graph."""
        found = self.view.observations(boot)
        self.call.versions.append(found.updated_at if isinstance(found, Observations) else None)
        return found

    def run(self, boot: str | None, reading: RingName = "episodes") -> Run:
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
        ring = run.folder and getattr(run.folder, reading)
        if isinstance(ring, Unreadable):
            recorded = run.traffic.count()
            if boot is None or not recorded:
                remedy = f' Pass boot: "{run.id}" for what was recorded.' if recorded else ""
                reason = _RING_REASONS.get(ring.cause, "substrate_unreadable")
                raise Refusal(reason, ring.message + remedy, bootId=run.id)
            stamp = msgspec.structs.replace(
                stamp, source="history", state="stale", reason=ring.message
            )
        # A graph of the same boot, in the same state, is the same source.
        same = (stamp.source, stamp.state, stamp.revision)
        if all((cited.source, cited.state, cited.revision) != same for cited in self.call.stamps):
            self.cite(stamp)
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
            self.cite(msgspec.structs.replace(self.view.traffic_stamp(run), source="history"))

    def recording(self, run: Run) -> Recording:
        history, gaps = self.view.history, run.traffic.gaps()
        damage = history.set_aside and f"A damaged history was set aside as {history.set_aside}."
        return Recording(
            state=history.state,
            unsaved=run.traffic.unsaved() if history.enabled else 0,
            gaps=bounded(gaps[:_SHOWN_GAPS], len(gaps)) if gaps else None,
            problem=history.problem or damage,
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


def malformed(run: Run, *names: RingName) -> dict[str, int] | None:
    """How many lines of a boot's files could not be read, for each file that has any."""
    rings: dict[str, object] = {name: getattr(run.folder, name) for name in names if run.folder}
    counts = {name: ring.malformed for name, ring in rings.items() if isinstance(ring, Ring)}
    return {name: count for name, count in counts.items() if count} or None
