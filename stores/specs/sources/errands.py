"""Work on the network, which belongs to the process and not to the call that needed it."""

import time
from collections.abc import Awaitable, Callable, Hashable

import anyio
import structlog

from ....watchers.flight import sole
from ...base.refusal import Refusal
from ...base.runtime import Runtime, SourceStatus, Store
from ...base.stamp import Stamp, timestamp
from ...base.worker import Progress

log = structlog.get_logger()

PATIENCE_SECONDS = 20.0
"""How long a call waits for the network, in all."""
GRACE_SECONDS = 5.0
"""How long an errand that would only confirm what is known may hold calls up."""
RETRY_SECONDS = 5 * 60
REFRESH_SECONDS = 4 * 60 * 60

_REPORT_SECONDS = 0.25

Work = Callable[[Progress], Awaitable[object]]


def is_older(seconds: float, moment: float) -> bool:
    """A moment in the future is one that a wrong clock gave, and cannot be relied on either."""
    return not 0 <= time.time() - moment < seconds


class Errand:
    def __init__(
        self, runtime: Runtime, subject: str, place: str, work: Work, earlier: "Errand | None"
    ) -> None:
        self.subject = subject
        self.place = place
        self.doing = "starting"
        self.failure: Refusal | None = None
        self.began = time.time()
        self.ended: float | None = None
        self._last_failure: tuple[float, Refusal] | None = earlier and earlier._last_failure
        """Its own, or while it is under way that of the attempt before."""
        self._over = anyio.Event()
        runtime.start(lambda: self._run(work))

    async def wait(self, deadline: float, progress: Progress) -> None:
        """Wait until it has succeeded. Refuses with its failure, or with `fetching`."""
        while self.ended is None and anyio.current_time() < deadline:
            progress(f"fetching {self.subject}, {self.doing}", None, None)
            with anyio.move_on_at(min(deadline, anyio.current_time() + _REPORT_SECONDS)):
                await self._over.wait()
        if self.failure:
            raise self.failure.with_traceback(None)
        if self.ended is None:
            message = (
                f"{self.subject} is still being fetched from {self.place} ({self.doing}). "
                "The fetch goes on: ask again in a moment."
            )
            raise Refusal("fetching", message, progress=self.doing).for_now()

    def left_of(self, seconds: float) -> float:
        """What remains of a time that all its callers share. A second attempt gets none."""
        return 0 if self._last_failure else self.began + seconds - time.time()

    def failure_since(self, moment: float) -> Refusal | None:
        """An older failure has been made good, perhaps by another process."""
        failed_at, failure = self._last_failure or (0, None)
        return failure if failed_at > moment else None

    def is_failing(self) -> bool:
        """Whether it failed too recently to be tried again."""
        return self.failure is not None and not is_older(RETRY_SECONDS, self.ended or 0)

    async def _run(self, work: Work) -> None:
        try:
            await work(self._note)
        except Exception as error:
            cause = sole(error)
            is_expected = isinstance(cause, Refusal | OSError)
            log.warning(
                "fetch failed", subject=self.subject, cause=str(cause), exc_info=not is_expected
            )
            message = f"{self.subject} could not be fetched: {cause}"
            if isinstance(cause, Refusal) and cause.reason != "git_failed":
                self.failure = cause
            else:
                self.failure = Refusal("fetch_failed", message).for_now()
        self.ended = time.time()
        self._last_failure = self.failure and (self.ended, self.failure)
        self._over.set()

    def _note(self, doing: str, done: float | None, total: float | None) -> None:
        self.doing = f"{doing}: {done / total:.0%}" if done is not None and total else doing


class Errands(Store):
    """The latest errand for each thing that there is to fetch."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._latest: dict[Hashable, Errand] = {}

    @classmethod
    def of(cls, runtime: Runtime) -> "Errands":
        return runtime.store((cls,), lambda: cls(runtime))

    def start(self, key: Hashable, subject: str, place: str, work: Work) -> Errand:
        """Begin an errand, unless the same is under way or has just failed."""
        errand = self._latest.get(key)
        if errand is None or not (errand.ended is None or errand.is_failing()):
            errand = self._latest[key] = Errand(self._runtime, subject, place, work, errand)
        return errand

    def keeps_daemon(self) -> bool:
        return any(errand.ended is None for errand in self._latest.values())

    def status(self) -> list[SourceStatus]:
        rows: list[SourceStatus] = []
        for errand in self._latest.values():
            if errand.ended is None or errand.is_failing():
                detail = "fetch failed" if errand.failure else f"fetching, {errand.doing}"
                as_of = timestamp(errand.ended or errand.began)
                stamp = Stamp(
                    subject=errand.subject, source="git", state="stale", as_of=as_of, reason=detail
                )
                problem = errand.failure and f"{errand.failure} `groundwire fetch` tries again."
                rows.append(
                    SourceStatus(stamp=stamp, place=errand.place, detail=detail, problem=problem)
                )
        return rows
