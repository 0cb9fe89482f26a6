"""`notes_search`, and the conclusions that `proposal_get` gives."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Annotated, TypeVar

import anyio
import msgspec

from ...stores.base.page import Page
from ...stores.base.refusal import Refusal
from ...stores.base.text import clip, counted, quoted
from ...stores.notes.index import Hit, Index, Topic
from ...stores.notes.minutes import remarks
from ...stores.notes.model import BASE_URL, Minute
from ...stores.notes.question import Term, terms_of
from ...stores.notes.store import SLOT, Notes
from ...stores.proposals.lookup import Catalog
from ...stores.proposals.model import Proposal, repository_of
from ...stores.proposals.store import open_proposals
from ...stores.vendor.location import Location
from ..call import Call
from ..declaration import Answer, Arguments, tool
from ..text.lines import Lines, Styled, block, extent, line
from .editions import library
from .text.names import aside, warnings

T = TypeVar("T")

# Its address says no more than its text: `[tc39/ecma262#12](…)`.
_NUMBERED_LINK = re.compile(r"\[([\w./-]+#\d+)\]\([^()\s]*\)")
_LONGEST_OUTCOME = 600
_LATEST_CONCLUSIONS = 2
_MOST_UNREADABLE = 5
# How long an answer that is whole without the notes waits for their index.
_PATIENCE_SECONDS = 2.0


class SearchNotes(Arguments, frozen=True):
    query: str = ""
    proposal: str = ""
    id: str = ""
    limit: Annotated[int, msgspec.Meta(ge=0, le=100)] = 5


class ItemRow(Answer, frozen=True, kw_only=True):
    id: str
    date: str
    title: str
    url: str
    conclusion: str | None = None
    with_summary: bool = False
    """Whether the minutes have the conclusion and the speaker's summary under one heading."""
    summary: str | None = None
    """The speaker's own, where no conclusion is recorded."""
    closing_remark: str | None = None
    passage: str | None = None
    """The part of the discussion that best matches the query."""
    lacks: tuple[str, ...] = ()
    by_title_only: bool = False


class FoundItems(Answer, frozen=True, kw_only=True):
    proposal: str | None = None
    total: int
    items: Page[ItemRow]
    notes_until: str | None = None
    """The last day that has minutes. They are published some weeks after a meeting."""
    warnings: tuple[str, ...] = ()


class Discussion(Answer, frozen=True, kw_only=True):
    item: ItemRow
    total: int
    remarks: Sequence[str]
    """All of them, or with a query those that have any of its words."""


def notes_text(answer: FoundItems | Discussion, _: SearchNotes) -> Lines:
    if isinstance(answer, Discussion):
        yield from item_lines(answer.item)
        yield line(Styled(answer.item.url, "dim"))
        if len(answer.remarks) < answer.total:
            yield line(f"{len(answer.remarks)} of {counted(answer.total, 'remark')} match:")
        for remark in answer.remarks:
            yield from block(remark.replace("\n\n", "\n"))
        return
    until = answer.notes_until and f"notes until {answer.notes_until}"
    on = answer.proposal and f" on {answer.proposal}"
    yield line(extent(answer.items, "agenda item"), on, aside(until))
    yield from warnings(answer.warnings)
    for row in answer.items:
        yield from item_lines(row)
    if answer.items:
        yield line(Styled(f"Pass an `id` for its discussion. Its link is {BASE_URL}ID", "dim"))


def item_lines(row: ItemRow) -> Lines:
    lacks = f"lacks {', '.join(row.lacks)}" if row.lacks else None
    yield line(
        Styled(f"{row.date or 'Undated'} ", "label"),
        Styled(row.title, "heading"),
        aside(lacks, "only its title names the proposal" if row.by_title_only else None),
    )
    yield line("id ", Styled(row.id, "place"), depth=1)
    if row.conclusion:
        label = "Summary and conclusion" if row.with_summary else "Conclusion"
        yield from _labelled(label, row.conclusion)
    elif row.summary:
        yield from _labelled("No conclusion recorded. Speaker's summary", row.summary)
    elif row.closing_remark:
        yield from _labelled("No conclusion recorded. Said in closing", row.closing_remark)
    else:
        yield line(Styled("No conclusion recorded.", "dim"), depth=1)
    if row.passage:
        yield from _labelled("Excerpt", row.passage)


def _labelled(label: str, text: str) -> Lines:
    first, *rest = text.split("\n")
    if rest:
        yield line(Styled(f"{label}:", "label"), depth=1)
        yield from (line(each, depth=2) for each in (first, *rest))
    else:
        yield line(
            Styled(f"{label}: ", "label"), first.removeprefix("- ").removeprefix("* "), depth=1
        )


@tool("Search TC39's meeting notes", text=notes_text)
async def notes_search(call: Call, arguments: SearchNotes) -> FoundItems | Discussion:
    """Why TC39 decided something: agenda items and conclusions. An item's `id` gives its
    discussion."""
    terms, name = terms_of(arguments.query), arguments.proposal.strip()
    if arguments.query.strip() and not terms:
        message = f"{quoted(arguments.query)} has no word or operator to search for."
        raise Refusal("invalid_argument", message)
    if arguments.id.strip():
        return await _read(call, arguments, terms)
    if not (terms or name):
        raise Refusal("invalid_argument", "Give `query`, `proposal`, or an item's `id`.")
    topic, troubles = await _topic_named(call, name) if name else (None, [])
    limit = arguments.limit
    found, until, unread = await _ask(
        call,
        await library(call).locator.find(SLOT),
        lambda index: (
            index.search(terms, topic, call.page_number * limit, limit),
            index.last_date(),
            _unread(index),
        ),
    )
    if found.unknown:
        words = ", ".join(map(quoted, found.unknown))
        troubles.append(f"No item{' on this proposal' if topic else ''} has {words}.")
    return FoundItems(
        proposal=topic.names[0] if topic else None,
        total=found.total,
        items=call.page(range(found.total), limit).holding(map(_row, found.hits)),
        notes_until=until,
        warnings=(*troubles, *unread),
    )


