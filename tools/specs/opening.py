"""What every spec tool begins with: the arguments that name an edition, and opening it."""

from typing import Annotated

from ...stores.specs.sources.edition import Edition, Summary
from ...stores.specs.sources.library import Library
from ..call import Call
from ..declaration import about

SpecName = Annotated[str, about("262 or 402")]
EditionName = Annotated[str, about("esYYYY, latest, main, local or proposal-NAME")]
CommitName = Annotated[str | None, about("A commit")]


def library(call: Call, *, fetch: bool = True) -> Library:
    return Library(call.runtime, call.session, call.progress, fetch=fetch)


async def open_edition(
    call: Call, spec: str, edition: str, at: str | None = None, *, fetch: bool = True
) -> Edition:
    """Open an edition, or a commit, and cite its stamp."""
    opened = await library(call, fetch=fetch).open(spec, edition, at)
    call.cite(opened.stamp, opened.version)
    return opened


async def summaries(call: Call) -> list[Summary]:
    """The editions that are on this machine and can be read. Nothing is fetched or evicted."""
    sources = library(call, fetch=False)
    found = await sources.summaries(await sources.slots(), local=True)
    return [summary for summary in found.values() if isinstance(summary, Summary)]
