"""What a dev server writes as it runs: its marker, episodes, log lines and observations.

The types keep τjs's own field names on the wire. They read every generation of the files, and
ignore keys that they do not know, since τjs adds keys without changing a version.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypeVar, cast

import msgspec
from msgspec import UNSET, UnsetType

from ...base.text import clip, decode
from ..privacy.scrub import scrub, scrub_document, strings

EPISODE_RING = 200
LOG_RING = 2000
LOGGED_CHARACTERS = 200
"""Where a server cuts each string in a log line's `meta`."""
TICK_SECONDS = 0.5
"""How often a server rewrites the files that changed."""
ONE_WRITE = TICK_SECONDS + 0.2
"""How long what has just happened can take to reach the files."""
SLOW_MS = 1000
"""A request that takes this long is slow, and one that is aborted after this long had hung."""
_MOST_LOADING_MS = 5000
NEWEST_OBSERVATIONS = 2
UPGRADE = "Upgrade groundwire to read it."

Instant = Annotated[str, msgspec.Meta(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?Z$")]
Name = Annotated[str, msgspec.Meta(min_length=1)]
Milliseconds = Annotated[int, msgspec.Meta(ge=-(2**53), le=2**53)] | float
Level = Literal["info", "warn", "error"]
LEVELS: tuple[Level, ...] = ("info", "warn", "error")

T = TypeVar("T")


class Record(msgspec.Struct, frozen=True, kw_only=True, rename="camel", gc=False):
    """A value under τjs's field names. An `UNSET` field is one that the server did not write.

    Decoded JSON has no cycles, so the collector is spared the many objects of a large graph.
    """


class Unreadable(msgspec.Struct, frozen=True):
    """Why a file gave no value."""

    cause: Literal["missing", "unreadable", "invalid", "newer"]
    message: str
    dated: str = ""
    """When a file of a newer version says that it was written."""

    @property
    def reason(self) -> str:
        """What an answer calls this, for a graph or observations."""
        return {"missing": "not_found", "newer": "schema_skew"}.get(self.cause, "unreadable")


class Marker(Record, frozen=True, kw_only=True):
    """dev.json: a server's claim to be running."""

    boot_id: Annotated[str, msgspec.Meta(pattern=r"^[\w.:-]{1,128}\Z")]
    pid: Annotated[int, msgspec.Meta(gt=0, lt=2**31)]
    started_at: Instant
    host: str | None = None
    port: Annotated[int, msgspec.Meta(ge=0, lt=2**16)] | None = None
    state: Literal["active", "closed"] | None = None
    token: str = ""
    """Held only to be struck out of the lines that repeat it."""
    graph: str = ""
    """Never opened. It shows where the project was when the server wrote its stack traces."""
    traces: str = ""
    """Set by the servers that called episodes traces."""

    def __repr__(self) -> str:
        return f"Marker({self.boot_id})"

    @property
    def origin(self) -> str | None:
        return self.graph.rpartition("/node_modules/.taujs/")[0] or None


class Url(Record, frozen=True, kw_only=True):
    pathname: str
    query_keys: tuple[str, ...] = ()
    query_values_redacted: bool = True


class ServiceCall(Record, frozen=True, kw_only=True):
    service: str
    method: str
    ms: Milliseconds
    ok: bool
    start_ms: Milliseconds | UnsetType = UNSET

    @property
    def name(self) -> str:
        return f"{self.service}.{self.method}"


class DeferredOutcome(Record, frozen=True, kw_only=True):
    key: str
    outcome: str
    ms: Milliseconds | None = None


class Hydration(Record, frozen=True, kw_only=True):
    hydrated: bool
    hydration_ms: Milliseconds | None = None
    error: str | None = None


class Failure(Record, frozen=True, kw_only=True):
    kind: str
    message: str


class Episode(Record, frozen=True, kw_only=True):
    """One finished request. Ids repeat, so its identity within a boot is `key`."""

    request_id: Name
    boot_id: Name
    at: Instant
    kind: str | UnsetType = UNSET
    method: str | UnsetType | None = UNSET
    route: str | None = None
    app_id: str | None = None
    mode: str | None = None
    outcome: str
    status: Annotated[int, msgspec.Meta(ge=0, le=999)] | None = None
    url: Url
    timeline: dict[str, Any] = {}
    service_calls: tuple[ServiceCall, ...] = ()
    deferred_data: tuple[DeferredOutcome, ...] | UnsetType = UNSET
    client: Hydration | None = None
    """None means that no report was written, not that hydration did not happen."""
    error: Failure | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.request_id, self.at

    @property
    def verb(self) -> str:
        """Its HTTP method. None is recorded for a page, whose route answers only GET and HEAD."""
        return self.method or "GET"

    @property
    def marks(self) -> dict[str, float]:
        """The times in its timeline, in order."""
        times = {name: ms for name, ms in self.timeline.items() if type(ms) in (int, float)}
        return dict(sorted(times.items(), key=lambda mark: mark[1]))

    @property
    def duration_ms(self) -> float:
        """The least that it took. An episode has no end mark."""
        ends = ((call.start_ms or 0) + call.ms for call in self.service_calls)
        deferred = (loader.ms or 0 for loader in self.deferred_data or ())
        return max([0, *self.marks.values(), *ends, *deferred])

    @property
    def is_slow(self) -> bool:
        """Whether it completed, but slowly. The dev server's loading of modules does not count.

        An older server does not mark where that ends, so the time before the data is forgiven, up
        to what loading could take.
        """
        if self.outcome != "complete" or self.duration_ms < SLOW_MS:
            return False
        marks = self.marks
        loading = marks.get("devAssetsReady", min(marks.get("dataStart", 0), _MOST_LOADING_MS))
        waits = (wait.ms or 0 for wait in (*self.service_calls, *(self.deferred_data or ())))
        return max([self.duration_ms - loading, *waits]) >= SLOW_MS

    @property
    def failed_calls(self) -> list[ServiceCall]:
        return [call for call in self.service_calls if not call.ok]

    @property
    def degradations(self) -> tuple[str, ...]:
        """What went wrong in a request that its status calls a success."""
        if self.outcome != "complete":
            return ()
        failed = [loader.key for loader in self.deferred_data or () if loader.outcome == "failed"]
        found = [f"deferred loader {key} failed" for key in failed]
        if self.client and (self.client.error or not self.client.hydrated):
            found.append("hydration failed")
        return tuple(found)

    @property
    def peak_concurrency(self) -> int | None:
        """The most service calls under way at once, where the span of every call is known."""
        edges: list[tuple[float, int]] = []
        for call in self.service_calls:
            if call.start_ms is UNSET or call.ms <= 0:
                return None
            # Rounded, since 0.1 + 0.2 must not outlast a call that starts at 0.3.
            edges += [(call.start_ms, 1), (round(call.start_ms + call.ms, 6), -1)]
        running = peak = 0
        for _, step in sorted(edges):
            running += step
            peak = max(peak, running)
        return peak or None


class LogLine(Record, frozen=True, kw_only=True):
    request_id: Name
    boot_id: Name
    at: Instant
    level: Level
    msg: str = ""
    meta: Any = UNSET

    @property
    def is_ending(self) -> bool:
        """Whether this is τjs's report of a failed response, after which the request is over."""
        return self.field("httpStatus") is not None

    @property
    def http_status(self) -> int | None:
        status = self.field("httpStatus") or ""
        return int(status) if re.fullmatch(r"[1-5][0-9][0-9]", status) else None

    def mentions(self, message: str) -> bool:
        texts = strings([self.msg, self.meta])
        return bool(message) and any(message[:80] in text for text in texts)

    def field(self, *path: str) -> str | None:
        """The string at a path in `meta`, if there is one."""
        value: Any = self.meta
        for name in path:
            value = cast(dict[str, Any], value).get(name) if isinstance(value, dict) else None
        return value if isinstance(value, str) else None


class ObservedRoute(Record, frozen=True, kw_only=True):
    route_id: str
    app_id: str | None
    """None for a route that the app registered on Fastify itself."""
    path: str
    count: int | None = None


class ObservedEdge(Record, frozen=True, kw_only=True):
    service: str
    method: str
    routes: tuple[ObservedRoute, ...] = ()
    count: int
    last_observed_at: str


class Observations(Record, frozen=True, kw_only=True):
    boot_id: Name
    updated_at: Instant
    edges: tuple[ObservedEdge, ...]


def parse_marker(data: bytes) -> Marker | Unreadable:
    try:
        return decode_json(data, Marker)
    except msgspec.MsgspecError:
        # The decoder's complaint could quote the token.
        return Unreadable("invalid", "dev.json is not a whole τjs boot marker.")


def parse_observations(data: bytes) -> Observations | Unreadable:
    def parse(data: bytes) -> Observations:
        return msgspec.convert(scrub(decode_json(data, dict[str, Any])), Observations)

    return parse_versioned(data, "observations.json", NEWEST_OBSERVATIONS, parse)


class _Header(Record, frozen=True, kw_only=True):
    schema_version: Annotated[int, msgspec.Meta(ge=1)]
    emitted_at: Any = ""


def parse_versioned(
    data: bytes, name: str, newest: int, parse: Callable[[bytes], T]
) -> T | Unreadable:
    """Parse a document, unless it is of a version whose meaning we cannot know."""
    try:
        header = decode_json(data, _Header)
        if header.schema_version <= newest:
            return parse(scrub_document(data))
    except msgspec.ValidationError as error:
        return Unreadable("invalid", f"{name} is not what τjs writes: {clip(str(error), 200)}.")
    except msgspec.DecodeError as error:
        return Unreadable("invalid", f"{name} is not whole UTF-8 JSON: {clip(str(error), 200)}.")
    found = clip(str(header.schema_version), 20)
    message = f"{name} has schema version {found}, and this groundwire reads 1 to {newest}."
    return Unreadable("newer", f"{message} {UPGRADE}", str(header.emitted_at))


# Escaped backslashes and whole pairs are matched only so that they are stepped over.
_ESCAPES = re.compile(
    r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)


def decode_json(data: bytes, kind: type[T]) -> T:
    """Decode JavaScript's JSON, in which a string cut inside an emoji ends in half a pair."""
    text = decode(data)
    if "\\u" in text:
        text = _ESCAPES.sub(lambda found: "\ufffd" if found[1] else found[0], text)
    try:
        return msgspec.json.decode(text, type=kind)
    except RecursionError:
        raise msgspec.DecodeError("it is nested too deeply") from None


def seconds(instant: str) -> float:
    """An instant in seconds since the epoch. One that no calendar has is at the epoch."""
    try:
        return datetime.fromisoformat(instant).timestamp()
    except ValueError:
        return 0


def instant(since_epoch: float) -> str:
    """The inverse of `seconds`, spelled as τjs spells it, so that instants sort as text."""
    return datetime.fromtimestamp(since_epoch, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def spelled_ms(ms: float) -> str:
    """`0.5ms`, `251ms` or `2.5s`."""
    if ms >= 1000:
        return f"{ms / 1000:.1f}s"
    return f"{round(ms, 1 if ms < 10 else 0):g}ms"
