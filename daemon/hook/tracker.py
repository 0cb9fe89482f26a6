"""One conversation's view of one working tree: checking it around the agent's tools.

Whatever appears before the agent's first edit of a turn is somebody else's. Whatever appears from
then until the turn ends is the agent's, since a watcher or a background command may write late.
"""

import dataclasses
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path

import anyio
import msgspec

from ...stores.base.events import Event, Scope
from ...stores.base.problems import Inspection
from ...stores.base.runtime import Runtime
from ...stores.base.settings import Session
from ...stores.base.source import Source
from ...tools.call import Call
from ...tools.failures import as_refusal
from ...tools.following import listed
from ...tools.registry import toolset
from ...watchers.flight import Flight
from .attribution import CAUSED, Attribution, Cause, Standing
from .checkpoint import Checkpoint

# A baseline that takes longer than this may be overtaken, and gets a checkpoint.
_QUICK_SECONDS = 1
_MOST_TRIES = 3


@dataclasses.dataclass(eq=False)
class _Round:
    """One check of every source. Rounds run in the order in which they were asked for."""

    cause: Cause
    flight: Flight[None] = dataclasses.field(init=False)
    started: bool = False
    overtaken: bool = False
    """Whether a tool went ahead before this baseline was finished."""
    checkpoint: Checkpoint | None = None
    waited_out: bool = False


class Failures(msgspec.Struct, frozen=True):
    """What the feed had for one conversation since it last looked."""

    clock: str
    """Of that time."""
    events: list[tuple[Event, str]]
    """Each with the tool that explains it."""
    has_lost_some: bool


