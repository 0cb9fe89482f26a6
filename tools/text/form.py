"""A reply as text: stale stamps first, then the verdict and the answer, then the other stamps."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any, cast

import msgspec

from ...stores.base.limits import MAX_TEXT_BYTES
from ...stores.base.page import Page
from ...stores.base.stamp import Stamp
from ..json_form import as_data
from ..reply import Failure, Outcome, Paging, Reply, Worktree
from .lines import Line, Lines, Styled, fields, line, under
from .pages import text_pages

# Beyond this many stamps, those that are alike are told together and without their revisions.
_MOST_SPELT_OUT = 4
_LONGEST_REASON = 500
_NOTES_BYTES = 1500
_CURSOR_BYTES = 80
_SHORT_REVISION = re.compile(r"[0-9a-f]{7}(?=[0-9a-f]{5,}$)|[0-9a-f]{8}(?=-[0-9a-f-]{27}$)")
# The subject and the revision say these already.
_OBVIOUS_ORIGINS = ("compiler", "files")
#: Fields of a failure that only put its message in a form for programs.
_TOLD_BY_MESSAGE = ("elsewhere",)


def render(reply: Reply, paging: Paging) -> list[Outcome]:
    first, later = (_frame(each, reply.worktree) for each in (reply.stamps, paging.later_stamps))
    framing = max(len("\n\n".join(frame).encode()) for frame in (first, later))
    pages = text_pages(_body(reply), MAX_TEXT_BYTES - framing - _CURSOR_BYTES)
    outcomes: list[Outcome] = []
    for at, page in enumerate(pages):
        head, foot = later if at else first
        cursor = paging.after(at, len(pages))
        more = cursor and f'[more: repeat the call with cursor "{cursor}"]'
        text = "\n".join(filter(None, (head, page, foot, more)))
        outcomes.append(Outcome(text, reply.failure is not None))
    return outcomes


def render_for_terminal(reply: Reply, _: Paging) -> list[Outcome]:
    """All the lines with their styles, as JSON, for the command that will paint them."""
    return [Outcome(json.dumps(msgspec.to_builtins(all_lines(reply))), reply.failure is not None)]


def all_lines(reply: Reply) -> list[Line]:
    """The whole reply, however long."""
    return [*stale_notes(reply.stamps), *_body(reply), *fresh_notes(reply.stamps)]


def stale_notes(stamps: Sequence[Stamp]) -> Lines:
    by_reason: dict[str, list[Stamp]] = {}
    for stamp in stamps:
        if stamp.state == "stale":
            by_reason.setdefault(stamp.reason or "", []).append(stamp)
    for reason, stale in by_reason.items():
        sources = "; ".join(f"{_source(stamp)} as of {stamp.as_of}" for stamp in stale)
        cut = "…" if len(reason) > _LONGEST_REASON else ""
        yield line(Styled(f"[stale: {sources}. {reason[:_LONGEST_REASON]}{cut}]", "warning"))


def fresh_notes(stamps: Sequence[Stamp]) -> Lines:
    fresh = [stamp for stamp in stamps if stamp.state != "stale"]
    if len(fresh) > _MOST_SPELT_OUT:
        subjects: dict[str, dict[str, None]] = {}
        for stamp in fresh:
            subjects.setdefault(f"{stamp.source} {_state(stamp)}", {})[stamp.subject] = None
        notes = [f"{', '.join(names)} {alike}" for alike, names in subjects.items()]
    else:
        notes = list(dict.fromkeys(f"{_source(stamp)} {_state(stamp)}" for stamp in fresh))
    if notes:
        yield line(Styled(f"[{'; '.join(notes)}]", "dim"))
    for stamp in stamps:
        if stamp.held:
            yield line(Styled(f"[{stamp.subject} was not updated: {stamp.held}]", "warning"))


def _source(stamp: Stamp) -> str:
    short = _SHORT_REVISION.match(stamp.revision or "")
    origin = None if stamp.source in _OBVIOUS_ORIGINS else stamp.source
    return " ".join(filter(None, (stamp.subject, origin, short[0] if short else stamp.revision)))


def _state(stamp: Stamp) -> str:
    """A snapshot does not follow upstream, so its age matters."""
    age = f" of {stamp.as_of[:10]}" if stamp.source in ("mirror", "bundled") else ""
    return f"{'edited ' if stamp.dirty else ''}{stamp.state}{age}"


def _frame(stamps: Sequence[Stamp], worktree: Worktree | None) -> tuple[str, str]:
    """What goes above and below a page."""
    return _bounded(stale_notes(stamps)), _bounded(
        chain(_worktree_note(worktree), fresh_notes(stamps))
    )


def _worktree_note(worktree: Worktree | None) -> Lines:
    if worktree is None:
        return
    if worktree.hint is None:
        yield line(f"[worktree {worktree.root}]")
    elif worktree.others_total == 1:
        yield line(f"[worktree {worktree.root}; for the other, pass root {worktree.others[0]}]")
    else:
        others = f"one of the {worktree.others_total:,} others"
        yield line(f"[worktree {worktree.root}; for {others}, pass its path as root]")


def _bounded(notes: Lines) -> str:
    text = "\n".join(note.plain for note in notes)
    if len(data := text.encode()) > _NOTES_BYTES:
        return data[:_NOTES_BYTES].decode(errors="ignore") + "… `groundwire status` has the rest]"
    return text


def _body(reply: Reply) -> Lines:
    if reply.failure:
        yield from failure_lines(reply.failure)
    yield from reply.lines()


def failure_lines(failure: Failure) -> Lines:
    first, *others = failure.message.split("\n")
    yield line(Styled(first, "error"))
    yield from (line(other, depth=1) for other in others)
    for name, detail in failure.details.items():
        if name not in _TOLD_BY_MESSAGE:
            yield from _detail_lines(name, detail)


def _detail_lines(name: str, detail: object) -> Lines:
    if isinstance(detail, Page):
        page = cast(Page[object], detail)
        name += f" ({len(page):,} of {page.total:,})" if len(page) < page.total else ""
        detail = page.items
    value = as_data(detail)
    if name == "suggestions":
        yield from [line("Did you mean: ", Styled(fields(value), "name"))] if value else ()
    elif _is_table(value):
        yield from under(line(f"{name}:"), (line(fields(row)) for row in value))
    elif text := value is not None and fields(value):
        yield line(f"{name}: {text}")


def _is_table(value: Any) -> bool:
    return isinstance(value, list | tuple) and dict in map(type, cast(list[object], value))
