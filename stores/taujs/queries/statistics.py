"""How a route has fared in one boot: its outcomes, latest failures and service latency."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from ..files.records import Episode, ServiceCall
from ..view import Run
from .episodeless import Episodeless, LoggedRequest
from .results import PageWithTotal, Result, first_few
from .traffic import Filter, RequestCounts

SAMPLED = 1000
_RECENT_FAILURES = 3


class Latency(Result, frozen=True, kw_only=True):
    """One method's calls on one route, in milliseconds. Percentiles are by nearest rank."""

    service: str
    method: str
    calls: int
    failed: int
    p50: float
    p95: float
    p99: float
    max: float


class RecentFailure(Result, frozen=True, kw_only=True):
    request_id: str
    at: str
    method: str | None = None
    message: str | None


class RouteTraffic(Result, frozen=True, kw_only=True):
    source: str
    boot_id: str
    counts: RequestCounts
    slow: int = 0
    recent_failures: tuple[RecentFailure, ...] = ()
    without_episode: PageWithTotal[LoggedRequest] | None = None
    service_latency: PageWithTotal[Latency] | None = None
    note: str | None = None


def route_traffic(run: Run, episodeless: Episodeless, route: Filter) -> RouteTraffic:
    counts, logged = run.traffic.counts(route), episodeless.among(route)
    failed = run.traffic.newest(replace(route, outcome="failed"), _RECENT_FAILURES)
    latencies = _latencies([filed.episode for filed in run.traffic.newest(route, SAMPLED)])
    note = None
    if not counts.requests:
        note = episodeless.why_no_episode(route)
    elif counts.requests > SAMPLED:
        note = f"Latency is of the last {SAMPLED} requests."
    return RouteTraffic(
        source="observed" if route.app else "hostObserved",
        boot_id=run.id,
        counts=counts,
        slow=run.traffic.count(replace(route, slow=True)),
        recent_failures=tuple(
            RecentFailure(
                request_id=episode.request_id,
                at=episode.at,
                method=episode.method or None,
                message=episode.error.message if episode.error else None,
            )
            for episode in (filed.episode for filed in failed)
        ),
        without_episode=first_few(logged, _RECENT_FAILURES) if logged else None,
        service_latency=first_few(latencies, len(latencies)) if counts.requests else None,
        note=note,
    )


def _latencies(episodes: Sequence[Episode]) -> list[Latency]:
    """Slowest first."""
    by_method: dict[tuple[str, str], list[ServiceCall]] = {}
    for episode in episodes:
        for call in episode.service_calls:
            by_method.setdefault((call.service, call.method), []).append(call)
    rows: list[Latency] = []
    for (service, method), calls in by_method.items():
        times = sorted(call.ms for call in calls)
        p50, p95, p99 = (times[math.ceil(len(times) * p / 100) - 1] for p in (50, 95, 99))
        rows.append(
            Latency(
                service=service,
                method=method,
                calls=len(calls),
                failed=sum(not call.ok for call in calls),
                p50=p50,
                p95=p95,
                p99=p99,
                max=times[-1],
            )
        )
    return sorted(rows, key=lambda row: (-row.p95, row.service, row.method))