class Tracker:
    def __init__(self, runtime: Runtime, session: Session) -> None:
        self.root = session.project()
        self.attributions: dict[tuple[str, Path], Attribution] = {}
        """By the noun and the folder of their inspections."""
        self.unchecked: dict[str, str] = {}
        """Why a toolset's sources could not be checked."""
        self.has_edited = False
        """In this turn."""
        self._runtime = runtime
        self._session = session
        self._rounds: list[_Round] = []
        self._running_tools = 0
        self._has_acted = False
        self._failure_events: dict[Scope | Path, Mapping[str, str]] = {}
        self._position = runtime.feed.position

    @property
    def is_checking(self) -> bool:
        """Whether the outcome of some tool is still unknown."""
        return any(each.cause is Cause.AGENT for each in self._rounds)

    def start_turn(self) -> None:
        self.has_edited, self._running_tools = False, 0

    async def take_baseline(self, deadline: float) -> None:
        if self._overtaken():
            return  # The agent has waited for that one already, and it has its checkpoint.
        flight, checkpoint = self._ask(Cause.OTHER).flight, None
        with anyio.CancelScope(deadline=deadline):
            with anyio.move_on_after(_QUICK_SECONDS):
                await flight.wait()
            if not flight.done:
                checkpoint = await Checkpoint.take(self.root, self._session.env)
                await flight.wait()
        for each in self._baselines():
            each.checkpoint = checkpoint or each.checkpoint

    async def start_from_checkout(self) -> None:
        """For a worktree that the agent made and used in one command."""
        checkpoint = await Checkpoint.take(self.root, self._session.env, pristine=True)
        self._ask(Cause.OTHER).checkpoint = checkpoint

    async def before_tool(self, deadline: float, *, edits: bool) -> None:
        if not (self.has_edited or self._running_tools or self.is_checking):
            await self.take_baseline(deadline)
        if not self._has_acted:
            self._position = self._runtime.feed.position
        self._go_ahead(edits=edits)
        self._running_tools += 1

    async def after_tool(self, deadline: float, *, edits: bool) -> None:
        self._go_ahead(edits=edits)
        self._running_tools = max(0, self._running_tools - 1)
        if not await self._is_untouched(deadline):
            await self._wait(self._ask(Cause.AGENT), deadline)

    async def end_turn(self, deadline: float) -> None:
        if self.has_edited or self._running_tools or self.is_checking:
            await self._wait(self._ask(Cause.AGENT), deadline, patiently=True)
        elif any(each.those(*CAUSED) for each in self.attributions.values()):
            await self._wait(self._ask(Cause.OTHER), deadline, patiently=True)

    def take_failures(self) -> Failures:
        feed, position = self._runtime.feed, self._position
        later, self._position = feed.after(position), feed.position
        events = [
            (event, tool)
            for _, scope, event in later or ()
            if event.trouble and (tool := self._failure_events.get(scope, {}).get(event.kind))
        ]
        return Failures(feed.clock(position), events, has_lost_some=later is None)

    def _baselines(self) -> list[_Round]:
        return [each for each in self._rounds if each.cause is Cause.OTHER]

    def _overtaken(self) -> list[_Round]:
        return [each for each in self._baselines() if each.overtaken]

    def _go_ahead(self, *, edits: bool) -> None:
        self._has_acted = True
        self.has_edited |= edits
        for each in self._baselines():
            each.overtaken = True

    async def _is_untouched(self, deadline: float) -> bool:
        """While a long first check runs, the commands that only read need not wait for it."""
        overtaken = self._overtaken()
        if overtaken and (checkpoint := overtaken[-1].checkpoint) and not self.has_edited:
            with anyio.CancelScope(deadline=deadline):
                return await checkpoint.changed() == {}
        return False

    async def _wait(self, asked: _Round, deadline: float, *, patiently: bool = False) -> None:
        """A check that has outlasted one tool's wait does not hold up each tool after it."""
        if patiently or not any(each.waited_out for each in self._rounds):
            with anyio.CancelScope(deadline=deadline):
                await asked.flight.wait()
            asked.waited_out = True

    def _ask(self, cause: Cause) -> _Round:
        last = self._rounds[-1] if self._rounds else None
        if last and not last.started and last.cause is cause:
            return last
        asked = _Round(cause)
        asked.flight = self._runtime.flight(lambda: self._run(asked, last))
        self._rounds.append(asked)
        return asked

    async def _run(self, current: _Round, previous: _Round | None) -> None:
        if previous:
            await previous.flight.wait()
        current.started = True
        call, unchecked = Call(self._runtime, self._session), dict[str, str]()
        gone = set(self.attributions)

        async def guarded(name: str, work: Callable[[], Awaitable[None]]) -> None:
            try:
                await work()
            except Exception as error:  # One source's fault must not cost the others.
                unchecked[name] = as_refusal(error, f"checking {name}").message

        async def inspect(source: Source) -> None:
            if source.failure_events:
                self._failure_events[source.scope] = source.failure_events
                await source.catch_up(call.progress)
            for inspection in await source.inspect(call.progress):
                gone.discard((inspection.noun, inspection.folder))
                await self._take(inspection, current)

        async def inspect_toolset(name: str) -> None:
            sources = toolset(name).sources
            for source in await sources(call) if sources else ():
                tasks.start_soon(guarded, name, partial(inspect, source))

        async def inspect_project() -> None:
            for name in await listed(call):
                tasks.start_soon(guarded, name, partial(inspect_toolset, name))

        async with anyio.create_task_group() as tasks:
            await guarded("the project", inspect_project)
        for kind in () if unchecked else gone:
            del self.attributions[kind]
        if current.cause is Cause.AGENT and unchecked.keys() - self.unchecked.keys():
            self.has_edited = True
        self.unchecked = unchecked
        self._rounds.remove(current)

    async def _take(self, inspection: Inspection, current: _Round) -> None:
        kind, cause = (inspection.noun, inspection.folder), current.cause
        is_first = kind not in self.attributions
        attribution = self.attributions.setdefault(kind, Attribution())
        clock = self._runtime.feed.clock()
        if is_first and inspection.first_seen is not None:
            first = msgspec.structs.replace(inspection, problems=inspection.first_seen)
            attribution.take(first, Cause.OTHER, clock)
        if current.overtaken and attribution.would_grow(inspection):
            if earlier := await _as_it_was(inspection, current.checkpoint):
                inspection, clock = earlier, clock if earlier is inspection else ""
            else:
                cause = Cause.UNKNOWN
        attribution.take(inspection, cause, clock)
        if cause is Cause.AGENT and attribution.those(Standing.UNTOLD):
            self.has_edited = True


async def _as_it_was(inspection: Inspection, checkpoint: Checkpoint | None) -> Inspection | None:
    """What an inspection would have found at a checkpoint, where that can be worked out."""
    if checkpoint is None:
        return None
    changed = await checkpoint.changed()
    if changed == {}:
        return inspection
    for _ in range(_MOST_TRIES):
        if changed is None or inspection.as_if is None:
            return None
        earlier = await inspection.as_if(changed)
        tried, changed = changed, await checkpoint.changed()
        if changed is not None and changed.keys() <= tried.keys():
            return earlier
    return None
