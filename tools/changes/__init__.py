"""The `changes` tool: one feed of what happened, across the sources of every toolset.

Invariants: before it answers, each source is checked against the disk, so the feed holds every
write that finished before the call. A client sees the events of its own scopes only.
"""

from typing import Annotated

import anyio
import msgspec

from ...stores.base.events import Event
from ...stores.base.limits import MAX_ANSWER_BYTES
from ...stores.base.page import Page
from ...stores.base.text import counted
from ..call import Call
from ..declaration import Answer, Arguments, Toolset, about, tool
from ..following import follow
from ..text.events import event_lines
from ..text.lines import Lines, line, warning

_ROOM = MAX_ANSWER_BYTES * 2 // 3


class Changes(Arguments, frozen=True):
    since: Annotated[str | None, about("The `clock` of an earlier answer")] = None
    wait_ms: Annotated[int, msgspec.Meta(ge=0, le=600_000), about("Wait for an event")] = 0
    subjects: Annotated[list[str] | None, about("Only these, such as 262 or taujs")] = None


class Happenings(Answer, frozen=True):
    events: Page[Event]
    clock: str
    fresh_instance: bool
    """`since` is not a time that this daemon can answer for: assume that everything changed."""
    not_covered: dict[str, str]
    more: int = 0
    """How many further events there are. Ask again with `clock`."""


def _text(answer: Happenings, arguments: Changes) -> Lines:
    if answer.fresh_instance:
        yield warning("That clock is too old, or another daemon's: assume that everything changed.")
    for event in answer.events:
        yield from event_lines(event)
    if answer.more:
        yield line(f"{counted(answer.more, 'more event')}: ask again with this clock")
    elif arguments.since and not answer.events and not answer.fresh_instance:
        yield line("no events")
    for subject, remedy in answer.not_covered.items():
        if _is_among(subject, arguments.subjects):
            yield warning(f"not followed: {subject}. {remedy}")
    yield line(f"clock {answer.clock}")


@tool("What changed", text=_text, repeatable=False)
async def changes(call: Call, arguments: Changes) -> Happenings:
    """What happened since a clock: clauses edited, dev server boots, failed requests, type errors.
    Call it without `since` to get a clock. `fresh_instance` means: assume everything changed."""
    feed = call.runtime.feed
    followed = await follow(call)
    position = feed.position if arguments.since is None else feed.position_of(arguments.since)
    deadline = anyio.current_time() + arguments.wait_ms / 1000
    while True:
        later = None if position is None else feed.after(position, call.session.root)
        wanted = [
            (at, event)
            for at, scope, event in later or ()
            if scope in followed.scopes and _is_among(event.subject, arguments.subjects)
        ]
        if wanted or later is None or anyio.current_time() >= deadline:
            break
        position = feed.position
        call.progress("waiting for an event")
        with anyio.CancelScope(deadline=deadline):
            await feed.grew.wait()
        call.stamps.clear()
        followed = await follow(call)
    shown = Page.within([event for _, event in wanted], _ROOM)
    return Happenings(
        events=shown,
        clock=feed.clock(wanted[len(shown) - 1][0] if shown.has_more else None),
        fresh_instance=later is None,
        not_covered=dict(followed.not_covered),
        more=shown.total - len(shown),
    )


def _is_among(subject: str, wanted: list[str] | None) -> bool:
    """`262` stands for `262/main` and every other edition."""
    return not wanted or any(f"{subject}/".startswith(f"{w.lower()}/") for w in wanted)


TOOLSET = Toolset(
    name="changes",
    tools=[changes],
    instructions="To learn what happened meanwhile, pass the `clock` of `changes` as `since`.",
)