async def _read(
    call: Call, arguments: SearchNotes, terms: Sequence[Term]
) -> FoundItems | Discussion:
    location = await library(call).locator.find(SLOT)
    found = await _ask(call, location, lambda index: index.read(arguments.id))
    if not isinstance(found, Minute):
        if terms:
            message = "That `id` is a whole day. Give `query` alone, or with one item's `id`."
            raise Refusal("invalid_argument", message)
        rows = Page.of([_row(Hit(item)) for item in found], len(found))
        return FoundItems(total=len(found), items=rows)
    said = remarks(found.text)
    chosen = [each for each in said if not terms or any(t.is_in(each.lower()) for t in terms)]
    return Discussion(item=_row(Hit(found.item)), total=len(said), remarks=chosen)


async def latest_conclusions(
    call: Call, proposal: Proposal, catalog: Catalog
) -> tuple[tuple[ItemRow, ...], str | None]:
    """With a word on what they leave out. This fetches nothing, and waits for no first index."""
    location = await library(call, fetch=False).locator.at_hand(SLOT)
    if location is None:
        fetcher = "" if call.session.settings.offline else "notes_search or "
        return (), f"The meeting notes are not here: {fetcher}`{SLOT.command}` fetches them."
    topic = _topic(proposal, catalog)
    # A command that answers once and exits has no background to leave the work to.
    with anyio.move_on_after(_PATIENCE_SECONDS if call.runtime.watching else math.inf):
        try:
            found, unread = await _ask(call, location, lambda i: (i.search((), topic), _unread(i)))
        except (Refusal, OSError) as error:
            return (), f"The meeting notes cannot be read: {error}"
        hits = [hit for hit in found.hits if not hit.by_title_only] or found.hits
        latest = [hit for hit in hits if hit.item.conclusion][:_LATEST_CONCLUSIONS]
        # That it was discussed since, with no conclusion, is part of where it stands.
        shown = dict.fromkeys([*hits[:1], *latest])
        count = f"The notes have {counted(found.total, 'agenda item')} on it"
        more = ": notes_search lists them." if found.total > len(shown) else "."
        return tuple(map(_row, shown)), " ".join((count + more, *unread))
    return (), "The meeting notes are being indexed. Ask again in a few seconds for conclusions."


async def _ask(call: Call, location: Location, ask: Callable[[Index], T]) -> T:
    def in_one_revision(index: Index) -> tuple[T | Refusal, str]:
        with index.one_revision() as state:
            try:
                return ask(index), state.generation
            except Refusal as miss:  # A miss is stamped too.
                return miss, state.generation

    notes = Notes.of(call.runtime, location)
    (answer, version), stamp = await notes.query(in_one_revision, call.session.env, call.progress)
    call.cite(location.qualify(stamp), version)
    if isinstance(answer, Refusal):
        raise answer
    return answer


async def _topic_named(call: Call, name: str) -> tuple[Topic, list[str]]:
    try:
        loaded, stamp = await open_proposals(library(call).locator)
    except (Refusal, OSError) as error:
        name = repository_of(name) or name
        words = name.removeprefix("proposal-")
        topic = Topic(names=[words], repositories=[f"proposal-{'-'.join(words.split())}"])
        return topic, [f"Without the list of proposals, the name is matched only as typed. {error}"]
    call.cite(stamp, loaded.version)
    return _topic(loaded.catalog.find(name), loaded.catalog), []


def _topic(proposal: Proposal, catalog: Catalog) -> Topic:
    repositories = proposal.repositories
    slugs = (name.removeprefix("proposal-") for name in repositories)
    return Topic(
        names=[proposal.name, *(part.text for part in proposal.parts), *slugs],
        repositories=repositories,
        links=[meeting.url for meeting in proposal.meeting_notes if meeting.url],
        others=catalog.repositories,
    )


def _unread(index: Index) -> tuple[str, ...]:
    if not (files := index.unreadable()):
        return ()
    named = "; ".join(f"{path} ({problem})" for path, problem in files[:_MOST_UNREADABLE])
    return (f"{counted(len(files), 'file')} of the notes could not be read: {named}.",)


def _row(hit: Hit) -> ItemRow:
    item = hit.item
    outcome = item.conclusion or item.summary or item.closing_remark or ""
    outcome = clip(_NUMBERED_LINK.sub(r"\1", outcome), _LONGEST_OUTCOME)
    return ItemRow(
        id=item.id,
        date=item.date,
        title=clip(item.title, 200),
        url=BASE_URL + item.id,
        conclusion=outcome if item.conclusion else None,
        with_summary=item.with_summary,
        summary=outcome if item.summary and not item.conclusion else None,
        closing_remark=outcome if item.closing_remark and not item.summary else None,
        passage=None if hit.passage and hit.passage in outcome else hit.passage,
        lacks=hit.lacks,
        by_title_only=hit.by_title_only,
    )
