"""The XML spec dialect: its closed vocabulary as a table, and a reader that enforces it."""

import re
from collections import Counter
from xml.parsers import expat

from msgspec import Struct, field

NAMESPACE = "https://vibevm.org/spec/1"
STATUS_DETAILS = ("action", "actionstage", "audience", "comment", "ref")
BLOCKS = ("p", "quote", "fence", "list", "facts", "table")

_MAX_SECTION_DEPTH = 5
_TAG = re.compile(rb"""(?:[^>"']|"[^"]*"|'[^']*')*+>""")


class _Form(Struct, frozen=True):
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    #: The children allowed, each with its rank: a child may not follow one of a higher rank.
    children: dict[str, int] = {}
    holds_text: bool = False
    may_be_empty: bool = True


_BODY = {"status": 0, **dict.fromkeys(BLOCKS, 1), "section": 2}
_PROSE = _Form(children={"fact": 0}, holds_text=True, may_be_empty=False)
_FORMS = {
    "": _Form(children={"spec": 0}),
    "spec": _Form(("xmlns",), children={"title": 0, **_BODY}),
    "title": _Form(optional=("id",), holds_text=True),
    "status": _Form(("stage", "state"), STATUS_DETAILS),
    "section": _Form(("title",), ("id",), _BODY),
    "p": _PROSE,
    "quote": _PROSE,
    "item": _PROSE,
    "td": _Form(children={"fact": 0}, holds_text=True),
    "fact": _Form(optional=("id", "fact", "status", *STATUS_DETAILS), holds_text=True),
    "fence": _Form(optional=("lang", "fact"), holds_text=True),
    "list": _Form(("ordered",), children={"item": 0}, may_be_empty=False),
    "facts": _Form(("ordered",), children={"fact": 0}, may_be_empty=False),
    "table": _Form(children={"tr": 0}, may_be_empty=False),
    "tr": _Form(children={"td": 0}, may_be_empty=False),
}
_VALUES = {
    ("spec", "xmlns"): re.escape(NAMESPACE),
    ("list", "ordered"): "true|false",
    ("facts", "ordered"): "true|false",
    ("fact", "fact"): "true",
    ("fact", "status"): "[^/]*/.*",
}


class DialectError(ValueError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Element(Struct):
    """A section or fact that is named by its anchor appears here as `section` or `fact`."""

    name: str
    attributes: dict[str, str]
    line: int
    end_line: int = 0
    pieces: list[str] = field(default_factory=list[str])
    children: list["Element"] = field(default_factory=list["Element"])

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def named(self, *names: str) -> list["Element"]:
        return [child for child in self.children if child.name in names]


def read_spec(text: str) -> Element:
    """The `spec` element. Raises DialectError."""
    data = text.encode()
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    stack = [Element("", {}, 0)]

    def start(name: str, attributes: dict[str, str]) -> None:
        # The index records the line on which a tag closes.
        tag = _TAG.match(data, parser.CurrentByteIndex)
        line = parser.CurrentLineNumber + (tag[0].count(b"\n") if tag else 0)
        element = _canonical(name, attributes, line)
        _check_start(element, stack)
        stack[-1].children.append(element)
        stack.append(element)

    def end(_: str) -> None:
        element = stack.pop()
        element.end_line = parser.CurrentLineNumber
        _check_content(element)

    def forbid(*_: object) -> None:
        raise DialectError(
            parser.CurrentLineNumber, "a DTD or processing instruction is not allowed"
        )

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda piece: stack[-1].pieces.append(piece)
    parser.StartDoctypeDeclHandler = parser.ProcessingInstructionHandler = forbid
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise DialectError(error.lineno, expat.ErrorString(error.code)) from error
    return stack[0].children[0]


def _canonical(name: str, attributes: dict[str, str], line: int) -> Element:
    if name not in _FORMS and "id" not in attributes:
        for attribute, form in (("fact", "fact"), ("title", "section")):
            if attribute in attributes:
                return Element(form, {**attributes, "id": name}, line)
    return Element(name, attributes, line)


def _check_start(element: Element, ancestors: list[Element]) -> None:
    name, line, parent = element.name, element.line, ancestors[-1]
    ranks = _FORMS[parent.name].children
    if name not in ranks:
        place = f"in <{parent.name}>" if parent.name else "as the root"
        raise DialectError(line, f"<{name}> is not allowed {place}")
    if parent.children and ranks[name] < ranks[parent.children[-1].name]:
        raise DialectError(line, f"<{name}> must come before <{parent.children[-1].name}>")
    if name == "section" and sum(each.name == name for each in ancestors) >= _MAX_SECTION_DEPTH:
        raise DialectError(line, f"sections nest {_MAX_SECTION_DEPTH} deep at most")
    form = _FORMS[name]
    needs_id = name == "fact" and parent.name != "td"
    for attribute in ("id",) if needs_id else form.required:
        if attribute not in element.attributes:
            raise DialectError(line, f"<{name}> needs `{attribute}`")
    for attribute, value in element.attributes.items():
        if attribute not in (*form.required, *form.optional):
            raise DialectError(line, f"<{name}> has no attribute `{attribute}`")
        if (pattern := _VALUES.get((name, attribute))) and not re.fullmatch(pattern, value):
            raise DialectError(line, f"`{value}` is not a valid `{attribute}` of <{name}>")


def _check_content(element: Element) -> None:
    name, form, text = element.name, _FORMS[element.name], element.text.strip()
    counts = Counter(child.name for child in element.children)
    faults = {
        "cannot hold text": text and not form.holds_text,
        "cannot be empty": not (text or element.children or form.may_be_empty),
        "holds either text or one fact": form.holds_text and bool(text) + counts["fact"] > 1,
        "has one title and one status at most": counts["title"] > 1 or counts["status"] > 1,
        "cannot hold `|` or a line break": name == "td" and ("|" in text or "\n" in text),
    }
    for message, applies in faults.items():
        if applies:
            raise DialectError(element.line, f"<{name}> {message}")
