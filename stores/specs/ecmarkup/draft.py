"""One clause, parsed with no knowledge of the rest of its document."""

import re
from collections.abc import Iterable, Iterator
from html import unescape

import msgspec
from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from ..model import Block, Content, Grammar, HeaderField, Kind, Paragraph
from . import marks
from .body import Body, is_structured_header
from .header import TYPES, infer_kind, plain, spelling, structured_header, without_last_comma
from .inline import flags_of, split_list
from .parts import Anchor, Draft
from .scan import TOO_DEEP, PastLimit, Piece, bad_source, fingerprint

_ID_ATTRIBUTE = re.compile(rb"ids?\s*=", re.IGNORECASE)
_METADATA_FIELD = re.compile(r"^[ \t]*+([\w-]++):[ \t]++(.*)", re.MULTILINE)
_QUOTES_GRAMMAR = f"{marks.OPEN}{marks.GRAMMAR}".encode()
_TAG = re.compile(r"<[^<>]*>")


def draft_all(pieces: Iterable[Piece]) -> list[Draft]:
    """Parse pieces that `scan` cut out. Only one that is past a limit is refused."""
    drafts: list[Draft] = []
    for piece in pieces:
        try:
            drafts.append((_draft_document if piece.parent is None else _draft)(piece.source))
        except PastLimit as limit:
            raise bad_source(piece.file, piece.line, str(limit)) from None
        except RecursionError:
            # Some elements take several frames a level, and exhaust the stack short of the limit.
            raise bad_source(piece.file, piece.line, TOO_DEEP) from None
    return drafts


def _draft(source: bytes) -> Draft:
    root = _html(source).css_first("emu-clause, emu-annex, emu-intro")
    assert root is not None, "a clause's piece begins with its opening tag"
    attributes = root.attributes
    declared = attributes.get("type") or ""
    body = Body()
    signature, title, aoid = _take_heading(root, declared, body)
    if "aoid" in attributes:
        aoid = attributes["aoid"] or attributes.get("id") or None

    # Who supplies an operation matters to an implementer, and its kind does not say.
    supplier: list[Block] = [HeaderField("type", declared)] if "-defined" in declared else []
    content = Content(
        signature,
        tuple(body.flow(_contents(root), supplier)),
        tuple(body.algorithms),
        tuple(body.notes),
        tuple(body.inline.crossrefs),
        tuple(body.inline.external_refs.values()),
    )
    encoded = msgspec.json.encode(content)
    kind = TYPES[declared][0] if declared in TYPES else _infer(title, aoid, content, encoded)

    oldids = split_list(attributes.get("oldids"))
    flags = (*flags_of(root), *(flag for flag in ("example", "back-matter") if flag in attributes))
    if _ID_ATTRIBUTE.search(source, source.index(b">")):
        body.anchors += _named_elements(root)
    # A table's anchor counts the subclauses before it, which are no part of the clause's text.
    named = [anchor for anchor in body.anchors if anchor.kind not in ("table", "figure")]
    digest = fingerprint(msgspec.msgpack.encode((title, aoid, kind, oldids, flags, named, encoded)))
    return Draft(
        id=attributes.get("id") or "",
        title=title,
        name=spelling(title),
        aoid=aoid,
        kind=kind,
        typed=declared in TYPES,
        oldids=oldids,
        flags=flags,
        element=root.tag or "",
        normative="normative" in attributes,
        number=attributes.get("number"),
        namespace=attributes.get("namespace"),
        algorithm_count=len(content.algorithms),
        digest=digest,
        content=encoded,
        anchors=tuple(body.anchors),
        slots=tuple(body.slots),
    )


def _take_heading(clause: Node, declared: str, body: Body) -> tuple[str, str, str | None]:
    """Take the `<h1>` out of the clause, and give its signature, title and aoid."""
    h1, fields = _heading(clause)
    if h1 is None:
        return "", "", None
    signature = without_last_comma(marks.tidy(body.inline.within(h1)))
    kind, names_aoid = TYPES.get(declared, (None, False))
    header, aoid = None, None
    if fields is not None and kind != "built-in function":
        header = structured_header(h1.text(), declared == "sdo")
    if header is None:
        # Notation ends with its element: `<del>_old_</del><ins>_new_</ins>` is two variables.
        title = " ".join(plain(h1.text(separator=marks.BREAK)).replace(marks.BREAK, "").split())
    else:
        title = header.title
        if "<del>" in signature.partition("(")[0]:
            # A renamed operation is known by its new name.
            h1.strip_tags(["del"])
            header = structured_header(h1.text(), True) or header
        if names_aoid and not _redefines(fields):
            aoid = header.name
    h1.decompose()
    return signature, title, aoid


def _contents(clause: Node) -> Iterator[Node]:
    """A stray closing tag can end the clause's element early, and leave the rest beside it."""
    yield from clause.iter(include_text=True)
    beside = clause.next
    while beside is not None:
        yield beside
        beside = beside.next


def _infer(title: str, aoid: str | None, content: Content, encoded: bytes) -> Kind:
    opening = next((block.text for block in content.body if isinstance(block, Paragraph)), "")
    over_grammar = (
        any(algorithm.production for algorithm in content.algorithms)
        or any(isinstance(block, Grammar) and not block.definition for block in content.body)
        or (not title.endswith(")") and _QUOTES_GRAMMAR in encoded)
    )
    return infer_kind(title, aoid, opening, over_grammar, encoded)


def _draft_document(source: bytes) -> Draft:
    """Parse what lies outside every clause. Its content is the metadata block, as JSON."""
    tree = _html(source)
    body = Body()
    metadata: dict[str, str] = {}
    for block in tree.css("pre.metadata"):
        for name, value in _METADATA_FIELD.findall(block.text()):
            metadata.setdefault(name, " ".join(unescape(_TAG.sub("", value)).split()).strip("\"'"))
    if tree.body is not None:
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
