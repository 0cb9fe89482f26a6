"""What one conversation is due to hear. Asking for it marks it as said."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ...stores.base.events import Event
from ...stores.base.problems import Inspection, Problem
from ...stores.base.text import counted
from .attribution import CAUSED, Attribution, Standing
from .client import STILL_CHECKING
from .report import Section, event_section, problem_section, sentence, spelled
from .tracker import Tracker

_CLEARED = "all the errors reported earlier are cleared."
_CHECKED = "the check has finished, and found nothing new."


class Briefing:
    def __init__(self, server_root: Path) -> None:
        self._server_root = server_root
        self._said: dict[Path, Sequence[str]] = {}
        """Why each tree goes unchecked, as far as the agent has heard."""
        self.owes_result = False

    def after_tool(self, trackers: Collection[Tracker], viewer: Path) -> list[Section]:
        sections: list[Section] = []
        doubts: list[Section] = []
        for tracker in trackers:
            for attribution in tracker.attributions.values():
                sections += self._new_problems(tracker, attribution, viewer)
                doubts += self._doubts(tracker, attribution)
            sections += self._failures(tracker)
            doubts += self._unchecked(tracker)
        if any(tracker.is_checking for tracker in trackers):
            promise = [] if self.owes_result else [sentence(STILL_CHECKING)]
            self.owes_result = True
            return [*sections, *doubts, *promise]
        sections += [*self._all_clear(trackers), *doubts]
        owed, self.owes_result = self.owes_result, False
        return [sentence(_CHECKED)] if owed and not sections else sections

    def at_end_of_turn(self, trackers: Collection[Tracker], viewer: Path) -> list[Section]:
        """A tree whose check is unfinished is passed over: its errors may have been mended."""
        sections: list[Section] = []
        for tracker in (each for each in trackers if not each.is_checking):
            for attribution in tracker.attributions.values():
                left = attribution.advance(Standing.UNTOLD, Standing.TOLD, to=Standing.REMINDED)
                if left:
                    heading = "your edits left {count}{spread}. Fix that, or tell the user."
                    sections.append(self._problems(heading, left, tracker, attribution, viewer))
        return sections

    def _new_problems(
        self, tracker: Tracker, attribution: Attribution, viewer: Path
    ) -> Iterator[Section]:
        earlier = len(attribution.those(Standing.TOLD, Standing.REMINDED))
        if new := attribution.advance(Standing.UNTOLD, to=Standing.TOLD):
            heading = "{new}{spread}" + (f", besides {earlier:,} told before" if earlier else "")
            yield self._problems(heading, new, tracker, attribution, viewer)

    def _problems(
        self,
        heading: str,
        problems: Sequence[Problem],
        tracker: Tracker,
        attribution: Attribution,
        viewer: Path,
    ) -> Section:
        inspection = attribution.inspection
        assert inspection
        attribution.has_told = True
        files = len({problem.file for problem in problems if problem.file})
        heading = heading.format(
            count=counted(len(problems), inspection.noun),
            new=counted(len(problems), f"new {inspection.noun}"),
            spread=f" in {counted(files, 'file')}" if files > 1 else "",
        )
        since = {"since": attribution.clock} if inspection.takes_clock and attribution.clock else {}
        call = self._listing(tracker, inspection, **since)
        return problem_section(
            heading, problems, folder=inspection.folder, viewer=viewer, call=call
        )

    def _doubts(self, tracker: Tracker, attribution: Attribution) -> Iterator[Section]:
        inspection = attribution.inspection
        if inspection and (
            unknown := attribution.advance(Standing.DOUBTFUL, to=Standing.INHERITED)
        ):
            call = self._listing(tracker, inspection)
            yield sentence(
                f"{counted(len(unknown), inspection.noun)} may be old or new, since no check from "
                f"before your change covered them: {call}"
            )

    def _unchecked(self, tracker: Tracker) -> Iterator[Section]:
        """Silence after an edit would otherwise be taken for a clean check."""
        if not tracker.has_edited:
            return
        causes = [f"{name}: {why}" for name, why in tracker.unchecked.items()]
        causes += (mask for each in tracker.attributions.values() for mask in each.inherited_masks)
        said, self._said[tracker.root] = self._said.get(tracker.root, ()), causes
        yield from (sentence(f"edits are not fully checked: {c}") for c in causes if c not in said)

    def _failures(self, tracker: Tracker) -> Iterator[Section]:
        failures = tracker.take_failures()
        if failures.has_lost_some:
            yield sentence("too much happened to keep, so some failures may have gone untold.")
        groups: dict[str, tuple[str, list[Event]]] = {}
        for event, tool in failures.events:
            groups.setdefault(event.subject, (tool, []))[1].append(event)
        rest = self._call(tracker, "changes", since=failures.clock)
        for subject, (tool, events) in groups.items():
            heading = f"trouble in {subject}, which {self._call(tracker, tool)} explains"
            yield event_section(heading, events, call=rest)

    def _all_clear(self, trackers: Collection[Tracker]) -> Iterator[Section]:
        attributions = [each for tracker in trackers for each in tracker.attributions.values()]
        if any(each.those(*CAUSED) for each in attributions):
            return
        if any(each.has_told for each in attributions):
            yield sentence(_CLEARED)
        for each in attributions:
            each.has_told = False

    def _listing(self, tracker: Tracker, inspection: Inspection, **arguments: str) -> str:
        if inspection.folder_argument and inspection.folder != tracker.root:
            arguments[inspection.folder_argument] = os.path.relpath(inspection.folder, tracker.root)
        return self._call(tracker, inspection.tool, **inspection.arguments, **arguments)

    def _call(self, tracker: Tracker, tool: str, **arguments: str) -> str:
        elsewhere = {} if tracker.root == self._server_root else {"root": str(tracker.root)}
        return spelled(tool, arguments | elsewhere)
