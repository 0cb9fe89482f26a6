"""The tools that ask about a name or a place: its type, its neighbours, and its uses."""

from collections.abc import Mapping, Sequence
from typing import Annotated, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from ...stores.base.text import clip
from ...stores.discipline.enrichment import Brand, placement
from ...stores.discipline.project import Project
from ...stores.typescript.model import Completion, Description, Excerpt, Name
from ...stores.typescript.references import find_references
from ..call import Call
from ..declaration import Answer, tool
from .arguments import AtPlace, InText, consulting, overlays_of, place_of

_LONGEST_TYPE = 400
_LONGEST_TEXT = 6000

N = TypeVar("N", bound=Name)


@tool("Type of a name")
async def tcg_type(call: Call, arguments: InText) -> Description:
    """The type and documentation of a name."""
    place = place_of(call, arguments)
    with consulting(call) as oracle:
        found = await oracle.queries.describe(place, overlays_of(place.file, arguments.content))
    return replace(
        found,
        display=clip(found.display, _LONGEST_TEXT),
        documentation=clip(found.documentation.replace("\r\n", "\n"), _LONGEST_TEXT),
    )


class InScope(Answer, frozen=True, kw_only=True):
    symbols: list[Name]
    total: int
    truncated: bool


class InCell(InScope, frozen=True, kw_only=True):
    """The answer in a project that has adopted the discipline."""

    cell: str | None
    seam_file: str | None
    branded: list[Brand]


@tool("Names in scope")
async def tcg_scope(call: Call, arguments: InText) -> InScope:
    """The names in scope at a place, or at the file's end, nearest first."""
    place = place_of(call, arguments, required=False)
    with consulting(call) as oracle:
        found = await oracle.queries.scope(place, overlays_of(place.file, arguments.content))
    truncated = found.total > len(found.symbols)
    answer = InScope(symbols=_clipped(found.symbols), total=found.total, truncated=truncated)
    placed = await placement(Project(call.runtime, call.session), place.file)
    return InCell(**asdict(answer), **asdict(placed)) if placed else answer


class Complete(InText, frozen=True, kw_only=True):
    prefix: str = ""
    max: Annotated[int, msgspec.Meta(ge=1)] = 50


class Completed(Answer, frozen=True, kw_only=True):
    entries: list[Completion]
    total: int
    truncated: bool


@tool("Complete, with types")
async def tcg_complete(call: Call, arguments: Complete) -> Completed:
    """What can be written at a position, with types. `symbol: "cart"` lists cart's members."""
    place = place_of(call, arguments)
    overlays = overlays_of(place.file, arguments.content)
    with consulting(call) as oracle:
        found = await oracle.queries.complete(
            place, overlays, prefix=arguments.prefix, limit=arguments.max
        )
    truncated = found.total > len(found.entries)
    return Completed(entries=_clipped(found.entries), total=found.total, truncated=truncated)


class Referenced(Answer, frozen=True, kw_only=True):
    name: str
    kind: str
    definitions: list[Excerpt]
    references: list[Excerpt]
    total: int
    complete: bool
    not_searched: Mapping[str, str] | None = None


@tool("Definition and uses")
async def tcg_references(call: Call, arguments: AtPlace) -> Referenced:
    """A name's definition, with its source, and its uses in every project under the root."""
    place = place_of(call, arguments)
    with consulting(call) as oracle:
        found = await find_references(oracle.supervisor, place, call.progress)
    return Referenced(
        name=clip(found.definition.name, _LONGEST_TYPE),
        kind=found.definition.kind,
        definitions=_excerpts(found.definition.definitions),
        references=_excerpts(found.uses),
        total=len(found.uses),
        complete=not found.not_searched,
        not_searched=found.not_searched or None,
    )


def _clipped(names: Sequence[N]) -> list[N]:
    return [
        replace(it, name=clip(it.name, _LONGEST_TYPE), type_text=clip(it.type_text, _LONGEST_TYPE))
        for it in names
    ]


def _excerpts(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    return [replace(excerpt, text=clip(excerpt.text, _LONGEST_TEXT)) for excerpt in excerpts]
