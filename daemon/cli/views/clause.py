"""An answer of `clause_get`, laid out as the published specification lays it out."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace
from rich import box
from rich.console import RenderableType
from rich.constrain import Constrain
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ....stores.specs import model
from ....stores.specs.ecmarkup.grammar import alternatives
from .marks import plain
from .prose import WIDTH, Hanging, edited, heading, styled

Lines = Iterator[RenderableType]


class Named(Struct, frozen=True):
    id: str
    number: str
    title: str


class Source(Struct, frozen=True):
    file: str
    line: int


class Shown(Struct, frozen=True, rename={"signature": "signatureRaw"}):
    """What is shown of the answer."""

    meta: Named
    signature: str
    body: list[model.Block]
    algorithms: list[model.Algorithm]
    notes: list[model.Note]
    children: list[Named]
    source: Source
    flags: tuple[str, ...] = ()
    url: str | None = None
    warnings: tuple[str, ...] = ()


class ClauseView:
    def __init__(self, clause: Shown, colour: bool) -> None:
        self._clause = clause
        self._colour = colour

    def __iter__(self) -> Lines:
        clause = self._clause
        yield heading(clause.meta.number, clause.meta.title)
        if clause.flags:
            yield plain(", ".join(clause.flags), "yellow")
        signature = self._text(clause.signature.replace(", )", " )"))
        if signature.plain.split() != clause.meta.title.split():
            yield from ("", Hanging(signature, 2))
        yield from self._blocks(clause.body, 2)
        if clause.children:
            yield ""
            width = max(len(child.number) for child in clause.children)
            for child in clause.children:
                yield Hanging(plain(child.title), 2, f"{child.number:{width}}  ", "blue")
        yield ""
        yield from (Hanging(plain(warning, "yellow")) for warning in clause.warnings)
        yield plain(clause.url or f"#{clause.meta.id}", "dim")
        yield plain(f"{clause.source.file}:{clause.source.line}", "dim")

    def _text(self, source: str, edit: model.Edit | None = None) -> Text:
        text = styled(source, self._colour)
        return edited(text, edit, self._colour) if edit else text

    def _blocks(self, blocks: Iterable[model.Block], indent: int) -> Lines:
        for block in blocks:
            yield ""
            if block.edit:
                word = "inserted:" if block.edit == "ins" else "deleted:"
                yield Hanging(self._text(word, block.edit), indent)
            yield from self._block(block, indent + (2 if block.edit else 0))

    def _block(self, block: model.Block, indent: int) -> Lines:
        match block:
            case model.Paragraph() | model.Description():
                yield Hanging(self._text(block.text), indent)
            case model.HeaderField():
                yield Hanging(self._text(block.text), indent, f"{block.name}: ")
            case model.Heading():
                yield Hanging(plain(block.text, "bold"), indent)
            case model.Code():
                yield Hanging(plain(block.text, "yellow"), indent + 2)
            case model.Figure():
                yield from self._caption(block.label, block.caption, indent)
                if block.text:
                    yield Hanging(self._text(block.text), indent)
            case model.Listing():
                yield from self._items(block.items, indent, ordered=block.ordered)
            case model.EarlyErrors():
                yield from self._grammar(block.production.split("\n"), indent)
                yield from self._items(block.items, indent + 2, ordered=False)
            case model.Grammar():
                for production in block.productions:
                    yield from self._production(production, indent)
            case model.Table():
                yield from self._table(block, indent)
            case model.AlgorithmRef():
                algorithm = self._clause.algorithms[block.index]
                if algorithm.production:
                    yield from self._grammar(algorithm.production.split("\n"), indent)
                yield from self._steps(algorithm.steps, indent + (2 if algorithm.production else 0))
            case model.NoteRef():
                note = self._clause.notes[block.index]
                number = f" {block.index + 1}" if len(self._clause.notes) > 1 else ""
                label = "EDITOR'S NOTE  " if note.type == "editor" else f"NOTE{number}  "
                yield Hanging(self._text(note.text), indent, label, "green")
                yield from self._blocks(note.body, indent + len(label))

    def _items(self, items: Iterable[model.Item], indent: int, *, ordered: bool) -> Lines:
        for number, item in enumerate(items, 1):
            label = f"{number}. " if ordered else "• "
            yield Hanging(self._text(item.text), indent, label)
            for block in item.body:
                yield from self._block(block, indent + len(label))

    def _steps(self, steps: tuple[model.Step, ...], indent: int) -> Lines:
        labels = [step.label.rpartition(".")[2] for step in steps]
        width = max(map(len, labels), default=0)
        inner = indent + width + len(". ")
        for label, step in zip(labels, steps, strict=True):
            flags = plain(f"[{', '.join(step.flags)}] " if step.flags else "", "yellow")
            yield Hanging(
                Text.assemble(flags, self._text(step.text)), indent, f"{label:>{width}}. "
            )
            yield from (Hanging(self._text(bullet), inner, "• ") for bullet in step.bullets)
            for table in step.tables:
                yield from self._table(table, inner)
            yield from self._steps(step.substeps, inner)

    def _grammar(self, lines: Iterable[str], indent: int) -> Lines:
        return (Hanging(self._text(line), indent) for line in lines)

    def _production(self, production: model.Production, indent: int) -> Lines:
        """Its nonterminal once, and then its alternatives."""
        separator = f" {production.separator} "
        rows = [line.partition(separator) for line in alternatives(replace(production, edit=None))]
        head = self._text(rows[0][0] + separator, production.edit)
        head.stylize("bold")
        yield Hanging(head, indent)
        yield from (Hanging(self._text(side, production.edit), indent + 4) for _, _, side in rows)

    def _caption(self, label: str, caption: str, indent: int) -> Lines:
        if words := ": ".join(filter(None, (label, caption))):
            text = self._text(words)
            text.stylize("bold")
            yield Hanging(text, indent)

    def _table(self, table: model.Table, indent: int) -> Lines:
        yield from self._caption(table.label, table.caption, indent)
        grid = Table(box=box.SQUARE, show_header=any(table.columns), border_style="dim")
        grid.show_lines = any(len(" ".join(row)) > WIDTH - 20 for row in table.rows)
        for at in range(max(map(len, (table.columns, *table.rows)))):
            name = table.columns[at] if at < len(table.columns) else ""
            grid.add_column(self._text(name), overflow="fold")
        for row in table.rows:
            grid.add_row(*map(self._text, row))
        yield Constrain(Padding(grid, (0, 0, 0, indent), expand=False), WIDTH)
