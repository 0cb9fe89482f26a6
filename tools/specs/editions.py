"""What every spec tool begins with: the arguments that name a clause, and opening its edition."""

import contextlib
import re
from typing import Annotated

from msgspec import Meta

from ...stores.base.refusal import Refusal
from ...stores.base.text import quoted
from ...stores.specs.crossrefs import Document, build_graph
from ...stores.specs.editions.edition import Edition, EditionSummary
from ...stores.specs.editions.library import Library
from ...stores.specs.editions.names import (
    LOCAL,
    SPECS,
    Spec,
    edition_named,
    named_by_url,
    title_of,
    unknown_document,
    unknown_url,
)
from ...stores.specs.index_builds import derived
from ...stores.specs.model import Clause
from ...stores.specs.snapshot import Abroad
from ...stores.vendor.edition_names import LATEST, MAIN, is_yearly
from ..call import Call
from .misses import explained

ClauseName = Annotated[str, Meta(min_length=1)]

_OF_INTL = re.compile(r"(?:new |[gs]et |#?sec-|%)?intl\b", re.IGNORECASE)


def library(call: Call, *, fetch: bool = True) -> Library:
    return Library(call.runtime, call.session, call.progress, fetch=fetch)


async def open_edition(
    call: Call, spec: str, edition: str, at: str | None = None, *, fetch: bool = True
) -> Edition:
    """Open an edition, or a commit, and cite its stamp."""
    opened = await library(call, fetch=fetch).open(spec, edition, at)
    call.cite(opened.stamp, opened.version)
    return opened


async def open_for(
    call: Call, name: str, spec: str, edition: str, at: str | None = None
) -> Edition:
    """Open the edition in which to look for a name. A URL says which document that is."""
    if unknown_url(name):
        return await _open_by_other_url(call, name, spec, edition, at)
    if at is None:
        spec, edition = named_by_url(name, spec, edition)
    opened = await open_edition(call, spec, edition, at)
    if not (opened.is_proposal or opened.has_page(name)):
        message = f"{quoted(name)} is no page of {title_of(opened.spec)}, which {edition} is."
        raise Refusal("unknown_document", f"{message} Leave out `edition` and `at`.")
    is_of_intl = opened.spec == "262" and not opened.is_proposal and _OF_INTL.match(name.strip())
    if is_of_intl and at is None and not opened.snapshot.names.matches(name):
        with contextlib.suppress(Refusal):  # The miss then says where to look.
            intl = await library(call).open("402", _of_the_same_age(opened, edition))
            if intl.snapshot.names.matches(name):
                call.cite(intl.stamp, intl.version)
                return intl
    return opened


def _of_the_same_age(opened: Edition, asked: str) -> str:
    if edition_named(asked) == LATEST:
        return LATEST
    return opened.edition if is_yearly(opened.edition) else MAIN


async def _open_by_other_url(
    call: Call, url: str, spec: str, edition: str, at: str | None
) -> Edition:
    """It may be where the project publishes itself, or a preview of the edition that is named."""
    sources = library(call)
    for candidate in (LOCAL, edition) if edition_named(edition) == LATEST else (edition,):
        try:
            opened = await sources.open(spec, candidate, at)
        except Refusal:
            if candidate == edition:
                raise
            continue
        if opened.has_page(url):
            call.cite(opened.stamp, opened.version)
            return opened
    raise unknown_document(url)


async def open_clause(
    call: Call, name: str, spec: str, edition: str, at: str | None = None
) -> tuple[Edition, Clause]:
    """Open the edition and find the clause. A miss says where else the clause is."""
    opened = await open_for(call, name, spec, edition, at)
    try:
        return opened, opened.snapshot.resolve(name)
    except Refusal as miss:
        raise await explained(call, opened, name, miss) from None


async def open_companion(call: Call, opened: Edition, spec: Spec, *, fetch: bool) -> Edition:
    """A spec's edition of the same year, or `main` beside a draft, if at hand. Else its latest."""
    try:
        edition = opened.edition if is_yearly(opened.edition) else MAIN
        return await open_edition(call, spec, edition, fetch=False)
    except Refusal:
        return await open_edition(call, spec, LATEST, fetch=fetch)


async def open_foundations(call: Call, opened: Edition) -> list[Edition]:
    """The specs that a document calls into. A proposal may call ECMA-402 whichever it extends."""
    if opened.spec == "262" and not opened.is_proposal:
        return []
    others = [await open_companion(call, opened, "262", fetch=True)]
    if opened.is_proposal:
        with contextlib.suppress(Refusal):  # The stamps show which specs were read.
            others.append(await open_companion(call, opened, "402", fetch=opened.spec == "402"))
    return others


async def with_links(call: Call, opened: Edition) -> Document:
    graph = await derived(call.runtime, opened.snapshot, build_graph, call.progress)
    return Document(opened.snapshot, graph, None if opened.is_proposal else opened.spec)


async def labels_abroad(call: Call, opened: Edition, *clauses: Clause) -> Abroad | None:
    """Labels for the clauses' references into other documents. A label is not worth a fetch."""
    if opened.spec == "262" and not opened.is_proposal:
        return None
    unknown = {name for clause in clauses for name in opened.snapshot.foreign_ids(clause)}
    homes: dict[str, Edition] = {}
    for spec in SPECS if opened.is_proposal else SPECS[:1]:
        if unknown - homes.keys():
            with contextlib.suppress(Refusal):  # The reference then shows its id.
                other = await open_companion(call, opened, spec, fetch=False)
                homes = {name: other for name in unknown if other.snapshot.holder(name)} | homes

    def label(name: str, titled: bool) -> str | None:
        if home := homes.get(name):
            shown = home.snapshot.targets.label(name, None, titled=titled)
            return f"{shown} of ECMA-{home.spec} {home.edition}"
        return None

    return label


async def summaries(call: Call) -> list[EditionSummary]:
    """The editions that are on this machine and can be read. Nothing is fetched or evicted."""
    sources = library(call, fetch=False)
    found = await sources.summaries(await sources.slots(), local=True)
    return [summary for summary in found.values() if isinstance(summary, EditionSummary)]
