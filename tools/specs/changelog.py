"""`spec_history` with no `id`: the commits between two editions, and the clauses they touched."""

from collections.abc import Sequence

from msgspec import field
from msgspec.structs import asdict

from ...stores.base.grouping import grouped
from ...stores.base.page import Page
from ...stores.base.refusal import Refusal
from ...stores.base.text import counted
from ...stores.specs.editions.edition import Edition
from ...stores.specs.history.changelog import Changelog, Touch, Touches
from ...stores.specs.history.log import LoggedCommit
from ...stores.specs.history.store import Histories, has_commits
from ..call import Call
from ..declaration import Answer
from ..text.lines import Lines, Styled, extent, line
from .commits import CommitRow, commit_row, cut_short, deepening, why_no_commits
from .text.names import aside, short_title, telling_id

_MOST_CLAUSES = 8
_MOST_NAMED = 3
_ORDER: tuple[Touch, ...] = ("added", "removed", "renamed", "modified")


class TouchedClause(Answer, frozen=True):
    id: str
    change: Touch
    title: str | None = None
    """None where neither edition has the clause."""


class Touched(Answer, frozen=True, kw_only=True):
    clauses: Sequence[TouchedClause] = ()
    clauses_total: int
    files: tuple[str, ...] = ()
    """The source files in which text outside any clause changed."""


class ChangelogRow(CommitRow, frozen=True, kw_only=True):
    touched: Touched


class Commits(Answer, frozen=True, kw_only=True):
    spec: str
    from_: str | None = field(name="from")
    to: str
    tag: str | None = None
    complete: bool
    total: int
    commits: Page[ChangelogRow]
    uncommitted: Touched | None = None
    only_in_from: tuple[CommitRow, ...] = ()
    """The first few commits that `from` has and `to` lacks."""
    only_in_from_total: int = 0
    hint: str | None = None


def changelog_text(answer: Commits) -> Lines:
    noun = f"{answer.tag.lower()} commit" if answer.tag else "commit"
    start = answer.from_ and f" from {answer.from_}"
    yield line(
        Styled(f"{extent(answer.commits, noun)}{start or ''} to {answer.to}", "heading"),
        aside(None if answer.complete else "not all of them"),
    )
    if answer.hint:
        yield line(Styled(answer.hint, "dim" if answer.complete else "warning"))
    if answer.uncommitted:
        yield line("Not committed:")
        yield from _touched_lines(answer.uncommitted)
    for row in answer.commits:
        yield line(*_heading(row, answer.tag))
        yield from _touched_lines(row.touched)
    if answer.only_in_from:
        count = counted(answer.only_in_from_total, noun)
        cut = answer.only_in_from_total > len(answer.only_in_from)
        yield line(f"{answer.from_} has {count} that {answer.to} lacks{', such as' * cut}:")
        yield from (line(*_heading(row, answer.tag), depth=1) for row in answer.only_in_from)


def _heading(row: CommitRow, tag: str | None) -> tuple[Styled, Styled, str]:
    subject = row.subject.removeprefix(f"{tag}: ") if tag else row.subject
    return Styled(f"{row.short_sha} ", "label"), Styled(f"{row.date[:10]} ", "dim"), subject


def _touched_lines(touched: Touched) -> Lines:
    parts = [
        f"{'' if change == 'modified' else f'{change} '}{', '.join(map(_name, clauses))}"
        for change, clauses in grouped(touched.clauses, lambda clause: clause.change).items()
    ]
    if len(parts) > 1 and touched.clauses[-1].change == "modified":
        parts[-1] = f"modified {parts[-1]}"
    if more := touched.clauses_total - len(touched.clauses):
        parts.append(f"and {more:,} more")
    if touched.files:
        parts.append(f"outside clauses in {', '.join(touched.files)}")
    if parts:
        yield line("; ".join(parts), depth=1)


