"""`spec_about` and `spec_snapshots`: what there is to read. Neither fetches nor evicts."""

import functools
import importlib.metadata
from collections.abc import Sequence

from ...stores.base.stamp import timestamp
from ...stores.base.text import counted
from ...stores.specs.editions.edition import EditionSummary
from ...stores.specs.editions.library import Library
from ...stores.specs.editions.names import (
    LOCAL,
    SPECS,
    Spec,
    edition_named,
    is_proposal,
    slot_of,
    spec_in,
    spec_named,
    title_of,
)
from ...stores.vendor.edition_names import LATEST, MAIN, is_yearly, newest
from ...stores.vendor.repositories import Slot
from ...stores.vendor.upstream import no_such_edition
from ..call import Call
from ..declaration import Answer, Arguments, tool
from ..text.lines import Lines, Styled, line
from . import proposals, test262
from .editions import library
from .text.names import aside, warnings

_SHORT_SHA = 7


class NoArguments(Arguments, frozen=True):
    pass


class Filters(Arguments, frozen=True):
    spec: str | None = None
    edition: str | None = None


class Server(Answer, frozen=True):
    name: str
    version: str


class EditionRow(Answer, frozen=True, kw_only=True):
    spec: str
    edition: str
    present: bool
    source: str | None = None
    sha: str | None = None
    fetched_at: str | None = None
    """For a checkout that groundwire did not fetch, the date of its source."""
    clause_count: int | None = None
    has_tables: bool | None = None
    has_grammar: bool | None = None
    bytes_on_disk: int | None = None
    problem: str | None = None
    """Why an edition that is on this machine cannot be read."""


class About(Answer, frozen=True, kw_only=True):
    server: Server
    generated_at: str
    latest: dict[str, str]
    """What `latest` means for each spec, where any yearly edition is known of."""
    snapshots: list[EditionRow]
    test262_index: test262.SuiteSummary | None = None
    proposals_index: proposals.CatalogSummary | None = None
    hint: str | None = None


class SnapshotRow(Answer, frozen=True, kw_only=True):
    spec: str
    edition: str
    sha: str | None
    live: bool
    """The original's word for the snapshot that calls are answered from, as each here is."""
    source: str | None
    fetched_at: str | None = None


class Snapshots(Answer, frozen=True, kw_only=True):
    spec_filter: str | None = None
    edition_filter: str | None = None
    snapshots: list[SnapshotRow]
    unreadable: tuple[EditionRow, ...] = ()


def about_text(answer: About, _: NoArguments) -> Lines:
    yield line(f"{answer.server.name} {answer.server.version}")
    yield from _problems(answer.snapshots)
    for spec in dict.fromkeys((*answer.latest, *(row.spec for row in answer.snapshots))):
        rows = [row for row in answer.snapshots if row.spec == spec]
        latest = f"latest is {answer.latest[spec]}" if spec in answer.latest else None
        yield line(Styled(title_of(spec), "heading"), aside(latest))
        for row in rows:
            if row.present:
                clauses = counted(row.clause_count or 0, "clause")
                yield line(Styled(row.edition, "name"), f": {clauses}", _commit(row.sha), depth=1)
        if absent := [row.edition for row in rows if not (row.present or row.problem)]:
            yield line(f"not here: {', '.join(absent)}", depth=1)
    if suite := answer.test262_index:
        yield line(f"test262: {counted(suite.test_count, 'test')}", _commit(suite.test262_sha))
    if catalog := answer.proposals_index:
        yield line(f"proposals: {catalog.proposal_count:,}")
    if answer.hint:
        yield line(Styled(answer.hint, "dim"))


def snapshots_text(answer: Snapshots, _: Filters) -> Lines:
    yield from _problems(answer.unreadable)
    yield line(counted(len(answer.snapshots), "edition"), " on this machine")
    for row in answer.snapshots:
        date = row.fetched_at and f"as of {row.fetched_at[:10]}"
        yield line(Styled(f"{row.spec}/{row.edition} ", "label"), row.sha, aside(date))


