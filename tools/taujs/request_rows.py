"""A request as one row of a list, in the answers of several tools and in their text."""

from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from msgspec import UNSET, UnsetType

from ...stores.taujs.files.records import (
    DeferredOutcome,
    Episode,
    Failure,
    Hydration,
    ServiceCall,
    spelled_ms,
)
from ...stores.taujs.queries.requests import aborted_after_ms
from ...stores.taujs.view import Run
from ..text.lines import Line, Style, Styled, line
from .common import Prescrubbed
from .phrases import clock, quote, short_id, words

C = TypeVar("C", covariant=True)


class RequestRow(Prescrubbed, Generic[C], frozen=True, kw_only=True):
    request_id: str
    at: str
    kind: str | UnsetType = UNSET
    method: str | UnsetType | None = UNSET
    mode: str | None
    outcome: str
    status: int | None
    logged_status: int | None = None
    route: str | None
    app_id: str | None
    pathname: str
    service_calls: Sequence[C]
    service_calls_total: int | None = None
    """Where some are left out. `taujs_get_episode` has them all."""
    error: Failure | None = None
    degraded: tuple[str, ...] = ()
    deferred_data: tuple[DeferredOutcome, ...] = ()
    client: Hydration | None = None
    slow_ms: float | None = None
    aborted_after_ms: int | None = None


def request_row(run: Run, episode: Episode, calls: Sequence[C], most: int) -> RequestRow[C]:
    degraded, is_aborted = episode.degradations, episode.outcome == "aborted"
    return RequestRow(
        request_id=episode.request_id,
        at=episode.at,
        kind=episode.kind,
        method=episode.method,
        mode=episode.mode,
        outcome=episode.outcome,
        status=episode.status,
        logged_status=run.traffic.logged_status(episode),
        route=episode.route,
        app_id=episode.app_id,
        pathname=episode.url.pathname,
        service_calls=calls[:most],
        service_calls_total=len(calls) if len(calls) > most else None,
        error=episode.error,
        degraded=degraded,
        deferred_data=(episode.deferred_data or ()) if degraded else (),
        client=episode.client if degraded else None,
        slow_ms=episode.duration_ms if episode.is_slow else None,
        aborted_after_ms=aborted_after_ms(
            episode, run.traffic.own_lines(episode) if is_aborted else ()
        ),
    )


def call_text(call: ServiceCall) -> str:
    return words(call.name, None if call.ok else "FAILED", spelled_ms(call.ms))


def verdict(
    request: Episode | RequestRow[object],
    logged_status: int | None,
    degraded: Sequence[str],
    slow_ms: float | None,
    aborted_after: int | None,
) -> Styled:
    """`200`, `failed 404 domain "No such book"`, `aborted after 3.0s` or `200 slow 2.5s`."""
    error, client = request.error, request.client
    told = words(
        None if request.outcome == "complete" and request.status else request.outcome,
        None if aborted_after is None else f"after {spelled_ms(aborted_after)}",
        request.status or logged_status,
        f"{error.kind} {quote(error.message)}" if error else None,
        f"slow {spelled_ms(slow_ms)}" if slow_ms else None,
        f"but {', '.join(degraded)}" if degraded else None,
        quote(client.error) if degraded and client and client.error else None,
    )
    style: Style = "good"
    if request.outcome != "complete" or degraded or slow_ms:
        style = "error" if error else "warning"
    return Styled(told, style)


def row_line(row: RequestRow[object], calls: Iterable[str], *, with_mode: bool = False) -> Line:
    route = f"({row.route})" if row.route and row.route != row.pathname else None
    asked = words(clock(row.at), row.method, row.pathname, route, row.mode if with_mode else None)
    left_out = (row.service_calls_total or 0) - len(row.service_calls)
    more = f"+{left_out:,} more: taujs_get_episode" if left_out > 0 else None
    made = words(*calls, more, between=", ")
    told = verdict(row, row.logged_status, row.degraded, row.slow_ms, row.aborted_after_ms)
    return line(
        short_id(row.request_id), f" {asked} ", told, f"; {made}" if made else None, depth=1
    )
