"""A clause's body: from block elements to blocks, algorithms and notes."""

import re
from collections.abc import Callable, Iterable, Iterator
from textwrap import dedent

from msgspec.structs import replace
from selectolax.lexbor import LexborNode as Node

from .. import model
from ..model import Algorithm, AlgorithmRef, Block, Grammar, Item, Note, NoteRef, Paragraph, Table
from . import marks
from .grammar import alternatives, parse_grammar, without_edits
from .inline import TEXT, Inline, flags_of
from .marks import BREAK, mark, tidy
from .parts import Anchor, AnchorKind
from .scan import SUBCLAUSE
from .steps import Numbers, every_step, parse_steps
from .tables import read_grid, rows_of

_CONTAINERS = frozenset(
    {"p", "div", "figure", "blockquote", "section", "center", "details", "li", "dd"}
    | {"emu-normative-optional", "figcaption", "emu-caption", "summary"}
)
#: Blocks where they stand alone, and running text where they stand in a sentence.
_EITHER = frozenset({"emu-grammar", "emu-eqn", "emu-prodref"})
_EARLY_ERROR = re.compile(r"Syntax Error|early \*?Reference ?Error")
_METHOD_NAME = re.compile(r"\s*([^\s(]+)\s*\(")


class Body:
    """Reads the blocks of one clause."""

    def __init__(self) -> None:
        self.inline = Inline(_BLOCK_TAGS, self.embed)
        self.anchors = self.inline.anchors
        self.algorithms: list[Algorithm] = []
        self.notes: list[Note] = []
        #: For each subclause, the flags that the elements around it give it.
        self.slots: list[tuple[str, ...]] = []
        self.counts: dict[AnchorKind, int] = {}
        #: The tables of the algorithm being read.
        self.step_tables: list[Table] | None = None
        self.under_syntax_heading = False

    def flow(self, nodes: Iterable[Node], blocks: list[Block]) -> list[Block]:
        """Add the blocks that the nodes hold. Running text between them becomes paragraphs."""
        inline = self.inline
        inline.descend()
        run: list[str] = []
        for node in nodes:
            tag = node.tag or ""
            if tag in _BLOCK_TAGS or (tag != TEXT and _stands_alone(node, tag, run)):
                if run:
                    _end_paragraph(run, blocks)
                _READERS.get(tag, Body.container)(self, node, blocks)
            elif run or not node.is_empty_text_node:
                run.append(inline.text(node, tag))
        if run:
            _end_paragraph(run, blocks)
        inline.depth -= 1
        return blocks

    def blocks_in(self, node: Node) -> list[Block]:
        return self.flow(node.iter(include_text=True), [])

    def text_of(self, node: Node) -> str:
        """All that an element holds, as text: for cells and captions, which hold no blocks."""
        return self.flatten(self.blocks_in(node))

    def embed(self, node: Node) -> str:
        tables, self.step_tables = self.step_tables, None
        blocks = self.flow([node], [])
        self.step_tables = tables
        parts: list[str] = []
        for block in reversed(blocks):
            in_step = tables is not None and isinstance(block, Table)
            parts.append(marks.TABLE if in_step else self.flatten([block]).replace("\n", BREAK))
        if tables is not None:
            tables += (block for block in blocks if isinstance(block, Table))
        return BREAK + BREAK.join(reversed(parts)) + BREAK

    def flatten(self, blocks: list[Block] | tuple[Block, ...]) -> str:
        """The blocks just read, as text. Their algorithms and notes leave the clause's lists."""
        if len(blocks) == 1 and type(only := blocks[0]) is Paragraph and only.edit is None:
            return only.text
        texts: list[str] = []
        for block in reversed(blocks):
            text = "\n".join(filter(None, self._lines(block)))
            texts.append(f"<{block.edit}>{text}</{block.edit}>" if block.edit else text)
        return "\n".join(filter(None, reversed(texts)))

    def _lines(self, block: Block) -> Iterator[str]:
        match block:
            case AlgorithmRef():
                algorithm = self.algorithms.pop()
                yield algorithm.production or ""
                for step in every_step(algorithm.steps):
                    yield f"{step.label}. {step.text}"
                    yield from (f"* {bullet}" for bullet in step.bullets)
                    yield self.flatten(step.tables)
            case NoteRef():
                note = self.notes.pop()
                yield f"Note: {note.text}"
                yield self.flatten(note.body)
            case model.ListBlock() | model.EarlyErrors():
                yield block.production if isinstance(block, model.EarlyErrors) else ""
                rests = [self.flatten(item.body) for item in reversed(block.items)]
                for at, item in enumerate(block.items, 1):
                    bullet = (
                        f"{at}." if isinstance(block, model.ListBlock) and block.ordered else "*"
                    )
                    yield f"{bullet} {item.text}\n{rests[-at]}".rstrip().replace("\n", "\n  ")
            case Grammar():
                yield mark(marks.GRAMMAR, _written([block]))
            case Table():
                yield block.caption
                yield from (" | ".join(row) for row in (block.columns, *block.rows))
            case model.Figure():
                yield from (block.caption, block.text)
            case model.Code():
                yield mark(marks.NO_LINK, block.text)
            case _:
                yield block.text

    def number(self, kind: AnchorKind) -> int:
        self.counts[kind] = self.counts.get(kind, 0) + 1
        return self.counts[kind]

    def container(self, node: Node, blocks: list[Block]) -> None:
        before = len(blocks)
        self.flow(node.iter(include_text=True), blocks)
        if flags := flags_of(node):
            blocks[before:] = (replace(block, flags=flags) for block in blocks[before:])

    def edit(self, node: Node, blocks: list[Block]) -> None:
        # An algorithm inside may claim productions from before, so new blocks are told by identity.
        known = {id(block): block for block in blocks[-_LOOK_BACK:]}
        start = max(0, len(blocks) - _LOOK_BACK)
        self.flow(node.iter(include_text=True), blocks)
        edit = "ins" if node.tag == "ins" else "del"
        blocks[start:] = (
            block if id(block) in known else replace(block, edit=edit) for block in blocks[start:]
        )

    def subclause(self, node: Node, blocks: list[Block]) -> None:
        flags: list[str] = []
        around = node.parent
        while around is not None and around.tag not in ("emu-clause", "emu-annex", "body"):
            edit = {"ins": ("inserted",), "del": ("deleted",)}.get(around.tag or "")
            flags += edit or flags_of(around)
            around = around.parent
        self.slots.append(tuple(flags))

    def heading(self, node: Node, blocks: list[Block]) -> None:
        text = tidy(self.inline.within(node))
        self.under_syntax_heading = without_edits(text).endswith("Syntax")
        if text:
            blocks.append(model.Heading(text))

    def code(self, node: Node, blocks: list[Block]) -> None:
        if text := dedent(node.text()).strip("\n").rstrip():
            blocks.append(model.Code(text))

    def equation(self, node: Node, blocks: list[Block]) -> None:
        _end_paragraph([self.inline.equation(node).replace("\n", BREAK)], blocks)

    def production_ref(self, node: Node, blocks: list[Block]) -> None:
        _end_paragraph([self.inline.production_ref(node)], blocks)

    def grammar(self, node: Node, blocks: list[Block]) -> None:
        attributes = node.attributes
        productions = parse_grammar(self.inline.grammar_source(node))
        # Before ES2018 only the heading above it tells a definition from a quotation.
        defines = "example" not in attributes and (
            attributes["type"] == "definition"
            if "type" in attributes
            else self.under_syntax_heading and _next_tag(node) not in ("emu-alg", "ul")
        )
        self.add_grammar(productions, defines, blocks)

    def production(self, node: Node, blocks: list[Block]) -> None:
        """The long way of writing a definition, which early proposals use."""
        attributes = node.attributes
        separator = {"lexical": "::", "regexp": ":::"}.get(attributes.get("type") or "", ":")
        head = f"{attributes.get('name')}[{attributes.get('params') or ''}] {separator}"
        sides = (" ".join(self.inline.grammar_source(side).split()) for side in node.iter())
        source = "\n".join((f"{head} one of" if "oneof" in attributes else head, *sides))
        self.add_grammar(parse_grammar(source), True, blocks)

    def add_grammar(
        self, productions: tuple[model.Production, ...], defines: bool, blocks: list[Block]
    ) -> None:
        if defines:
            names = dict.fromkeys(production.nonterminal for production in productions)
            self.anchors += (Anchor("production", "", (name,)) for name in names if name)
        if productions:
            blocks.append(Grammar(productions, defines))

    def algorithm(self, node: Node, blocks: list[Block]) -> None:
        attributes = node.attributes
        outer, tables = self.step_tables, list[Table]()
        self.step_tables = tables
        text = self.inline.within(node)
        self.step_tables = outer
        ids: dict[str, Numbers] = {}
        steps = parse_steps(text, tables, ids)
        replaces = attributes.get("replaces-step")
        for step_id, numbers in ids.items():
            self.anchors.append(Anchor("step", step_id, (), numbers, replaces))
        production = _claim_grammar(blocks)
        blocks.append(AlgorithmRef(len(self.algorithms)))
        self.algorithms.append(Algorithm(steps, production, replaces, "example" in attributes))

    def note(self, node: Node, blocks: list[Block]) -> None:
        attributes = node.attributes
        note_id, sort = attributes.get("id"), attributes.get("type")
        number = 1 if sort == "editor" else self.number("note")
        if note_id:
            self.anchors.append(Anchor("note", note_id, (), (number,)))
        was, self.under_syntax_heading = self.under_syntax_heading, False
        item = self.item(self.blocks_in(node), _PROSE_IN_NOTES)
        self.under_syntax_heading = was
        blocks.append(NoteRef(len(self.notes)))
        self.notes.append(Note(item.text, note_id, sort, item.body))

    def item(self, blocks: list[Block], prose: tuple[type[Block], ...]) -> Item:
        leading = 0
        while leading < len(blocks) and _is_prose(blocks[leading], prose):
            leading += 1
        return Item(self.flatten(blocks[:leading]), tuple(blocks[leading:]))

    def listing(self, node: Node, blocks: list[Block]) -> None:
        items: list[Item] = []
        for child in node.iter(include_text=True):
            found = self.flow([child], [])
            if child.tag in ("ins", "del") and child.css_first("li"):
                items += (self.item([block], (Paragraph,)) for block in found)
            elif found:
                items.append(self.item(found, (Paragraph,)))
        rules = any(_EARLY_ERROR.search(item.text) for item in items)
        if rules and (production := _claim_grammar(blocks)):
            blocks.append(model.EarlyErrors(production, tuple(items), flags=flags_of(node)))
        elif items:
            blocks.append(model.ListBlock(tuple(items), node.tag == "ol", flags=flags_of(node)))

    def definitions(self, node: Node, blocks: list[Block]) -> None:
        is_header = is_structured_header(node)
        name = ""
        for child in node.iter():
            if child.tag == "dt":
                name = self.text_of(child)
                if not is_header:
                    blocks.append(model.Heading(name))
            elif not is_header:
                self.flow([child], blocks)
            elif name.lower() != "description":
                blocks.append(model.HeaderField(name, self.text_of(child)))
            else:
                description = self.item(self.blocks_in(child), (Paragraph,))
                blocks += (model.Description(description.text), *description.body)

    def grid(self, node: Node, blocks: list[Block]) -> None:
        caption = next((self.text_of(part) for part in node.iter() if part.tag == "caption"), "")
        blocks.append(Table(*read_grid(node, self.text_of), caption=caption))

    def captioned(self, node: Node, kind: AnchorKind) -> tuple[str, str, list[Block]]:
        """The label, caption and content of a numbered table or figure."""
        attributes = node.attributes
        count = self.number(kind)
        label = mark(f"{marks.OWN_LABEL}{kind} {count}")
        self.anchors.append(Anchor(kind, attributes.get("id") or "", (), (count, len(self.slots))))
        children = list(node.iter(include_text=True))
        captions = [self.text_of(child) for child in children if child.tag == "emu-caption"]
        content = self.flow((child for child in children if child.tag != "emu-caption"), [])
        return label, " ".join(captions) or _caption_attribute(attributes), content

    def table(self, node: Node, blocks: list[Block]) -> None:
        label, caption, content = self.captioned(node, "table")
        at = next((at for at, block in enumerate(content) if isinstance(block, Table)), None)
        if at is None:
            content.insert(at := 0, Table((), ()))
        content[at] = replace(content[at], id=node.id or None, label=label, caption=caption)
        blocks += content
        if node.attributes.get("type") == "abstract methods" and (grid := node.css_first("table")):
            for row in rows_of(grid):
                if (cell := row.css_first("td")) and (method := _METHOD_NAME.match(cell.text())):
                    self.anchors.append(Anchor("operation", row.id or "", (method[1],)))

    def figure(self, node: Node, blocks: list[Block]) -> None:
        label, caption, content = self.captioned(node, "figure")
        item = self.item(content, _PROSE_IN_NOTES)
        blocks += (model.Figure(caption, label, node.id or None, item.text), *item.body)

    def example(self, node: Node, blocks: list[Block]) -> None:
        self.anchors.append(Anchor("example", node.id or "", (), (self.number("example"),)))
        caption = _caption_attribute(node.attributes)
        blocks.append(model.Heading(f"Example: {caption}" if caption else "Example"))
        self.container(node, blocks)