def _name(clause: TouchedClause) -> str:
    """Its title, unless many clauses have that one."""
    if clause.title is None or telling_id(clause.id, clause.title):
        return f"#{clause.id}"
    return short_title(clause.title)


async def between(
    call: Call, old: Edition | None, new: Edition, tag: str | None = None, most: int = 0
) -> Changelog:
    """Refuses where it cannot be told which commits `old` has."""
    for edition in (new, old):
        if edition and not has_commits(edition):
            raise Refusal("no_history", f"{edition.edition}: {why_no_commits(edition)}")
    log = await Histories.of(call.runtime).changelog(
        old, new, tag, most, call.session.env, call.progress
    )
    if old and log.obstacle == "shallow":
        raise Refusal(
            "shallow_history",
            f"The checkout of {old.edition} is shallow, so what came after it cannot be told. "
            f"{await deepening(call, old, new)} spec_diff needs no history.",
        )
    if old and log.obstacle == "unrelated":
        message = f"{old.edition} and {new.edition} share no commit. Compare them with spec_diff."
        raise Refusal("unrelated_histories", message)
    return log


async def list_commits(
    call: Call, old: Edition | None, new: Edition, tag: str | None, limit: int
) -> Commits:
    log = await between(call, old, new, tag, (call.page_number + 1) * limit)
    call.cite(new.stamp, len(log.commits))
    editions = [new, old] if old else [new]
    page = call.page(log.commits, limit)
    most = None if limit == 1 else _MOST_CLAUSES

    def row(commit: LoggedCommit) -> ChangelogRow:
        touched = _touched(log.touches[commit.id], editions, most)
        return ChangelogRow(**asdict(commit_row(commit)), touched=touched)

    rows = page.map(row)
    hints = [await cut_short(call, new, log.cut_at)] if log.cut_at else []
    if old and log.copied:
        hints.append(f"Left out, since {old.edition} has a copy: {_some(log.copied)}.")
    if log.untagged:
        hints.append(untagged_hint(log.untagged))
    if any(each.touched.clauses_total > len(each.touched.clauses) for each in rows):
        hints.append("For all of a commit's clauses, pass it as `to` with `limit: 1`.")
    return Commits(
        spec=new.spec,
        from_=old and old.edition,
        to=new.edition,
        tag=tag,
        complete=log.cut_at is None,
        total=page.total,
        commits=rows,
        uncommitted=_touched(log.uncommitted, editions, most) if log.uncommitted else None,
        only_in_from=tuple(map(commit_row, log.only_in_old[:_MOST_NAMED])),
        only_in_from_total=len(log.only_in_old),
        hint=" ".join(hints) or None,
    )


def untagged_hint(count: int) -> str:
    return f"Left out for having no tag at all: {counted(count, 'commit')}."


def _some(commits: Sequence[LoggedCommit]) -> str:
    names = [f"#{c.pull_request}" if c.pull_request else c.id[:8] for c in commits[:_MOST_NAMED]]
    more = len(commits) - len(names)
    return ", ".join(names) + (f" and {more:,} more" if more else "")


def _touched(touched: Touches, editions: Sequence[Edition], most: int | None) -> Touched:
    """A clause goes by the id and the title that it has now, and comes in the order of the text."""
    clauses: dict[str, TouchedClause] = {}
    places: dict[str, int] = {}
    for name, change in sorted(touched.items(), key=lambda pair: _ORDER.index(pair[1])):
        if not name.startswith("<"):
            found = next(filter(None, (each.snapshot.by_id.get(name) for each in editions)), None)
            if change != "removed":
                found = editions[0].snapshot.holder(name) or found
            name = found.id if found else name
            clauses.setdefault(name, TouchedClause(name, change, found and found.title))
            places[name] = found.index if found else 0
    ordered = sorted(clauses.values(), key=lambda c: (_ORDER.index(c.change), places[c.id], c.id))
    files = tuple(sorted(name[1:-1] for name in touched if name.startswith("<")))
    return Touched(clauses=ordered[:most], clauses_total=len(ordered), files=files)
