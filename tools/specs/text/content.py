"""What a clause says, in the order of its source: prose, steps, notes, grammar and tables."""

import itertools
import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ....stores.specs import model
from ....stores.specs.ecmarkup.grammar import alternatives
from ....stores.specs.model import Block, Content, Edit
from ...text.lines import Lines, Part, Styled, block, line, nested, under
from .notation import EDIT_STYLES, bare, styled

#: Sentences that only announce the algorithm after them.
_PREAMBLE = re.compile(
    r"(?:(?:It|This (?:method|function)) performs the following steps(?: when called)?"
    r"|It is defined piecewise over the following productions"
    r"|The following steps are taken):"
)
_ALTERNATIVE = re.compile(r"(\w+(?:\[[^]]*\])? :{1,3}) (.+)")
_EDIT_LABELS: dict[Edit, str] = {"ins": "inserted:", "del": "deleted:"}


class ContentText:
    def __init__(self, content: Content, *, numbers_notes: bool = True) -> None:
        """An excerpt holds only some of the notes, so it cannot number them."""
        self._content = content
        self._numbers_notes = numbers_notes and len(content.notes) > 1

    def lines(self) -> Lines:
        return self._blocks(self._content.body, at_margin=True)

    def _blocks(self, blocks: Sequence[Block], *, at_margin: bool = False) -> Lines:
        pairs = itertools.zip_longest(blocks, blocks[1:])
        told = (each for each, following in pairs if not _is_preamble(each, following))
        for (edit, flags), run in itertools.groupby(told, lambda each: (each.edit, each.flags)):
            is_marked = bool(edit or flags)
            if is_marked:
                yield line(
                    Styled(f"({', '.join(flags)}) ", "warning") if flags else None,
                    Styled(_EDIT_LABELS[edit], EDIT_STYLES[edit]) if edit else None,
                )
            for each in run:
                lines = self._block(each, at_margin=at_margin and not is_marked)
                yield from nested(lines) if is_marked else lines

    def _block(self, each: Block, *, at_margin: bool) -> Lines:
        match each:
            case model.AlgorithmRef():
                yield from _algorithm(self._content.algorithms[each.index])
            case model.NoteRef():
                note = self._content.notes[each.index]
                name = "Editor's note" if note.type == "editor" else "Note"
                number = f" {each.index + 1}" if self._numbers_notes else ""
                yield from labelled(f"{name}{number}: ", note.text)
                yield from nested(self._blocks(note.body))
            case model.EarlyErrors():
                yield from over(each.production)
                yield from nested(self._items(each.items, ordered=False))
            case model.Table():
                yield from table_lines(each)
            case model.Figure():
                yield from labelled(f"{each.label or 'Figure'}: ", each.caption)
                yield from nested(prose(each.text))
            case _:
                yield from nested(self._unlabelled(each)) if at_margin else self._unlabelled(each)

    def _unlabelled(self, each: Block) -> Lines:
        match each:
            case model.Paragraph() | model.Description():
                yield from prose(each.text)
            case model.HeaderField():
                yield from labelled(f"{each.name}: ", each.text)
            case model.Heading():
                yield line(*styled(each.text))
            case model.Code():
                yield from block(each.text, "code")
            case model.ListBlock():
                yield from self._items(each.items, ordered=each.ordered)
            case model.Grammar():
                for production in each.productions:
                    yield from production_lines(production)
            case _:
                raise TypeError(f"{type(each).__name__} has no text")

    def _items(self, items: Iterable[model.Item], *, ordered: bool) -> Lines:
        for number, item in enumerate(items, 1):
            yield from labelled(f"{number}. " if ordered else "- ", item.text)
            yield from nested(self._blocks(item.body))


def _is_preamble(each: Block, following: Block | None) -> bool:
    if not isinstance(each, model.Paragraph) or not isinstance(following, model.AlgorithmRef):
        return False
    return bool(_PREAMBLE.fullmatch(each.text))


def prose(text: str) -> Lines:
    return (line(*styled(row)) for row in text.split("\n") if row)


def labelled(label: str, text: str, *before: Part | None) -> Lines:
    """Text that hangs from a label. Its later lines are nested."""
    first, _, rest = text.partition("\n")
    yield line(Styled(label, "label"), *before, *styled(first))
    if rest:
        yield from nested(prose(rest))


def over(productions: str) -> Lines:
    """What an algorithm or an early error is defined over, with each nonterminal said once."""
    rows: list[str] = []
    last_head = None
    for alternative in productions.split("\n"):
        found = _ALTERNATIVE.fullmatch(alternative)
        if found and found[1] == last_head:
            rows[-1] += f" | {found[2]}"
        else:
            rows.append(alternative)
        last_head = found and found[1]
    return (line(Styled("over ", "label"), *styled(row)) for row in rows)


def production_lines(production: model.Production) -> Lines:
    """Its nonterminal once, and then its alternatives."""
    if production.one_of or len(production.rhs) < 2:
        yield line(*styled(alternatives(production)[0]))
        return
    (head,) = alternatives(replace(production, rhs=()))
    if head:
        yield line(*styled(head))
    yield from (line(*styled(side, production.edit), depth=1) for side in production.rhs)


def table_lines(table: model.Table, after_caption: Part | None = None) -> Lines:
    caption = styled(table.caption.replace("\n", " "))
    yield line(Styled(f"{table.label or 'Table'}: ", "label"), *caption, after_caption)
    for row in (table.columns, *table.rows):
        if any(row):
            cells = ([" | ", *styled(cell.replace("\n", " ⏎ "))] for cell in row)
            yield line(*list(itertools.chain.from_iterable(cells))[1:], depth=1)


def link_lines(links: Iterable[model.ExternalRef]) -> Lines:
    rows = (
        link.url if link.text == link.url else f"{bare(link.text)}: {link.url}" for link in links
    )
    return under(line("Links:"), map(line, rows))


def _algorithm(algorithm: model.Algorithm) -> Lines:
    heads = list(over(algorithm.production)) if algorithm.production else []
    if algorithm.example:
        heads.insert(0, line(Styled("Example:", "label")))
    yield from heads
    steps = _steps(algorithm.steps, "")
    yield from nested(steps) if heads else steps


def _steps(steps: Iterable[model.Step], within: str) -> Lines:
    """An algorithm that replaces step 2.a of another opens with that whole label."""
    for step in steps:
        flags = Styled(f"({', '.join(step.flags)}) ", "warning") if step.flags else None
        yield from labelled(f"{step.label.removeprefix(within)}. ", step.text, flags)
        for bullet in step.bullets:
            yield from nested(labelled("- ", bullet))
        for table in step.tables:
            yield from nested(table_lines(table))
        if step.substeps:
            yield from nested(_steps(step.substeps, f"{step.label}."))
