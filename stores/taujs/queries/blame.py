"""Which of a request's failed service calls it failed by.

A loader may catch a service's error and go on, or throw one of its own. So a call is blamed only
if the request's error is that call's, or if the config makes the call a loader that failed.
"""

from collections.abc import Sequence

import msgspec

from ...base.text import CUT
from ..files.graph import Data, Route
from ..files.records import LOGGED_CHARACTERS, Episode, LogLine, ServiceCall
from .stacks import SERVICE_FAILURE

# What τjs makes of a thrown value that is not an Error.
_NOT_AN_ERROR = "Unknown error"


class FailedCall(msgspec.Struct, frozen=True):
    call: ServiceCall
    line: LogLine | None
    """τjs's report of it."""

    @property
    def message(self) -> str | None:
        return thrown(self.line) if self.line else None


def thrown(line: LogLine) -> str | None:
    return line.field("error", "message") or line.field("error")


def failed_calls(episode: Episode, lines: Sequence[LogLine]) -> list[FailedCall]:
    """A report does not name its call, but reports are in the calls' order and have their times."""
    calls, reports = episode.failed_calls, [line for line in lines if line.msg == SERVICE_FAILURE]
    if len(reports) >= len(calls):  # A call that fails after the response is in no episode.
        return [FailedCall(call, line) for call, line in zip(calls, reports, strict=False)]
    by_time = {line.field("ms"): line for line in reports}
    times = [f"{call.ms:.12g}" for call in calls]
    return [
        FailedCall(call, by_time.get(ms) if times.count(ms) == 1 else None)
        for call, ms in zip(calls, times, strict=True)
    ]


def blame(
    episode: Episode, route: Route | None, failed: Sequence[FailedCall], lines: Sequence[LogLine]
) -> FailedCall | None:
    if episode.error:
        errors = [episode.error.message, *(line.msg for line in lines if line.is_ending)]
        tied = [f for f in failed if f.line and any(caused(f.line, error) for error in errors)]
        # An error is reported again by each service that it passes through.
        while len(tied) > 1 and _passes_on(tied[-1], tied[-2]):
            tied.pop()
        if tied:
            return tied[-1]
        unreported = [each for each in failed if each.line is None]
        return _call_of(route.data, unreported) if route else None

    declared = {loader.key: loader.data for loader in (route.deferred or () if route else ())}
    keys = [loader.key for loader in episode.deferred_data or () if loader.outcome == "failed"]
    for key in keys:
        if key in declared and (found := _call_of(declared[key], failed)):
            return found
    # With no declaration to go by, one failed loader and one failed call are taken to be one.
    if len(keys) == len(failed) == 1 and keys[0] not in declared:
        return failed[0]
    return None


def caused(report: LogLine, error: str) -> bool:
    """Whether an error is the one in a call's report, as it was or quoted after a colon."""
    if report.field("error") is not None and error == _NOT_AN_ERROR:
        return True
    message = (thrown(report) or "").removesuffix(CUT)
    if len(message.encode("utf-16-le")) >= 2 * LOGGED_CHARACTERS:
        return message[:-1] in error
    return bool(message) and (error == message or error.endswith(f": {message}"))


def _passes_on(outer: FailedCall, inner: FailedCall) -> bool:
    """τjs passes an AppError on as it is, and wraps any other error in one."""
    assert outer.line is not None
    assert inner.line is not None
    is_same = outer.line.field("error", "stack") == inner.line.field("error", "stack")
    is_wrapper = (
        outer.line.field("error", "name") == "AppError" != inner.line.field("error", "name")
    )
    return outer.call.ms >= inner.call.ms and (is_same or is_wrapper)


def _call_of(loader: Data, failed: Sequence[FailedCall]) -> FailedCall | None:
    wanted = (loader.service, loader.method)
    return next((f for f in failed if (f.call.service, f.call.method) == wanted), None)
