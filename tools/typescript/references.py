"""`tcg_references`: where a name is defined, everywhere that it is used, and by whom in turn."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Annotated

import msgspec
from msgspec.structs import asdict, replace

from ...stores.base.page import Page
from ...stores.base.refusal import Refusal
from ...stores.base.text import clip, counted, quoted
from ...stores.typescript.callers import follow_callers
from ...stores.typescript.gaps import gathered
from ...stores.typescript.model import Excerpt, Place, Position, References, Source, Use, UseKind
from ...stores.typescript.navigation import Meaning
from ...stores.typescript.references import find_references
from ...stores.typescript.store import Oracle
from ..call import Call
from ..declaration import Answer, about, tool
from ..text.lines import Lines, Styled, block, extent, line, nested, place
from .arguments import Asked, AtPlace, consulting, place_of
from .gaps import GapsByName, by_name, gap_lines
from .paths import path_in_root

_LONGEST_NAME = 400
_LONGEST_SOURCE = 6000
# The text form shows a definition of more lines than this by its head alone.
_SOURCE_LINES = 5
_USES_OF_CALLER = 20


class Refer(Asked, frozen=True, kw_only=True):
    symbol: Annotated[str | None, about("A name, such as cart.total")] = None
    file: Annotated[str | None, about("If the name is not unique")] = None
    line: Annotated[int, msgspec.Meta(ge=1)] | None = None
    position: Annotated[str | Position | None, about("line:column, from 1:0")] = None
    kind: tuple[UseKind, ...] = ()
    path: Annotated[str | None, about("Only uses below it")] = None
    limit: Annotated[int, msgspec.Meta(ge=0)] | None = None
    depth: Annotated[int, msgspec.Meta(ge=1, le=10), about("2 adds callers of callers")] = 1


class Reference(Excerpt, frozen=True):
    kind: UseKind
    within: str | None = msgspec.field(name="in")


class Caller(Answer, frozen=True, kw_only=True):
    name: str
    file: str
    line: int
    depth: int
    references: list[Reference]
    total: int
    same_as: str | None = None
    """The earlier caller under which its uses are listed."""


class Referenced(Answer, frozen=True, kw_only=True):
    name: str
    kind: str
    definitions: list[Source]
    references: Page[Reference]
    total: int
    complete: bool
    kinds: dict[UseKind, int]
    """How many of `total` each kind has."""
    filtered_out: int = 0
    locals: int = 0
    """Local declarations of the same name, which are other things."""
    callers: Sequence[Caller] = ()
    not_searched: GapsByName | None = None


def referenced_text(answer: Referenced, asked: Refer) -> Lines:
    imports = answer.kinds.get("import", 0)
    lists_imports = "import" in asked.kind or imports == answer.total or _is_module(answer)
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in answer.kinds.items())
    yield line(
        extent(answer.references, "use") if answer.total else "no uses",
        f" of {answer.kind} ",
        Styled(answer.name, "name"),
        kinds and f": {kinds}",
        f"; {answer.filtered_out:,} filtered out" if answer.filtered_out else None,
        None if answer.complete else Styled(", but the search is incomplete", "warning"),
    )
    yield from gap_lines("not searched", answer.not_searched)
    for definition in answer.definitions:
        yield from _definition_lines(definition)
    yield from _use_lines(it for it in answer.references if lists_imports or it.kind != "import")
    for caller in answer.callers:
        if caller.same_as:
            yield line(Styled(caller.name, "name"), f" has the uses of {caller.same_as}")
            continue
        shown = f"{len(caller.references)} of " if len(caller.references) < caller.total else ""
        uses = shown + counted(caller.total, "use") if caller.total else "no uses"
        yield line(f"{uses} of ", Styled(caller.name, "name"), f" ({caller.file})")
        yield from nested(_use_lines(caller.references))
    if answer.locals:
        yield line(f"Not meant: {counted(answer.locals, 'local')} of that name. See tcg_find.")


def _is_module(answer: Referenced) -> bool:
    return any(each.file == answer.name for each in answer.definitions)


def _definition_lines(definition: Source) -> Lines:
    source = definition.text.split("\n")
    if len(source) > _SOURCE_LINES:
        lines = "-".join(map(str, dict.fromkeys((definition.line, definition.end_line))))
        yield line("defined at ", place(f"{definition.file}:{lines}"))
        yield from block(definition.signature, "code")
        return
    # It begins at its first word, so its last line shows how far the whole was indented.
    margin = source[-1].removesuffix(source[-1].lstrip())
    yield line("defined at ", place(definition.file, definition.line))
    yield from block("\n".join(each.removeprefix(margin) for each in source), "code")


def _use_lines(uses: Iterable[Reference]) -> Lines:
    """Lines that read the same are shown once, and a declaration is named at its first use."""
    for file, group in groupby(uses, lambda use: use.file):
        numbers: dict[tuple[str | None, str], dict[int, None]] = {}
        for use in group:
            numbers.setdefault((use.within, use.text), {})[use.line] = None
        rows: list[tuple[str, str]] = []
        named = None
        for (within, text), alike in numbers.items():
            where = f"in {within or 'no declaration'}: " if within != named else ""
            named = within
            rows.append((",".join(map(str, alike)), where + text))
        if len(rows) == 1:
            yield line(place(f"{file}:{rows[0][0]}"), " ", rows[0][1])
        else:
            yield line(place(file))
            yield from (line(Styled(f"{at} ", "label"), text, depth=1) for at, text in rows)


@tool("Definition and uses", text=referenced_text)
async def tcg_references(call: Call, arguments: Refer) -> Referenced:
    """A name's definition, and all its uses with their callers."""
    below = _filter_path(call, arguments.path)
    with consulting(call) as oracle:

        async def find(asked: Place, *, checked: bool = True) -> References:
            return await find_references(
                oracle.supervisor, oracle.root, asked, call.remember, call.progress, checked=checked
            )

        meaning = await _meaning(call, oracle, arguments)
        found = await find(meaning.place, checked=arguments.file is None)
        of_kind = [use for use in found.uses if not arguments.kind or use.kind in arguments.kind]
        followed = [use for use in of_kind if use.kind not in ("import", "export")]
        depth = 1 if call.page_number else arguments.depth
        callers, unfollowed = await follow_callers(find, found, followed, depth)

    def shown(uses: Iterable[Use]) -> list[Reference]:
        return [_reference(use) for use in uses if f"{use.file}/".startswith(below)]

    uses = shown(of_kind)
    if arguments.limit is not None:
        uses.sort(key=lambda use: use.kind == "import")
    most = _USES_OF_CALLER if arguments.limit is None else arguments.limit
    gaps = gathered([*found.gaps, *meaning.gaps, *unfollowed])
    return Referenced(
        name=clip(found.definition.name, _LONGEST_NAME),
        kind=found.definition.kind,
        definitions=list(map(_clipped, found.definition.definitions)),
        references=call.page(uses, len(uses) if arguments.limit is None else arguments.limit),
        total=len(uses),
        complete=not gaps,
        kinds=dict(Counter[UseKind](use.kind for use in uses).most_common()),
        filtered_out=len(found.uses) - len(uses),
        locals=meaning.locals,
        callers=tuple(
            Caller(
                name=clip(each.name, _LONGEST_NAME),
                file=each.file,
                line=each.line,
                depth=each.depth,
                references=[] if each.same_as else own[:most],
                same_as=each.same_as,
                total=len(own),
            )
            for each in callers
            if (own := shown(each.uses)) or not below
        ),
        not_searched=by_name(gaps),
    )


