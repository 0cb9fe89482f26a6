"""`tcg_references`: where a name is defined, and everywhere that it is used."""

import re
from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from ...stores.base.text import clip, counted
from ...stores.typescript.model import Excerpt
from ...stores.typescript.references import find_references
from ..call import Call
from ..declaration import Answer, tool
from ..text.lines import Lines, Styled, block, line, place
from .arguments import AtPlace, consulting, place_of
from .gaps import GapsByName, by_name, gap_lines

_LONGEST_NAME = 400
_LONGEST_SOURCE = 6000
# The text form shows this many lines of a definition, and says how many more there are.
_SOURCE_LINES = 12
_IMPORT = re.compile(r"import\b[^(;]*\bfrom\s*['\"][^'\"]*['\"];?")


class Referenced(Answer, frozen=True, kw_only=True):
    name: str
    kind: str
    definitions: list[Excerpt]
    references: list[Excerpt]
    total: int
    complete: bool
    not_searched: GapsByName | None = None


def referenced_text(answer: Referenced, _: AtPlace) -> Lines:
    files = len({use.file for use in answer.references})
    yield line(
        counted(answer.total, "use") if answer.total else "no uses",
        f" of {answer.kind} ",
        Styled(answer.name, "name"),
        f" in {counted(files, 'file')}" if files > 1 else None,
        None if answer.complete else Styled(", but the search is incomplete", "warning"),
    )
    yield from gap_lines("not searched", answer.not_searched)
    for definition in answer.definitions:
        # It begins at its first word, so its last line shows how far the whole was indented.
        source = definition.text.split("\n")
        margin = source[-1].removesuffix(source[-1].lstrip())
        source = [each.removeprefix(margin) for each in source]
        cut = len(source) - _SOURCE_LINES
        more = f" ({counted(cut, 'more line')})" if cut > 0 else None
        yield line("defined at ", place(definition.file, definition.line), more)
        yield from block("\n".join(source[:_SOURCE_LINES]), "code")
    for file, uses in groupby(answer.references, lambda use: use.file):
        yield from _use_lines(file, list(uses))


def _use_lines(file: str, uses: Sequence[Excerpt]) -> Lines:
    """Lines that read the same are shown once, and an import only by its number."""
    numbers: dict[str, dict[int, None]] = {}
    for use in uses:
        numbers.setdefault("import" if _IMPORT.fullmatch(use.text) else use.text, {})[use.line] = (
            None
        )
    rows = [(",".join(map(str, alike)), text) for text, alike in numbers.items()]
    if len(rows) == 1:
        yield line(place(f"{file}:{rows[0][0]}"), " ", rows[0][1])
    else:
        yield line(place(file))
        yield from (line(Styled(f"{at} ", "label"), text, depth=1) for at, text in rows)


@tool("Definition and uses", text=referenced_text)
async def tcg_references(call: Call, arguments: AtPlace) -> Referenced:
    """A name's definition, with its source, and all its uses."""
    asked = place_of(call, arguments)
    with consulting(call) as oracle:
        found = await find_references(
            oracle.supervisor, oracle.root, asked, call.remember, call.progress
        )
    return Referenced(
        name=clip(found.definition.name, _LONGEST_NAME),
        kind=found.definition.kind,
        definitions=_excerpts(found.definition.definitions),
        references=_excerpts(found.uses),
        total=len(found.uses),
        complete=not found.gaps,
        not_searched=by_name(found.gaps),
    )


def _excerpts(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    return [replace(excerpt, text=clip(excerpt.text, _LONGEST_SOURCE)) for excerpt in excerpts]
