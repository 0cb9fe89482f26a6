"""`tcg_scope` and `tcg_complete`: the names that a place can see, and those that fit there."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from ...stores.base.page import Page
from ...stores.base.text import clip
from ...stores.discipline.enrichment import Brand, placement
from ...stores.discipline.project import Project
from ...stores.typescript.model import Completion, Name
from ..call import Call
from ..declaration import Answer, tool
from ..text.lines import Lines, Styled, extent, line
from .arguments import InText, consulting, overlays_of, place_of
from .gaps import caveat_lines

_LONGEST_TYPE = 400

N = TypeVar("N", bound=Name)


class Scope(InText, frozen=True, kw_only=True):
    max: Annotated[int, msgspec.Meta(ge=0)] = 200


class InScope(Answer, frozen=True, kw_only=True):
    symbols: Page[Name]
    total: int
    truncated: bool
    caveats: Sequence[str] = ()


class InCell(InScope, frozen=True, kw_only=True):
    """The answer in a project that has adopted the discipline."""

    cell: str | None
    seam_file: str | None
    branded: list[Brand]


def in_scope_text(answer: InScope, _: Scope) -> Lines:
    yield line(extent(answer.symbols, "name"))
    if isinstance(answer, InCell):
        if answer.cell:
            yield line(f"cell {answer.cell}, seam {answer.seam_file}")
        yield from (line(f"branded {brand.name} ({brand.seam})") for brand in answer.branded)
    yield from _name_lines(
        (it, it.type_text and f"{it.kind} {it.name}: {it.type_text}") for it in answer.symbols
    )
    yield from caveat_lines(answer.caveats)


@tool("Names in scope", text=in_scope_text, text_defaults={"max": 50})
async def tcg_scope(call: Call, arguments: Scope) -> InScope:
    """The names in scope at a place, or at the file's end, nearest first."""
    asked = place_of(call, arguments, required=False)
    overlays = overlays_of(call, arguments)
    with consulting(call) as oracle:
        found = await oracle.queries.scope(
            asked, overlays, start=call.page_number * arguments.max, limit=arguments.max
        )
    page = call.page(range(found.total), arguments.max).holding(map(_clipped, found.symbols))
    answer = InScope(
        symbols=page,
        total=found.total,
        truncated=_is_cut(page),
        caveats=found.caveats,
    )
    placed = await placement(Project(call.runtime, call.session), asked.file)
    return InCell(**asdict(answer), **asdict(placed)) if placed else answer


class Complete(InText, frozen=True, kw_only=True):
    prefix: str = ""
    max: Annotated[int, msgspec.Meta(ge=0)] = 50


class Completed(Answer, frozen=True, kw_only=True):
    entries: Page[Completion]
    total: int
    truncated: bool
    caveats: Sequence[str] = ()


def completed_text(answer: Completed, _: Complete) -> Lines:
    yield line(extent(answer.entries, "name"))
    yield from _name_lines((entry, _signature(entry)) for entry in answer.entries)
    yield from caveat_lines(answer.caveats)


def _signature(entry: Completion) -> str:
    """`toFixed(digits?: number): string`, without the kind and the owner that a member shares."""
    if entry.type_text == entry.name:
        return ""
    member = re.match(
        rf"\(\w+\) (?:.*?\.)??(?={re.escape(entry.name)}[(<?:])", entry.type_text, re.S
    )
    text = entry.type_text[member.end() :] if member else entry.type_text
    named = text if entry.name in text else f"{entry.name}: {text}"
    return f"{named} (unsafe)" if entry.unsafe else named


@tool("Complete, with types", text=completed_text)
async def tcg_complete(call: Call, arguments: Complete) -> Completed:
    """What can be written at a position, with types. `symbol: "cart"` lists cart's members."""
    asked = place_of(call, arguments)
    overlays = overlays_of(call, arguments)
    with consulting(call) as oracle:
        found = await oracle.queries.complete(
            asked,
            overlays,
            prefix=arguments.prefix,
            start=call.page_number * arguments.max,
            limit=arguments.max,
        )
    page = call.page(range(found.total), arguments.max).holding(map(_clipped, found.entries))
    return Completed(
        entries=page,
        total=found.total,
        truncated=_is_cut(page),
        caveats=found.caveats,
    )


def _clipped(it: N) -> N:
    name, type_text = clip(it.name, _LONGEST_TYPE), clip(it.type_text, _LONGEST_TYPE)
    return replace(it, name=name, type_text=type_text)


def _is_cut(page: Page[Name]) -> bool:
    return page.start + len(page) < page.total


def _name_lines(written: Iterable[tuple[Name, str]]) -> Lines:
    """Those that have a type to show take a line each. The rest are listed by kind."""
    bare: dict[str, list[str]] = {}
    for name, text in written:
        if text:
            yield line(" ".join(text.split()) if "\n" in text else text)
        else:
            bare.setdefault(name.kind, []).append(name.name)
    yield from (line(Styled(f"{kind}: ", "label"), ", ".join(each)) for kind, each in bare.items())
