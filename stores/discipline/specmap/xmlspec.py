"""The anchored sections and facts of an XML spec.

A passage is hashed in its Markdown form, so that converting a document does not disturb the index.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import zip_longest

from .dialect import BLOCKS, STATUS_DETAILS, Element, read_spec
from .units import AnchoredPassage

_CHECKBOX = re.compile(r"(?:\[[ xX]\](?:[ \t]+|\Z))?")


def xml_passages(text: str) -> list[AnchoredPassage]:
    """Raises DialectError."""
    return list(_passages(read_spec(text), 1))


def _passages(section: Element, level: int) -> Iterator[AnchoredPassage]:
    blocks, subsections = section.named(*BLOCKS), section.named("section")
    if (title := _title(section)) and (anchor := title.attributes.get("id")) is not None:
        opening = None
        if blocks and blocks[0].name == "p" and not section.named("status"):
            opening = (blocks[0].line, _prose(blocks[0]).text.strip().partition("\n")[0])
        text = "\n".join(_section_lines(section, level))
        length = section.end_line - title.line + 1
        yield AnchoredPassage(
            anchor, _heading(title), title.line, text, opening, length, not subsections
        )

    for block, bound in _with_bindings(blocks):
        if block.name in ("p", "list", "facts"):
            for prose, markdown in _entries(block, bound):
                anchor = prose.attributes.get("id")
                # A fact bound to the fence below it is a code sample, not a unit.
                if anchor is not None and anchor != bound:
                    heading = _join(prose.text.strip(), _fact_status(prose))
                    yield AnchoredPassage(anchor, heading, prose.line, markdown)
    for subsection in subsections:
        yield from _passages(subsection, level + 1)


def _title(section: Element) -> Element | None:
    return section if section.name == "section" else next(iter(section.named("title")), None)


def _heading(title: Element) -> str:
    return title.attributes.get("title", title.text.strip())


def _section_lines(section: Element, level: int) -> Iterator[str]:
    if title := _title(section):
        anchor = f" {{#{title.attributes['id']}}}" if "id" in title.attributes else ""
        yield from (f"{'#' * level} {_heading(title)}{anchor}", "")
    for status in section.named("status"):
        yield from (_status_tag(status.attributes), "")
    for block, bound in _with_bindings(section.named(*BLOCKS)):
        yield from (*_block_lines(block, bound), "")
    for subsection in section.named("section"):
        yield from _section_lines(subsection, level + 1)


def _with_bindings(blocks: list[Element]) -> Iterator[tuple[Element, str | None]]:
    """Each block, with the fact in it that the next block names, if that is a fence."""
    for block, following in zip_longest(blocks, blocks[1:]):
        yield block, following.attributes.get("fact") if following else None


def _block_lines(block: Element, bound: str | None) -> list[str]:
    match block.name:
        case "fence":
            code = block.text
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
            return [fence + block.attributes.get("lang", ""), *([code] if code else []), fence]
        case "table":
            rows = [
                [_markdown(_prose(cell), None) for cell in row.children] for row in block.children
            ]
            if len(rows) > 1:
                rows.insert(1, ["---"] * len(rows[0]))
            return [f"| {' | '.join(row)} |" for row in rows]
        case "quote":
            quoted = _markdown(_prose(block), bound).split("\n")
            return [_join(">", line) for line in quoted]
        case _:
            return [markdown for _, markdown in _entries(block, bound)]


def _entries(block: Element, bound: str | None) -> Iterator[tuple[Element, str]]:
    """A paragraph, or each item of a list, with its Markdown."""
    if block.name == "p":
        yield _prose(block), _markdown(_prose(block), bound)
        return
    for number, item in enumerate(block.children, 1):
        bullet = f"{number}. " if block.attributes["ordered"] == "true" else "- "
        yield _prose(item), bullet + _markdown(_prose(item), bound, in_list=True)


def _prose(element: Element) -> Element:
    """The element that holds the words: a fact, where there is one."""
    return element.children[0] if element.children else element


def _markdown(prose: Element, bound: str | None, *, in_list: bool = False) -> str:
    text, anchor = prose.text.strip(), prose.attributes.get("id")
    checkbox = box[0] if in_list and (box := _CHECKBOX.match(text)) else ""
    label = "" if anchor is None else f"@fact{'/code' if anchor == bound else ''}:{anchor}"
    return checkbox + _join(label, text[len(checkbox) :], _fact_status(prose))


def _fact_status(prose: Element) -> str:
    if (status := prose.attributes.get("status")) is None:
        return ""
    if not _details(prose.attributes):
        return f"@status:{status}"
    stage, _, state = status.partition("/")
    return _status_tag({**prose.attributes, "stage": stage, "state": state})


def _status_tag(attributes: Mapping[str, str]) -> str:
    values = {"stage": attributes["stage"], "state": attributes["state"], **_details(attributes)}
    return "<status" + "".join(f' {name}="{value}"' for name, value in values.items()) + "/>"


def _details(attributes: Mapping[str, str]) -> dict[str, str]:
    details = {name: attributes[name] for name in STATUS_DETAILS if name in attributes}
    details_audience = map(str.strip, details.get("audience", "").split(","))
    if audience := ",".join(filter(None, details_audience)):
        return {**details, "audience": audience}
    return {name: value for name, value in details.items() if name != "audience"}


def _join(*words: str) -> str:
    return " ".join(filter(None, words))
