"""Requests that left log lines and no episode.

τjs writes an episode only for a request that reached its renderer and ended. One that an auth hook
refused, that still hangs, or that took the server down is known from its lines alone.
"""

import functools

import msgspec

from ...base.text import counted
from ..files.graph import Graph
from ..files.records import LEVELS, Observations
from ..privacy.redaction import url_of
from ..view import Run, View
from .matching import match
from .results import Result
from .traffic import EVERY, Filter, is_in_gap

_MOST_READ = 200
_NAMED_IDS = 3


class LoggedRequest(Result, frozen=True, kw_only=True):
    """A request as its last and gravest line tells of it."""

    request_id: str
    at: str
    msg: str
    method: str | None = None
    route: str | None = None
    url: str | None = None
    http_status: str | None = None

    @property
    def verb(self) -> str:
        """As `Episode.verb`."""
        return "GET" if self.method in (None, "HEAD") else str(self.method)

    def is_among(self, wanted: Filter) -> bool:
        """A filter that names an app is of a page."""
        method = wanted.method or ("GET" if wanted.app else None)
        return wanted.route in (None, self.route) and method in (None, self.verb, self.method)


class _Kind(msgspec.Struct, frozen=True):
    erred: bool
    in_gap: bool
    """It may have had an episode that we missed."""


class Episodeless:
    """Those of one boot. Each list is newest first."""

    def __init__(self, view: View, run: Run, graph: Graph | None) -> None:
        self._view, self._run, self._graph = view, run, graph
        self._routes: dict[str, str | None] = {}

    @functools.cached_property
    def _kinds(self) -> dict[str, _Kind]:
        gaps, kinds = self._run.traffic.gaps(), dict[str, _Kind]()
        for request, began, level in self._run.traffic.orphans():
            kinds[request] = _Kind(LEVELS[level] == "error", is_in_gap(began, "episodes", gaps))
        return kinds

    @property
    def errors(self) -> list[str]:
        """The ids of those that logged an error."""
        return [name for name, kind in self._kinds.items() if kind.erred and not kind.in_gap]

    @property
    def unfinished(self) -> list[str]:
        """The ids of the others."""
        return [name for name, kind in self._kinds.items() if not (kind.erred or kind.in_gap)]

    @property
    def errors_in_gaps(self) -> int:
        return sum(kind.erred and kind.in_gap for kind in self._kinds.values())

    def describe(self, request: str) -> LoggedRequest:
        lines = self._run.traffic.lines(request)
        last = max(reversed(lines), key=lambda line: (line.is_ending, LEVELS.index(line.level)))
        url = next(filter(None, map(url_of, [last, *lines])), None)
        return LoggedRequest(
            request_id=request,
            at=last.at,
            msg=last.msg,
            method=last.field("method") if last.is_ending else None,
            route=(last.field("route") if last.is_ending else None) or self._route_of(url),
            url=url,
            http_status=last.field("httpStatus"),
        )

    @functools.cached_property
    def _latest(self) -> list[LoggedRequest]:
        """In a gap every request is without its episode, so there only errors are of note."""
        return list(map(self.describe, self._notable[:_MOST_READ]))

    @property
    def _notable(self) -> list[str]:
        return [name for name, kind in self._kinds.items() if kind.erred or not kind.in_gap]

    def among(self, wanted: Filter) -> list[LoggedRequest]:
        """Those that certainly have no episode."""
        fitting = (request for request in self._latest if request.is_among(wanted))
        return [request for request in fitting if not self._kinds[request.request_id].in_gap]

    def unended(self) -> list[str]:
        """The ids of those for which no response was logged either."""
        return [each.request_id for each in self.among(EVERY) if not each.http_status]

    def missed_by(self, wanted: Filter) -> str | None:
        """What a list of the episodes that pass a filter leaves out, though it may be meant."""
        found: list[str] = []
        of_failures = wanted.outcome in (None, "failed")
        of_errors = of_failures and (wanted.status or 0) >= 400
        if of_errors and (count := self._run.traffic.count_without_status(wanted)):
            failures = counted(count, "failed request")
            found.append(f'This server gave {failures} no status. Ask for outcome: "failed".')
        of_episodes = wanted.mode or wanted.service or wanted.degraded or wanted.slow
        if of_failures and not of_episodes and (wanted.route or wanted.status or wanted.outcome):
            ids = [
                request.request_id
                for request in self.among(wanted)
                if (self._kinds[request.request_id].erred or not wanted.outcome)
                and (wanted.status is None or str(wanted.status) == request.http_status)
            ]
            if ids:
                found.append(f"{_some(ids)} left only log lines. Ask `taujs_diagnose`.")
        return " ".join(found) or None

    def unexercised(self) -> list[str]:
        """The ids of the declared routes that are not known to have had a request."""
        seen, routes = self._exercised(), self._graph.document.routes if self._graph else ()
        return [route.id for route in routes if (route.app_id, route.path) not in seen]

    def _exercised(self) -> set[tuple[str | None, str]]:
        """The app and path of each route that is known to have had a request."""
        found = self._run.traffic.routes()
        # Observations cover the whole boot, gaps and requests that never ended included.
        observations = self._view.observations(self._run.id)
        for edge in observations.edges if isinstance(observations, Observations) else ():
            found |= {(route.app_id, route.path) for route in edge.routes}
        for path in {request.route for request in self._latest if request.verb == "GET"}:
            pages = self._graph.by_path.get(path or "", ()) if self._graph else ()
            found |= {(page.app_id, page.path) for page in pages}
        return found

    def doubts(self) -> list[str]:
        """Why a route that is not known to have had a request may have had one."""
        found: list[str] = []
        if any(gap.of == "episodes" for gap in self._run.traffic.gaps()):
            found.append("Some may have been exercised in a gap of the history.")
        if ids := [
            request.request_id for request in self._latest if not request.url and not request.route
        ]:
            found.append(f"{_some(ids)} left only log lines, which name no URL.")
        if len(self._notable) > _MOST_READ:
            found.append(f"Only the latest {_MOST_READ} requests with no episode were matched.")
        if not self._run.live:
            found.append("A request that the server did not live to write leaves no trace.")
        return found

    def why_no_episode(self, wanted: Filter) -> str:
        """What is known of a route that has no episode."""
        if ids := [request.request_id for request in self._latest if request.is_among(wanted)]:
            return f"{_some(ids)} left only log lines."
        seen = any(p == wanted.route and wanted.app in (None, a) for a, p in self._exercised())
        if seen and not wanted.method:
            told = "It has no episode, but τjs saw it call a service: that request never ended."
            return " ".join([told, *self.doubts()])
        if doubts := self.doubts():
            return " ".join(["No request is recorded.", *doubts])
        return "Not exercised yet."

    def _route_of(self, url: str | None) -> str | None:
        if url is None or self._graph is None:
            return None
        if url not in self._routes:
            self._routes[url] = next((m.path for m in match(url, self._graph.by_path)), None)
        return self._routes[url]


def _some(ids: list[str]) -> str:
    more = ", …" if len(ids) > _NAMED_IDS else ""
    return f"{counted(len(ids), 'request')} ({', '.join(ids[:_NAMED_IDS])}{more})"