_READERS: dict[str, Callable[[Body, Node, list[Block]], None]] = {
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), Body.heading),
    "del": Body.edit,
    "dl": Body.definitions,
    "emu-alg": Body.algorithm,
    "emu-eqn": Body.equation,
    "emu-example": Body.example,
    "emu-figure": Body.figure,
    "emu-grammar": Body.grammar,
    "emu-note": Body.note,
    "emu-production": Body.production,
    "emu-prodref": Body.production_ref,
    "emu-table": Body.table,
    "ins": Body.edit,
    "ol": Body.listing,
    "pre": Body.code,
    "table": Body.grid,
    "ul": Body.listing,
    SUBCLAUSE: Body.subclause,
}
_BLOCK_TAGS = (frozenset(_READERS) | _CONTAINERS) - _EITHER - {"ins", "del"}
_PROSE_IN_NOTES = (Paragraph, model.Heading, model.Code, model.ListBlock, Grammar)
#: How many blocks back an algorithm or a list of early errors looks for its productions.
_LOOK_BACK = 32


def is_structured_header(node: Node) -> bool:
    return node.tag == "dl" and "header" in (node.attributes.get("class") or "").split()


def _stands_alone(node: Node, tag: str, run: list[str]) -> bool:
    """Whether an element that can be part of a sentence is a block here, after this text."""
    if tag in ("ins", "del"):
        children = [child.tag for child in node.iter()]
        if not _BLOCK_TAGS.isdisjoint(children):
            return True
        if _EITHER.isdisjoint(children) or node.text(deep=False).strip():
            return False
    elif tag not in _EITHER:
        return False
    after = node.next
    if after is not None and after.tag == TEXT and (after.text_content or "").strip():
        return False
    return not any(part.strip(f"{BREAK} \t\n") for part in run) or _next_tag(node) == "emu-alg"


