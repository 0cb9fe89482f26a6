"""`tcg_type`: what a name is, where it is declared, and what its JSDoc says."""

import re
from itertools import groupby
from textwrap import dedent

from msgspec.structs import replace

from ...stores.base.text import clip
from ...stores.typescript.model import Description, Overload, Tag
from ..call import Call
from ..declaration import tool
from ..text.lines import Lines, Styled, block, line, place
from .arguments import InText, consulting, overlays_of, place_of
from .gaps import caveat_lines

_LONGEST_TEXT = 6000
_LONGEST_PART = 1000
_LONGEST_LINE = 100
_BRACED = re.compile(r"\{\n.*\}", re.DOTALL)


def described_text(answer: Description, asked: InText) -> Lines:
    first, *rest = _BRACED.sub(_on_one_line, answer.display).split("\n")
    if answer.declarations and first.startswith("(alias) "):
        # The place of the declaration shows that it was imported.
        first = first.removeprefix("(alias) ")
        rest = [each for each in rest if not each.startswith(("import ", "export "))]
    expanded = _BRACED.sub(_on_one_line, answer.expanded or "")
    if expanded.startswith("{") and not rest:
        first, *rest = f"{first} {expanded}".split("\n")
        expanded = ""
    yield line(Styled(first, "code"))
    if rest[-1:] == ["}"]:
        yield from block(dedent("\n".join(rest[:-1])), "code")
        yield line(Styled("}", "code"))
    else:
        yield from block("\n".join(rest), "code")
    yield from block(expanded and f"that is {expanded}", "code")
    for tag in answer.tags:
        if tag.name == "deprecated":
            yield from _tag_lines(tag)
    yield from block(answer.documentation)
    for tag in answer.tags:
        if tag.name != "deprecated":
            yield from _tag_lines(tag)
    if answer.overloads:
        yield line(f"{len(answer.overloads)} overloads:")
        for overload in answer.overloads:
            yield from _overload_lines(overload, answer.documentation)
    yield from _place_lines(answer, asked)
    yield from caveat_lines(answer.caveats)


def _on_one_line(braced: re.Match[str]) -> str:
    joined = " ".join(each.strip() for each in braced[0].split("\n"))
    return joined if len(joined) <= _LONGEST_LINE and "//" not in joined else braced[0]


def _tag_lines(tag: Tag) -> Lines:
    first, _, rest = tag.text.partition("\n")
    style = "warning" if tag.name == "deprecated" else "dim"
    yield line(Styled(f"@{tag.name}", style), " ", first, depth=1)
    yield from block(rest)


def _overload_lines(overload: Overload, shown: str) -> Lines:
    notes = [] if shown.startswith(overload.documentation) else [overload.documentation]
    if overload.deprecated is not None:
        notes.insert(0, f"@deprecated {overload.deprecated}")
    yield line(
        Styled("chosen ", "good") if overload.chosen else None,
        Styled(overload.signature, "code"),
        Styled(f" // {' '.join(' '.join(notes).split())}", "dim") if notes else None,
        depth=1,
    )


def _place_lines(answer: Description, asked: InText) -> Lines:
    for file, found in groupby(answer.declarations, lambda each: each.file):
        numbers = ",".join(dict.fromkeys(str(each.line) for each in found))
        yield line("declared at ", place(f"{file}:{numbers}"))
    if asked.symbol and not asked.line and not answer.declarations:
        yield line("at ", place(answer.at.file, answer.at.line))


@tool("Type of a name", text=described_text)
async def tcg_type(call: Call, arguments: InText) -> Description:
    """A name's type, documentation, overloads and members."""
    asked = place_of(call, arguments)
    with consulting(call) as oracle:
        found = await oracle.queries.describe(asked, overlays_of(call, arguments))
    return replace(
        found,
        display=clip(found.display, _LONGEST_TEXT),
        documentation=_clipped(found.documentation, _LONGEST_TEXT),
        tags=tuple(Tag(tag.name, _clipped(tag.text, _LONGEST_PART)) for tag in found.tags),
        overloads=tuple(
            replace(
                each,
                signature=clip(each.signature, _LONGEST_PART),
                documentation=clip(each.documentation, _LONGEST_PART),
                deprecated=each.deprecated and clip(each.deprecated, _LONGEST_PART),
            )
            for each in found.overloads
        ),
        expanded=found.expanded and clip(found.expanded, _LONGEST_TEXT),
    )


def _clipped(text: str, longest: int) -> str:
    return clip(text.replace("\r\n", "\n"), longest)
