"""What a handler is given: its client, the shared stores, and the means to qualify its answer."""

from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import TypeVar, cast

from ..stores.base.page import Page
from ..stores.base.runtime import Runtime
from ..stores.base.settings import Session
from ..stores.base.stamp import Stamp
from .memory import Memory, Remembered
from .reply import Worktree

T = TypeVar("T")


class Call:
    __slots__ = ("doing", "page_number", "runtime", "session", "stamps", "versions", "worktree")

    def __init__(self, runtime: Runtime, session: Session, page_number: int = 0) -> None:
        self.runtime = runtime
        self.session = session
        self.page_number = page_number
        """Which page of its lists the caller's cursor asks for, from 0."""
        self.stamps: list[Stamp] = []
        self.versions: list[Hashable] = []
        self.doing: str | None = None
        self.worktree: Worktree | None = None

    def cite(self, stamp: Stamp, version: str | int) -> None:
        """Record a source that the answer, or the failure, rests on.

        `version` must change whenever the source does: it is what makes a cursor expire.
        """
        if stamp not in self.stamps:
            self.stamps.append(stamp)
        self.versions.append(version)

    def page(self, whole: Sequence[T], limit: int) -> Page[T]:
        """The part of a list that this call shows. Put it in the answer, and it gets a cursor."""
        return Page.of(whole, limit, self.page_number)

    async def remember(self, key: Hashable, work: Callable[[], Awaitable[T]]) -> T:
        """`work()`, unless it was lately done for the same key, page, project and sources.

        Each source that it reads must have been checked already, and be cited or named by `key`.
        What it cites itself is cited again. Use it only where a benchmark shows a gain.
        """
        answers = Memory.of(self.runtime).answers
        subjects = tuple(stamp.subject for stamp in self.stamps)
        key = (key, self.page_number, self.session.root, subjects, tuple(self.versions))
        if known := answers.get(key):
            self.stamps += [stamp for stamp in known.stamps if stamp not in self.stamps]
            self.versions += known.versions
            return cast(T, known.answer)
        stamped, versioned = len(self.stamps), len(self.versions)
        answer = await work()
        answers[key] = Remembered(answer, self.stamps[stamped:], self.versions[versioned:])
        return answer

    def progress(self, doing: str, done: float | None = None, total: float | None = None) -> None:
        """Say what a slow call is doing. The client is told a few times a second at most."""
        self.doing = doing if done is None or not total else f"{doing}: {done / total:.0%}"
