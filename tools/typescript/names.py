"""The tools that ask about a name or a place: its type, and the names that it can see."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from ...stores.base.text import clip, counted
from ...stores.discipline.enrichment import Brand, placement
from ...stores.discipline.project import Project
from ...stores.typescript.model import Completion, Description, Name
from ..call import Call
from ..declaration import Answer, tool
from ..text.lines import Line, Lines, Styled, block, line, place
from .arguments import InText, consulting, overlays_of, place_of
from .gaps import caveat_lines

_LONGEST_TYPE = 400
_LONGEST_TEXT = 6000

N = TypeVar("N", bound=Name)


def described_text(answer: Description, asked: InText) -> Lines:
    first, _, rest = answer.display.partition("\n")
    yield line(Styled(first, "code"))
    yield from (line(Styled(each, "code"), depth=1) for each in rest.splitlines())
    yield from block(answer.documentation)
    if asked.symbol and not asked.line:
        yield line("at ", place(answer.at.file, answer.at.line))
    yield from caveat_lines(answer.caveats)


@tool("Type of a name", text=described_text)
async def tcg_type(call: Call, arguments: InText) -> Description:
    """The type and documentation of a name."""
    asked = place_of(call, arguments)
    with consulting(call) as oracle:
        found = await oracle.queries.describe(asked, overlays_of(asked.file, arguments.content))
    return replace(
        found,
        display=clip(found.display, _LONGEST_TEXT),
        documentation=clip(found.documentation.replace("\r\n", "\n"), _LONGEST_TEXT),
    )


class InScope(Answer, frozen=True, kw_only=True):
    symbols: list[Name]
    total: int
    truncated: bool
    caveats: Sequence[str] = ()


class InCell(InScope, frozen=True, kw_only=True):
    """The answer in a project that has adopted the discipline."""

    cell: str | None
    seam_file: str | None
    branded: list[Brand]


def in_scope_text(answer: InScope, _: InText) -> Lines:
    yield _count_line(len(answer.symbols), answer.total)
    if isinstance(answer, InCell):
        if answer.cell:
            yield line(f"cell {answer.cell}, seam {answer.seam_file}")
        yield from (line(f"branded {brand.name} ({brand.seam})") for brand in answer.branded)
    yield from _name_lines(
        (it, it.type_text and f"{it.kind} {it.name}: {it.type_text}") for it in answer.symbols
    )
    yield from caveat_lines(answer.caveats)


@tool("Names in scope", text=in_scope_text)
async def tcg_scope(call: Call, arguments: InText) -> InScope:
    """The names in scope at a place, or at the file's end, nearest first."""
    asked = place_of(call, arguments, required=False)
    with consulting(call) as oracle:
        found = await oracle.queries.scope(asked, overlays_of(asked.file, arguments.content))
    truncated = found.total > len(found.symbols)
    answer = InScope(
        symbols=_clipped(found.symbols),
        total=found.total,
        truncated=truncated,
        caveats=found.caveats,
    )
    placed = await placement(Project(call.runtime, call.session), asked.file)
    return InCell(**asdict(answer), **asdict(placed)) if placed else answer


class Complete(InText, frozen=True, kw_only=True):
    prefix: str = ""
    max: Annotated[int, msgspec.Meta(ge=0)] = 50


class Completed(Answer, frozen=True, kw_only=True):
    entries: list[Completion]
    total: int
    truncated: bool
    caveats: Sequence[str] = ()


def completed_text(answer: Completed, _: Complete) -> Lines:
    yield _count_line(len(answer.entries), answer.total)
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
    overlays = overlays_of(asked.file, arguments.content)
    with consulting(call) as oracle:
        found = await oracle.queries.complete(
            asked, overlays, prefix=arguments.prefix, limit=arguments.max
        )
    truncated = found.total > len(found.entries)
    return Completed(
        entries=_clipped(found.entries),
        total=found.total,
        truncated=truncated,
        caveats=found.caveats,
    )


def _clipped(names: Sequence[N]) -> list[N]:
    return [
        replace(it, name=clip(it.name, _LONGEST_TYPE), type_text=clip(it.type_text, _LONGEST_TYPE))
        for it in names
    ]


def _name_lines(written: Iterable[tuple[Name, str]]) -> Lines:
    """Those that have a type to show take a line each. The rest are listed by kind."""
    bare: dict[str, list[str]] = {}
    for name, text in written:
        if text:
            yield line(" ".join(text.split()) if "\n" in text else text)
        else:
            bare.setdefault(name.kind, []).append(name.name)
    yield from (line(Styled(f"{kind}: ", "label"), ", ".join(each)) for kind, each in bare.items())


def _count_line(shown: int, total: int) -> Line:
    return line((f"{shown:,} of " if shown < total else "") + counted(total, "name"))