def _commit(sha: str | None) -> Styled | None:
    return aside(sha and sha[:_SHORT_SHA])


def _problems(rows: Sequence[EditionRow]) -> Lines:
    return warnings(r.problem and f"{r.spec}/{r.edition} cannot be read. {r.problem}" for r in rows)


@tool("What there is to read", text=about_text)
async def spec_about(call: Call, arguments: NoArguments) -> About:
    """The known editions, and what `latest` means."""
    sources = library(call, fetch=False)
    rows = await _rows(call, sources, await sources.slots(), local=True)
    latest = {spec: name for spec in SPECS if (name := newest(await sources.editions(spec)))}
    return About(
        server=Server("groundwire", _version()),
        generated_at=timestamp(),
        latest=latest,
        snapshots=rows,
        test262_index=await test262.about_index(call),
        proposals_index=await proposals.about_index(call),
        hint=None if rows and all(row.present for row in rows) else _how_to_get(call),
    )


@tool("The editions on this machine", text=snapshots_text)
async def spec_snapshots(call: Call, arguments: Filters) -> Snapshots:
    """The editions on this machine, with their commits."""
    sources = library(call, fetch=False)
    spec = spec_named(arguments.spec) if arguments.spec else None
    edition = edition_named(arguments.edition) if arguments.edition else None
    slots = await _matching(sources, spec, edition)
    rows = await _rows(call, sources, slots, local=edition in (None, LOCAL))
    rows = [row for row in rows if spec in (None, row.spec)]
    return Snapshots(
        spec_filter=spec,
        edition_filter=arguments.edition,
        snapshots=[_snapshot(row) for row in rows if row.present],
        unreadable=tuple(row for row in rows if row.problem),
    )


async def _matching(sources: Library, spec: Spec | None, edition: str | None) -> list[Slot]:
    slots = [
        slot for slot in await sources.slots() if spec is None or spec_in(slot) in (spec, None)
    ]
    if edition == LATEST:
        newest_of = {name: newest(await sources.editions(name)) for name in SPECS}
        return [s for s in slots if (its := spec_in(s)) and s.edition == newest_of.get(its, MAIN)]
    if edition is None:
        return slots
    found = [slot for slot in slots if slot.name == edition]
    if not (found or edition in (MAIN, LOCAL) or is_yearly(edition) or is_proposal(edition)):
        raise no_such_edition(
            slot_of(spec or "262", edition), await sources.editions(spec or "262")
        )
    return found


async def _rows(
    call: Call, sources: Library, slots: Sequence[Slot], *, local: bool
) -> list[EditionRow]:
    rows: list[EditionRow] = []
    for slot, found in (await sources.summaries(slots, local=local)).items():
        if isinstance(found, EditionSummary):
            call.cite(found.stamp, found.stamp.as_of)
            rows.append(_present(found))
        else:
            problem = found and found.message
            spec = spec_in(slot) or "262"
            rows.append(EditionRow(spec=spec, edition=slot.name, present=False, problem=problem))
    return rows


def _present(summary: EditionSummary) -> EditionRow:
    return EditionRow(
        spec=summary.spec,
        edition=summary.edition,
        present=True,
        source=summary.stamp.source,
        sha=summary.commit,
        fetched_at=summary.fetched_at or summary.stamp.as_of,
        clause_count=summary.clause_count,
        has_tables=summary.contents.table_count > 0,
        has_grammar=summary.contents.production_count > 0,
        bytes_on_disk=summary.bytes_on_disk,
    )


def _snapshot(row: EditionRow) -> SnapshotRow:
    return SnapshotRow(
        spec=row.spec,
        edition=row.edition,
        sha=row.sha,
        live=True,
        source=row.source,
        fetched_at=row.fetched_at,
    )


def _how_to_get(call: Call) -> str:
    if call.session.settings.offline:
        return "GROUNDWIRE_OFFLINE is set. Without it, `groundwire fetch` gets other editions."
    return "An edition that is not present is fetched when a call first names it."


@functools.cache
def _version() -> str:
    return importlib.metadata.version("groundwire")
