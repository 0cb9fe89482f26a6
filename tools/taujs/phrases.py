"""What the texts of several taujs tools say alike.

A line at the margin opens with words of ours, and an app's message is always in quotes.
"""

import json
import re
from collections.abc import Iterable, Mapping

from ...stores.base.page import Page
from ...stores.base.text import counted
from ...stores.taujs.files.graph import Data, GraphWarning
from ...stores.taujs.queries.episodeless import LoggedRequest
from ...stores.taujs.queries.results import Unavailable
from ...stores.taujs.queries.selection import Inference
from ...stores.taujs.reading import Recording
from ..text.lines import Line, Lines, Styled, fields, line, warning

# Only a random UUID: those that are ordered by time share their first characters.
_RANDOM_UUID = re.compile(r"([0-9a-f]{8})-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")


def short_id(name: str) -> Styled:
    """Of a boot or a request. Every tool accepts it."""
    found = _RANDOM_UUID.fullmatch(name)
    return Styled(found[1] if found else name, "name")


def quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def clock(instant: str) -> str:
    return f"{instant[11:19]}Z"


def words(*parts: object, between: str = " ") -> str:
    """Those of the parts that are not empty."""
    return between.join(str(part) for part in parts if part)


def loader_name(data: Data) -> str:
    if data.service and data.method:
        return f"{data.service}.{data.method}"
    return "closure" if data.kind == "dynamic" else data.kind


def route_list(ids: Iterable[str]) -> str:
    """`shop: /cart, /help; admin: /users`"""
    paths: dict[str, list[str]] = {}
    for name in ids:
        app, slash, path = ("", "", "") if name.startswith(("/", "host:")) else name.partition(":/")
        paths.setdefault(f"{app}: " if slash else "", []).append(f"/{path}" if slash else name)
    return "; ".join(app + ", ".join(own) for app, own in paths.items())


def rest(page: Page[object], call: str) -> str:
    """Where the remainder of a list is, if it has one and no cursor leads there."""
    more = page.total - page.start - len(page)
    return f" (+{more:,} more: {call})" if more > 0 and not page.has_more else ""


def graph_warning(found: GraphWarning, *, with_route: bool = False) -> Line:
    route = found.route_id if with_route else None
    told = words(found.severity, found.code, route, quote(found.message) if found.message else None)
    return line(Styled(told, "warning"), depth=1)


def logged_request(request: LoggedRequest) -> Line:
    asked = words(clock(request.at), request.method, request.url or request.route)
    told = words(asked, request.http_status, quote(request.msg))
    return line(short_id(request.request_id), " ", told, depth=1)


def inference(inferred: Inference | None) -> Lines:
    if inferred and inferred.pathname != inferred.path:
        unchecked = ", regular expressions untested" if "Regular" in inferred.note else ""
        matched = words(inferred.path, fields(inferred.params))
        yield line(f"matched {matched} (inferred, by Fastify's defaults{unchecked})")


def notes(*found: str | Unavailable | None) -> Lines:
    for each in filter(None, found):
        yield warning(f"note: {each}" if isinstance(each, str) else f"not checked: {each.note}")


def other_boots(boots: Iterable[str]) -> Lines:
    if names := [short_id(boot).text for boot in boots]:
        yield line(f"other live boots: {', '.join(names)}")


def caveats(history: Recording | None, malformed: Mapping[str, int] | None = None) -> Lines:
    """What an answer about requests may be missing."""
    for name, count in (malformed or {}).items():
        yield warning(f"not read: {counted(count, 'malformed line')} of the server's {name}")
    if history is None:
        return
    if history.state == "off":
        yield warning("history is off: only the server's last 200 requests are known")
    if history.problem:
        unsaved = f"{counted(history.unsaved, 'request')} unsaved" if history.unsaved else None
        yield warning(words("history:", history.problem, unsaved))
    if history.gaps is not None:
        spans = [
            words(
                gap.of,
                f"after {clock(gap.after)}" if gap.after else None,
                f"before {clock(gap.before)}" if gap.before else None,
                f"({gap.cause.replace('_', ' ')})",
            )
            for gap in history.gaps
        ]
        more = rest(history.gaps, "taujs_doctor")
        yield warning(f"may be missing: {words(*spans, between=', ') or 'some records'}{more}")
