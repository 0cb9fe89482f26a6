"""Running text: from inline elements to ecmarkdown's notation, with links left as marks."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborNode as Node

from ...base.limits import MAX_NESTING
from ..model import ExternalRef
from . import marks
from .grammar import alternatives, parse_grammar
from .header import plain
from .marks import BREAK, mark, tidy, write_out
from .parts import Anchor
from .scan import TOO_DEEP, PastLimit
from .steps import FLAGS, ITEM

TEXT = "-text"

#: Elements that ecmarkdown has a shorter spelling for.
_DELIMITERS = {
    "var": "_",
    "emu-var": "_",
    "emu-val": "*",
    "emu-const": "~",
    "emu-nt": "|",
    "emu-t": "`",
}
_SILENT = frozenset({"-comment", "script", "style", "link", "meta", "title", "emu-biblio"})
_ESCAPE = re.compile(r"\\([\\*_`|~])")
_ATOM = re.compile(r"-?\w+|\*[^*]+\*\w?")
_LINE = re.compile(rf"^({ITEM}|[ \t]*+)(?P<words>.*\S)", re.MULTILINE)


def split_list(attribute: str | None) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, attribute.split(",")))) if attribute else ()


def flags_of(node: Node) -> tuple[str, ...]:
    if node.tag == "emu-normative-optional":
        return ("normative-optional",)
    attributes = node.attributes
    if not attributes:
        return ()
    classes = (attributes.get("class") or "").split()
    return tuple(flag for flag in FLAGS if flag in attributes or flag in classes)


def _edited(tag: str, text: str) -> str:
    """Wrap each line by itself, so that an edit of several steps or productions survives."""
    if "\n" not in text:
        return f"<{tag}>{text}</{tag}>" if text.strip() else text
    return _LINE.sub(lambda line: f"{line[1]}<{tag}>{line['words']}</{tag}>", text)


class Inline:
    """Reads the running text of one clause, and collects what it links to and defines."""

    def __init__(self, blocks: frozenset[str], embed: Callable[[Node], str]) -> None:
        """`embed` gives the text of one of the `blocks` that turns up within running text."""
        self.blocks = blocks
        self.embed = embed
        self.crossrefs: dict[str, None] = {}
        self.external_refs: dict[str, ExternalRef] = {}
        self.anchors: list[Anchor] = []
        self.depth = 0
        #: Within grammar a backslash stands for itself.
        self.verbatim = False

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise PastLimit(TOO_DEEP)

    def within(self, parent: Node) -> str:
        """The text of an element's children, its white space as written."""
        self.descend()
        parts: list[str] = []
        node = parent.first_child
        while node is not None:
            parts.append(self.text(node, node.tag or ""))
            node = node.next
        self.depth -= 1
        return "".join(parts)

    def text(self, node: Node, tag: str) -> str:
        if tag == TEXT:
            text = node.text_content or ""
            return _ESCAPE.sub(r"\1", text) if "\\" in text and not self.verbatim else text
        if special := _SPECIAL.get(tag):
            return special(self, node)
        if tag in self.blocks:
            return self.embed(node)
        if tag in _SILENT:
            return ""
        delimiter = _DELIMITERS.get(tag, "")
        return f"{delimiter}{self.within(node)}{delimiter}"

    def grammar_source(self, node: Node) -> str:
        was, self.verbatim = self.verbatim, True
        source = write_out(self.within(node)).replace(BREAK, "\n").replace(marks.TABLE, "")
        self.verbatim = was
        return source

    def grammar(self, node: Node) -> str:
        productions = parse_grammar(self.grammar_source(node))
        lines = (line for production in productions for line in alternatives(production))
        return mark(marks.GRAMMAR, BREAK.join(lines))

    def production_ref(self, node: Node) -> str:
        attributes = node.attributes
        name = f"{attributes.get('name') or ''} {attributes.get('a') or ''}".strip()
        return mark(marks.PRODUCTION + name) + self.within(node)

    def xref(self, node: Node) -> str:
        attributes = node.attributes
        text = self.within(node)
        text = text if text.strip() else ""
        if href := (attributes.get("href") or "").strip():
            self.crossrefs[href] = None
            sort = marks.TITLE_OF_ID if "title" in attributes else marks.ID
            return mark(sort + href.removeprefix("#"), text)
        aoid = attributes.get("aoid")
        return mark(marks.OPERATION + aoid, text or aoid) if aoid else text

    def link(self, node: Node) -> str:
        href = node.attributes.get("href") or ""
        text = self.within(node)
        target = marks.ID + href[1:] if href.startswith("#") else marks.NO_LINK
        if href.lower().startswith(("https://", "http://")):
            target = marks.URL + href
            words = tidy(write_out(text)).replace(marks.TABLE, "")
            self.external_refs.setdefault(href, ExternalRef(href, words or href))
        return mark(target, text) if text.strip() else text

    def term(self, node: Node) -> str:
        attributes = node.attributes
        names = (plain(node.text()), *split_list(attributes.get("variants")))
        self.anchors.append(Anchor("term", attributes.get("id") or "", names))
        return self.unlinked(node)

    def equation(self, node: Node) -> str:
        attributes = node.attributes
        if aoid := attributes.get("aoid"):
            self.anchors.append(Anchor("operation", attributes.get("id") or "", (aoid,)))
        return self.within(node)

    def unlinked(self, node: Node) -> str:
        text = self.within(node)
        return mark(marks.NO_LINK, text) if text else ""

    def code(self, node: Node) -> str:
        return mark(marks.NO_LINK, f"`{' '.join(node.text().split())}`")

    def exponent(self, node: Node) -> str:
        text = self.within(node).strip()
        if text in ("", "®", "™", "st", "nd", "rd", "th"):
            return text
        return f"^{text}" if _ATOM.fullmatch(text) else f"^({text})"

    def subscript(self, node: Node) -> str:
        text = self.within(node).strip()
        if not text:
            return ""
        # A kind of number or a grammatical parameter reads well enough on the line.
        is_index = text not in ("𝔽", "ℤ", "ℝ") and not text.startswith("[")
        return mark(marks.NO_LINK, f"_{{{text}}}" if is_index else text)

    def edit(self, node: Node) -> str:
        return _edited(node.tag or "", self.within(node))

    def span(self, node: Node) -> str:
        flags, text = flags_of(node), self.within(node)
        return f"[{', '.join(flags)}: {text}]" if flags else text

    def image(self, node: Node) -> str:
        alt = node.attributes.get("alt")
        return f"[image: {alt}]" if alt else ""

    def line_break(self, node: Node) -> str:
        return BREAK


_SPECIAL: dict[str, Callable[[Inline, Node], str]] = {
    "a": Inline.link,
    "br": Inline.line_break,
    "code": Inline.code,
    "del": Inline.edit,
    "dfn": Inline.term,
    "emu-eqn": Inline.equation,
    "emu-grammar": Inline.grammar,
    "emu-not-ref": Inline.unlinked,
    "emu-prodref": Inline.production_ref,
    "emu-xref": Inline.xref,
    "img": Inline.image,
    "ins": Inline.edit,
    "span": Inline.span,
    "sub": Inline.subscript,
    "sup": Inline.exponent,
}