async def _meaning(call: Call, oracle: Oracle, asked: Refer) -> Meaning:
    if asked.file is not None:
        at = {name: value for name, value in asdict(asked).items() if hasattr(AtPlace, name)}
        return Meaning(place_of(call, AtPlace(**at)), locals=0, gaps=[])
    if asked.position is not None or not (symbol := (asked.symbol or "").strip()):
        message = "Give `symbol`, such as Cart.total, or a `file` and a `position` in it."
        raise Refusal("invalid_argument", message)
    return await oracle.navigator.meaning(symbol, asked.line)


def _filter_path(call: Call, given: str | None) -> str:
    """What the paths at or below it begin with, given a last slash."""
    if not given:
        return ""
    path = path_in_root(call, given)
    if not (call.session.project() / path).exists():
        raise Refusal("no_such_file", f"`path` names a file or a folder, and {quoted(given)} none.")
    return "" if path == "." else f"{path}/"


def _reference(use: Use) -> Reference:
    within = use.within and clip(use.within.name, _LONGEST_NAME)
    text = clip(use.text, _LONGEST_SOURCE)
    return Reference(use.file, use.line, use.character, text, use.kind, within)


def _clipped(source: Source) -> Source:
    text, signature = clip(source.text, _LONGEST_SOURCE), clip(source.signature, _LONGEST_NAME)
    return replace(source, text=text, signature=signature)
