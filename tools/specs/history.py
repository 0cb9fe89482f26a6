"""`spec_history`: the commits that changed a clause and what it calls, or else a changelog."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from msgspec import Meta, Struct, field
from msgspec.structs import asdict

from ...stores.base.page import Page
from ...stores.base.refusal import Refusal
from ...stores.base.text import quoted
from ...stores.specs.callees import Callees
from ...stores.specs.editions.edition import Edition
from ...stores.specs.history.first_edition import Presence, first_edition
from ...stores.specs.history.log import TAGS, LoggedCommit
from ...stores.specs.history.store import Histories
from ...stores.specs.history.trail import Change, Step, Trail, commits_of
from ...stores.specs.index_builds import paced
from ...stores.specs.model import Clause
from ...stores.vendor.edition_names import LATEST, MAIN, is_yearly
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from ..text.lines import Lines, Styled, extent, line
from .changelog import Commits, between, changelog_text, list_commits, untagged_hint
from .commits import CommitRow, commit_row, cut_short, why_no_commits
from .editions import library, open_clause, open_edition, with_links
from .text.names import aside

_CLAUSE_LIMIT, _CHANGELOG_LIMIT = 20, 50


class HistoryArguments(Arguments, frozen=True):
    id: str | None = None
    spec: str = "262"
    edition: str | None = None
    from_: str | None = field(default=None, name="from")
    to: str | None = None
    tag: Annotated[str | None, about("Such as Normative")] = None
    depth: Annotated[int, Meta(ge=0, le=5), about("Levels of callees to add")] = 0
    limit: Annotated[int, Meta(ge=0, le=500)] | None = None


class ClauseCommit(CommitRow, frozen=True, kw_only=True):
    change: Change | None = None
    """What it did to the clause itself."""
    renamed_from: tuple[str, ...] = ()
    callees: tuple[str, ...] = ()
    """The operations that it changed, of those that the clause calls."""


class ClauseHistory(Answer, frozen=True, kw_only=True):
    id: str
    title: str
    spec: str
    edition: str
    from_: str | None = field(default=None, name="from")
    vendor_present: bool
    shallow: bool
    complete: bool
    """Whether `commits` goes back to `from`, or else to the commit that added the clause."""
    first_edition: str | None = None
    present_since_at_least: str | None = None
    uncommitted: Change | None = None
    uncommitted_callees: tuple[str, ...] = ()
    callees: tuple[str, ...] = ()
    not_followed: tuple[str, ...] = ()
    """Operations that it calls, but that are elementary, syntax-directed or defined elsewhere."""
    total: int
    commits: Page[ClauseCommit]
    hint: str | None = None


def history_text(answer: ClauseHistory | Commits, arguments: HistoryArguments) -> Lines:
    if isinstance(answer, Commits):
        yield from changelog_text(answer)
        return
    first = answer.first_edition and f", first in {answer.first_edition}"
    oldest = answer.present_since_at_least and f", in {answer.present_since_at_least} or earlier"
    noun = f"{arguments.tag.strip(' :').lower()} commit" if arguments.tag else "commit"
    yield line(
        Styled(f"#{answer.id}: {extent(answer.commits, noun)}", "heading"),
        answer.from_ and f" from {answer.from_} to {answer.edition}",
        aside(None if answer.complete else "not its whole history"),
        first or oldest,
    )
    if answer.hint:
        yield line(Styled(answer.hint, "dim" if answer.complete else "warning"))
    for label, names in (
        ("With its callees", answer.callees),
        ("Not followed", answer.not_followed),
        ("Not committed", answer.uncommitted and [answer.uncommitted]),
        ("Not committed in", answer.uncommitted_callees),
    ):
        if names:
            yield line(f"{label}: {', '.join(names)}")
    for row in answer.commits:
        was = ", ".join(f"#{name}" for name in row.renamed_from)
        is_plain = row.change is None or (row.change == "modified" and not row.callees)
        yield line(
            Styled(f"{row.short_sha} ", "label"),
            Styled(f"{row.date[:10]} {row.author}: ", "dim"),
            row.subject,
            aside(
                None if is_plain else f"{row.change}{was and ' from '}{was}",
                f"in {', '.join(row.callees)}" if row.callees else None,
            ),
        )


@tool("A spec's history", text=history_text)
async def spec_history(call: Call, arguments: HistoryArguments) -> ClauseHistory | Commits:
    """A clause's commits and first edition. Without `id`, the commits `from` an edition (latest)
    `to` another (main), with their clauses."""
    tag, limit = _tag_named(arguments.tag), arguments.limit
    if arguments.to and arguments.edition and arguments.to != arguments.edition:
        raise Refusal("invalid_argument", "`to` and `edition` mean the same. Give one of them.")
    to = arguments.to or arguments.edition
    if arguments.id is not None:
        to = to or (MAIN if arguments.from_ else LATEST)
        edition, clause = await open_clause(call, arguments.id, arguments.spec, to)
        return await _clause_history(call, edition, clause, tag, arguments)
    if arguments.depth:
        raise Refusal("invalid_argument", "`depth` follows the calls of a clause. Give its `id`.")
    new = await open_edition(call, arguments.spec, to or MAIN)
    # Only a draft comes after the latest edition. Anything else is listed from its first commit.
    start = arguments.from_ or (None if new.is_proposal or _is_past(new) else LATEST)
    old = await open_edition(call, new.spec, start) if start else None
    return await list_commits(call, old, new, tag, _CHANGELOG_LIMIT if limit is None else limit)


def _is_past(edition: Edition) -> bool:
    return edition.commit is not None or is_yearly(edition.edition)


def _tag_named(given: str | None) -> str | None:
    tag = given and given.strip(" :").capitalize()
    if given and tag not in TAGS:
        message = f"`tag` cannot be {quoted(given)}. Choose from: {', '.join(TAGS)}."
        raise Refusal("invalid_argument", f"{message} For a release, pass `from` or `to`.")
    return tag or None


class _Calls(Struct, frozen=True):
    followed: Mapping[str, Clause] = {}
    not_followed: tuple[str, ...] = ()


async def _clause_history(
    call: Call, edition: Edition, clause: Clause, tag: str | None, arguments: HistoryArguments
) -> ClauseHistory:
    calls = await _calls(call, edition, clause, arguments.depth) if arguments.depth else _Calls()
    clauses = [clause, *calls.followed.values()]
    trails = await Histories.of(call.runtime).trails(
        edition, clauses, call.session.env, call.progress
    )
    trail = trails.get(clause.id)
    of_callees = {name: trails[each.id] for name, each in calls.followed.items() if trails}
    steps = {step.commit.id: step for step in (trail.steps if trail else ())}
    commits, changed = commits_of(trail, of_callees)
    cut_at = next(filter(None, (each.cut_at for each in trails.values())), None)
    old = await open_edition(call, edition.spec, arguments.from_) if arguments.from_ else None
    if old:
        log = await between(call, old, edition)
        since = {commit.id for commit in log.commits}
        commits, cut_at = [c for c in commits if c.id in since], cut_at and log.cut_at
    untagged = sum(commit.tag is None for commit in commits) if tag else 0
    commits = [commit for commit in commits if tag in (None, commit.tag)]
    presence = await first_edition(library(call, fetch=False), edition, clause)
    call.cite(edition.stamp, len(commits))
    limit = _CLAUSE_LIMIT if arguments.limit is None else arguments.limit
    hints = await _hints(call, edition, trail, cut_at, presence)
    return ClauseHistory(
        id=clause.id,
        title=clause.title,
        spec=edition.spec,
        edition=edition.edition,
        from_=old and old.edition,
        vendor_present=edition.folder is not None,
        shallow=bool(trail and trail.is_shallow),
        complete=bool(trail and not cut_at and (steps or trail.uncommitted or trail.cut_at)),
        first_edition=presence.first_edition,
        present_since_at_least=presence.present_since_at_least,
        uncommitted=trail and trail.uncommitted,
        uncommitted_callees=tuple(name for name, each in of_callees.items() if each.uncommitted),
        callees=tuple(calls.followed),
        not_followed=calls.not_followed,
        total=len(commits),
        commits=call.page(commits, limit).map(
            lambda commit: _row(commit, steps.get(commit.id), changed.get(commit.id, ()))
        ),
        hint=" ".join([*hints, untagged_hint(untagged)] if untagged else hints) or None,
    )


async def _calls(call: Call, edition: Edition, clause: Clause, depth: int) -> _Calls:
    """Within the document. What another one defines has its history in another repository."""
    callees = Callees([await with_links(call, edition)])
    walk = callees.walk([(clause, edition.snapshot.content(clause))], depth)
    followed = {callee.name: callee.clause for callee in await paced(walk)}
    passed = [c.name for c in (*callees.elementary, *callees.piecewise) if c.distance <= depth]
    return _Calls(followed, (*passed, *callees.undefined))


def _row(commit: LoggedCommit, own: Step | None, callees: Sequence[str]) -> ClauseCommit:
    return ClauseCommit(
        **asdict(commit_row(commit)),
        change=own and own.change,
        renamed_from=own.renamed_from if own else (),
        callees=tuple(callees),
    )


async def _hints(
    call: Call,
    edition: Edition,
    trail: Trail | None,
    cut_at: LoggedCommit | None,
    presence: Presence,
) -> list[str]:
    hints: list[str] = []
    if trail is None:
        hints.append(why_no_commits(edition))
    elif cut_at:
        hints.append(await cut_short(call, edition, cut_at))
    elif not (trail.steps or trail.uncommitted or trail.cut_at):
        hints.append("The clause has no id of its own in the source, so it cannot be followed.")
    known = await library(call, fetch=False).editions(edition.spec)
    if presence.present_since_at_least and presence.present_since_at_least not in known[:1]:
        hints.append(
            f"`groundwire fetch {edition.spec} --edition all` may settle its first edition."
        )
    return hints