def _is_prose(block: Block, prose: tuple[type[Block], ...]) -> bool:
    """Whether a block loses nothing by being written as text."""
    if isinstance(block, model.ListBlock) and isinstance(block, prose):
        return all(_is_prose(inner, prose) for item in block.items for inner in item.body)
    return isinstance(block, prose) and not (isinstance(block, Grammar) and block.definition)


def _next_tag(node: Node) -> str | None:
    after = node.next
    while after is not None and not after.is_element_node:
        after = after.next
    return after.tag if after is not None else None


def _end_paragraph(run: list[str], blocks: list[Block]) -> None:
    if text := tidy("".join(run)):
        blocks.append(Paragraph(text))
    run.clear()


def _claim_grammar(blocks: list[Block]) -> str | None:
    """Take out the productions that were quoted last, with at most notes after them."""
    end = len(blocks)
    floor = max(0, end - _LOOK_BACK)
    while end > floor and isinstance(blocks[end - 1], NoteRef):
        end -= 1
    quoted: list[Grammar] = []
    while end > floor and isinstance(last := blocks[end - 1], Grammar) and not last.definition:
        quoted.append(last)
        end -= 1
        del blocks[end]
    return _written(reversed(quoted)) if quoted else None


def _written(grammars: Iterable[Grammar]) -> str:
    return "\n".join(
        line
        for grammar in grammars
        for production in grammar.productions
        for line in alternatives(
            replace(production, edit=grammar.edit) if grammar.edit else production
        )
    )


def _caption_attribute(attributes: dict[str, str | None]) -> str:
    if caption := attributes.get("caption"):
        return tidy(re.sub(r"</?(?!ins>|del>)[a-z][^<>]*>", "", caption))
    sort, subject = attributes.get("type"), attributes.get("of")
    return f"{sort.title()} of {subject}" if sort and subject else ""
