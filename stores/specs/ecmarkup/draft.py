"""One clause, parsed with no knowledge of the rest of its document."""

import re
from collections.abc import Generator
from contextlib import contextmanager
from html import unescape

import msgspec
from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from ..model import Content, Grammar, HeaderField, Paragraph
from . import marks
from .body import Body, is_structured_header
from .header import TYPES, infer_kind, plain, spelling, structured_header
from .inline import flags_of, split_list
from .parts import Anchor, Draft
from .scan import TOO_DEEP, PastLimit, fingerprint

_ID_ATTRIBUTE = re.compile(rb"ids?\s*=", re.IGNORECASE)
_METADATA_FIELD = re.compile(r"^[ \t]*+([\w-]++):[ \t]++(.*)", re.MULTILINE)
_TAG = re.compile(r"<[^<>]*>")


def draft(source: bytes) -> Draft:
    """Parse a piece that `scan` cut out. It fails only with `PastLimit`."""
    with _bounded_stack():
        return _draft(source)


@contextmanager
def _bounded_stack() -> Generator[None]:
    """Some elements take several frames a level, and exhaust the stack just short of the limit."""
    try:
        yield
    except RecursionError:
        raise PastLimit(TOO_DEEP) from None


def _draft(source: bytes) -> Draft:
    root = _html(source).css_first("emu-clause, emu-annex, emu-intro")
    assert root is not None, "a clause's piece begins with its opening tag"
    attributes = root.attributes
    body = Body()
    h1, header_fields = _heading(root)
    heading = h1.text() if h1 is not None else ""
    signature = marks.tidy(body.inline.within(h1)) if h1 is not None else ""
    declared = attributes.get("type") or ""
    kind, names_aoid = TYPES.get(declared, (None, False))

    clause_id = attributes.get("id") or ""
    aoid = (attributes["aoid"] or clause_id or None) if "aoid" in attributes else None
    header = None
    if header_fields is not None and kind != "built-in function":
        header = structured_header(heading, declared == "sdo")
    if header:
        title = header.title
    else:
        # Notation ends with its element: `<del>_old_</del><ins>_new_</ins>` is two variables.
        apart = h1.text(separator=marks.BREAK) if h1 is not None else ""
        title = " ".join(plain(apart).replace(marks.BREAK, "").split())
    if h1 is not None and header and names_aoid and not aoid and not _redefines(header_fields):
        # A renamed operation is known by its new name.
        for deleted in h1.css("del") if "<del>" in signature.partition("(")[0] else ():
            deleted.decompose()
        aoid = (structured_header(h1.text(), True) or header).name
    if h1 is not None:
        h1.decompose()

    # A stray closing tag can end the clause's element early, and leave the rest beside it.
    nodes = list(root.iter(include_text=True))
    beside = root.next
    while beside is not None:
        nodes.append(beside)
        beside = beside.next
    # Who supplies an operation matters to an implementer, and its kind does not say.
    blocks = body.flow(nodes, [HeaderField("type", declared)] if "-defined" in declared else [])
    content = msgspec.json.encode(
        Content(
            signature,
            tuple(blocks),
            tuple(body.algorithms),
            tuple(body.notes),
            tuple(body.inline.crossrefs),
            tuple(body.inline.external_refs.values()),
        )
    )
    if kind is None:
        opening = next((block.text for block in blocks if isinstance(block, Paragraph)), "")
        over_grammar = (
            any(algorithm.production for algorithm in body.algorithms)
            or any(isinstance(block, Grammar) and not block.definition for block in blocks)
            or (not title.endswith(")") and _QUOTES_GRAMMAR in content)
        )
        kind = infer_kind(title, aoid, opening, over_grammar, content)

    oldids = split_list(attributes.get("oldids"))
    flags = (*flags_of(root), *(flag for flag in ("example", "back-matter") if flag in attributes))
    if _ID_ATTRIBUTE.search(source, source.index(b">")):
        body.anchors += _named_elements(root)
    anchors = tuple(body.anchors)
    named = [anchor for anchor in anchors if anchor.kind not in ("table", "figure")]
    return Draft(
        clause_id,
        title,
        spelling(title),
        aoid,
        kind,
        declared in TYPES,
        oldids,
        flags,
        root.tag or "",
        "normative" in attributes,
        attributes.get("number"),
        attributes.get("namespace"),
        len(body.algorithms),
        fingerprint(msgspec.msgpack.encode((title, aoid, kind, oldids, flags, named, content))),
        content,
        anchors,
        tuple(body.slots),
    )


_QUOTES_GRAMMAR = f"{marks.OPEN}{marks.GRAMMAR}".encode()


def draft_document(source: bytes) -> Draft:
    """Parse what lies outside every clause. Its content is the metadata block, as JSON."""
    tree = _html(source)
    body = Body()
    metadata: dict[str, str] = {}
    if (block := tree.css_first("pre.metadata")) is not None:
        for name, value in _METADATA_FIELD.findall(block.text()):
            metadata.setdefault(name, " ".join(unescape(_TAG.sub("", value)).split()).strip("\"'"))
    if tree.body is not None:
        with _bounded_stack():
            body.blocks_in(tree.body)
    numbered = tuple(anchor for anchor in body.anchors if anchor.kind in ("table", "figure"))
    return Draft(content=msgspec.json.encode(metadata), anchors=numbered, slots=tuple(body.slots))


def _html(source: bytes) -> LexborHTMLParser:
    if b"\xef\xb7" in source or b"&#" in source:
        source = marks.IN_SOURCE.sub(b"&#xFFFD", source)
    return LexborHTMLParser(b"<!doctype html><body>" + source)


def _heading(clause: Node) -> tuple[Node | None, Node | None]:
    """The `<h1>`, and the `<dl>` that makes it a structured header. Deleted ones do not count."""
    elements = (
        element
        for element in clause.iter()
        if element.is_element_node
        and element.tag != "del"
        and not (element.tag == "span" and next(element.iter(), None) is None)
    )
    h1 = next(elements, None)
    if h1 is not None and h1.tag == "ins":
        h1 = next(h1.iter(), None)
    if h1 is None or h1.tag != "h1":
        return None, None
    following = next(elements, None)
    return h1, following if following is not None and is_structured_header(following) else None


def _redefines(fields: Node | None) -> bool:
    words = [child.text().strip().lower() for child in fields.iter()] if fields is not None else []
    return ("redefinition", "true") in zip(words[::2], words[1::2], strict=False)


def _named_elements(clause: Node) -> list[Anchor]:
    return [
        Anchor("element", element.id or "", oldids=split_list(element.attributes.get("oldids")))
        for element in clause.css("[id], [oldids]")
        if element.mem_id != clause.mem_id
    ]
