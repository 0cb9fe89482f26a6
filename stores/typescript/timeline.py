"""How a project's errors have come and gone: which are new since a clock, and the feed's events."""

import re
from collections import deque
from collections.abc import Callable, Hashable, Sequence

import msgspec

from ..base.events import Event
from ..base.problems import pair
from ..base.source import Source
from ..base.text import clip, counted
from .model import Diagnostic, Verdict

_KEPT = 200
_LISTED = 20
_WORD = re.compile(r"\w+")

# An error is the same one on another line of its file. Of several alike, those whose line still
# reads the same are paired first, so that the one called new is the one that was just written.
# The order of checking decides the order of a union's members, and which of them an error explains.
_LIKENESSES: tuple[Callable[[Diagnostic], Hashable], ...] = (
    lambda error: (error.file, error.code, error.message, error.source.strip()),
    lambda error: (error.file, error.code, error.message),
    lambda error: (error.file, error.code, _words_of_head(error), error.source.strip()),
)


class Difference(msgspec.Struct, frozen=True):
    appeared: list[Diagnostic]
    cleared: list[Diagnostic]


def compare(before: Sequence[Diagnostic], after: Sequence[Diagnostic]) -> Difference:
    partners = pair(before, after, _LIKENESSES)
    kept = set(partners.values())
    return Difference(
        [error for at, error in enumerate(after) if at not in partners],
        [error for at, error in enumerate(before) if at not in kept],
    )


def _words_of_head(error: Diagnostic) -> tuple[str, ...]:
    """Those of each quoted type are sorted, and the rest stay in order."""
    parts = error.message.partition("\n")[0].split("'")
    return tuple(" ".join(sorted(_WORD.findall(it))) if "|" in it else it for it in parts)


def standing(verdict: Verdict, earlier: Sequence[Diagnostic]) -> list[Diagnostic]:
    """A verdict's errors, and those of `earlier` that it did not get as far as looking for.

    A syntax error hides every type error, but clears none.
    """
    hidden = compare(earlier, verdict.diagnostics).cleared if verdict.stops else []
    return [*verdict.diagnostics, *hidden]


class Timeline:
    def __init__(self, source: Source, subject: str) -> None:
        self.summary = ""
        """The latest verdict in a few words."""
        self._source = source
        self._feed = source.runtime.feed
        self._subject = subject
        self._last_complete: list[Diagnostic] = []
        self._states: deque[tuple[int, list[Diagnostic]]] = deque(maxlen=_KEPT)

    @property
    def errors(self) -> Sequence[Diagnostic]:
        """Those that stood at the latest verdict, hidden ones included."""
        return self._states[-1][1] if self._states else ()

    def record(self, verdict: Verdict, seconds: float) -> None:
        """Take in a later verdict, and tell the feed how it differs."""
        errors = standing(verdict, self._last_complete)
        first = not self._states
        difference = compare([] if first else self._states[-1][1], errors)
        files = sum(project.files for project in verdict.projects)
        self.summary = f"{counted(files, 'file')}, {counted(len(verdict.diagnostics), 'error')}"
        if not verdict.stops:
            self._last_complete = errors
        if difference.appeared or difference.cleared:
            self._source.publish(self._event(difference, len(errors), first, seconds))
        elif not first:
            self._states[-1] = (self._states[-1][0], errors)
            return
        self._states.append((self._feed.position, errors))

    def since(self, clock: str) -> Difference | None:
        """What has changed since a clock; None where that time is not known here."""
        position = self._feed.position_of(clock)
        for began, errors in reversed(self._states):
            if position is not None and began <= position:
                return compare(errors, self._states[-1][1])
        return None

    def _event(self, difference: Difference, total: int, first: bool, seconds: float) -> Event:
        appeared, cleared = difference.appeared, difference.cleared
        counts = [
            f"{counted(len(errors), 'error')} {verb}"
            for errors, verb in ((appeared, "found" if first else "appeared"), (cleared, "cleared"))
            if errors
        ]
        return Event(
            subject=self._subject,
            kind="type_errors_found" if first else "type_errors_changed",
            summary=", ".join(counts) + ("" if first else f"; {total} now"),
            trouble=bool(appeared),
            reload_ms=round(seconds * 1000, 1),
            details={
                "appeared": [_brief(error) for error in appeared[:_LISTED]],
                "cleared": [_brief(error) for error in cleared[:_LISTED]],
                "appeared_total": len(appeared),
                "cleared_total": len(cleared),
                "total": total,
            },
            diff=tuple(
                f"{sign} {headline(error)}"
                for sign, errors in (("+", appeared), ("-", cleared))
                for error in errors[:5]
            ),
        )


def headline(error: Diagnostic) -> str:
    """An error in one line."""
    place = f"{error.file}:{error.line} " if error.file else ""
    code = f"TS{error.code} " if error.code else ""
    return clip(f"{place}{code}{error.message.splitlines()[0]}", 240)


def _brief(error: Diagnostic) -> Diagnostic:
    return msgspec.structs.replace(error, message=clip(error.message, 240), source="", related=())
