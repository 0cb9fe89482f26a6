"""`spec_history`: the commits that changed a clause, and the edition that it first appeared in."""

import re
from typing import Annotated

import msgspec

from ...stores.base.page import Page
from ...stores.base.text import clip
from ...stores.specs.editions.edition import Edition
from ...stores.specs.editions.names import slot_of
from ...stores.specs.history.first_edition import Presence, first_edition
from ...stores.specs.history.store import Histories
from ...stores.specs.history.trail import Change, Step, Trail
from ..call import Call
from ..declaration import Answer, Arguments, tool
from ..text.lines import Lines, Styled, extent, line
from .editions import library, open_clause
from .text.names import aside

_TAG = re.compile(r"\[?(normative|editorial|markup|layering|meta)(?:\]|\s*[:(])", re.IGNORECASE)
_PULL_REQUEST = re.compile(r"\(#([0-9]{1,9})\)|^Merge pull request #([0-9]{1,9})")


class HistoryArguments(Arguments, frozen=True):
    id: str
    spec: str = "262"
    edition: str = "latest"
    limit: Annotated[int, msgspec.Meta(ge=0, le=100)] = 20


class CommitRow(Answer, frozen=True, kw_only=True):
    sha: str
    short_sha: str
    date: str
    """When it was written."""
    landed: str | None = None
    """When it was committed, where that was on another day."""
    author: str
    subject: str
    tag: str | None = None
    pull_request: int | None = None
    change: Change
    renamed_from: tuple[str, ...] = ()


class ClauseHistory(Answer, frozen=True, kw_only=True):
    id: str
    title: str
    spec: str
    edition: str
    vendor_present: bool
    shallow: bool
    complete: bool
    """Whether `commits` goes back to the commit that added the clause."""
    first_edition: str | None = None
    present_since_at_least: str | None = None
    uncommitted: Change | None = None
    total: int
    commits: Page[CommitRow]
    hint: str | None = None


def history_text(answer: ClauseHistory, _: HistoryArguments) -> Lines:
    first = answer.first_edition and f", first in {answer.first_edition}"
    oldest = answer.present_since_at_least and f", in {answer.present_since_at_least} or earlier"
    yield line(
        Styled(f"#{answer.id}: {extent(answer.commits, 'commit')}", "heading"),
        aside(None if answer.complete else "not its whole history"),
        first or oldest,
    )
    if answer.hint:
        yield line(Styled(answer.hint, "dim" if answer.complete else "warning"))
    if answer.uncommitted:
        yield line(f"Not committed: {answer.uncommitted}")
    for row in answer.commits:
        was = ", ".join(f"#{name}" for name in row.renamed_from)
        yield line(
            Styled(f"{row.short_sha} ", "label"),
            Styled(f"{row.date[:10]} {row.author}: ", "dim"),
            row.subject,
            aside(
                None if row.change == "modified" else f"{row.change}{was and ' from '}{was}",
            ),
        )


@tool("A clause's history", text=history_text)
async def spec_history(call: Call, arguments: HistoryArguments) -> ClauseHistory:
    """The commits that changed a clause, and its first edition."""
    edition, clause = await open_clause(call, arguments.id, arguments.spec, arguments.edition)
    trail = await Histories.of(call.runtime).trail(edition, clause, call.session.env, call.progress)
    presence = await first_edition(library(call, fetch=False), edition, clause)
    steps = trail.steps if trail else ()
    call.cite(edition.stamp, len(steps))
    return ClauseHistory(
        id=clause.id,
        title=clause.title,
        spec=edition.spec,
        edition=edition.edition,
        vendor_present=edition.folder is not None,
        shallow=bool(trail and trail.is_shallow),
        complete=bool(trail and not trail.cut_at and (steps or trail.uncommitted)),
        first_edition=presence.first_edition,
        present_since_at_least=presence.present_since_at_least,
        uncommitted=trail and trail.uncommitted,
        total=len(steps),
        commits=call.page(steps, arguments.limit).map(_row),
        hint=await _hint(call, edition, trail, presence),
    )


def _row(step: Step) -> CommitRow:
    commit = step.commit
    tag, numbers = _TAG.match(commit.subject), _PULL_REQUEST.findall(commit.subject)
    return CommitRow(
        sha=commit.id,
        short_sha=commit.id[:8],
        date=commit.authored,
        landed=commit.committed if commit.committed[:10] != commit.authored[:10] else None,
        author=clip(commit.author, 100),
        subject=clip(commit.subject, 300),
        tag=tag[1].capitalize() if tag else None,
        pull_request=int("".join(numbers[-1])) if numbers else None,
        change=step.change,
        renamed_from=step.renamed_from,
    )


async def _hint(
    call: Call, edition: Edition, trail: Trail | None, presence: Presence
) -> str | None:
    hints: list[str] = []
    slot = slot_of(edition.spec, edition.edition)
    if edition.folder is None:
        hints.append(f"A snapshot has no commits. Run `{slot.command} --history`.")
    elif edition.git_problem:
        hints.append(f"The commits could not be read: {edition.git_problem}")
    elif trail is None:
        hints.append(f"{edition.folder} is not a git checkout with a commit, so it has no history.")
    elif trail.cut_at:
        command = await library(call, fetch=False).deepening(edition.folder)
        hints.append(
            f"The checkout is shallow: changes up to {trail.cut_at.committed[:10]} are not in it. "
            f"Run `{command}`."
        )
    elif not (trail.steps or trail.uncommitted):
        hints.append("The clause has no id of its own in the source, so it cannot be followed.")
    known = await library(call, fetch=False).editions(edition.spec)
    if presence.present_since_at_least and presence.present_since_at_least not in known[:1]:
        hints.append(
            f"`groundwire fetch {edition.spec} --edition all` may settle its first edition."
        )
    return " ".join(hints) or None
