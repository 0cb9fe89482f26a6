"""From the passages that a Markdown or XML reader found, to units and warnings."""

import hashlib
import re
from collections.abc import Iterable

from msgspec import Struct

from ..policy import SpecmapPolicy
from .model import IndexWarning, Unit

ANCHOR = "[A-Za-z][A-Za-z0-9_-]*"

_ANCHOR = re.compile(ANCHOR)
_NUMBERED_NAME = re.compile(r"((?:PROP|FEAT)-[0-9]+)-.*")
_KIND_CLAIM = re.compile(r"\s*`\s*((?:prop|req|design|guide)(?:\s[^`]*)?)`")
_KIND = re.compile(
    rf"(?P<kind>\w+)\s+r0*(?P<revision>[1-9][0-9]{{0,8}})"
    rf"(?:\s+(?:(?P<planned>planned)|disputed\(#(?P<disputes>{ANCHOR})\)))?\s*"
)


class AnchoredPassage(Struct, frozen=True):
    """A section or a fact. Only a section has the last three fields."""

    anchor: str
    heading: str
    line: int
    text: str
    #: The line that may declare a kind and a revision, with its number.
    opening: tuple[int, str] | None = None
    length: int | None = None
    is_leaf: bool = True


class SpecDocument(Struct, frozen=True):
    units: tuple[Unit, ...] = ()
    warnings: tuple[IndexWarning, ...] = ()


def doc_path_of(file: str) -> str:
    folder, slash, name = re.sub(r"\.(md|xml)\Z", "", file.removeprefix("spec/")).rpartition("/")
    numbered = _NUMBERED_NAME.fullmatch(name)
    return folder + slash + (numbered[1] if numbered else name)


def document_of(
    file: str, passages: Iterable[AnchoredPassage], policy: SpecmapPolicy
) -> SpecDocument:
    doc_path = doc_path_of(file)
    limit = 0 if file in policy.root_spec_docs else policy.max_section_lines
    units: list[Unit] = []
    warnings: list[IndexWarning] = []
    anchors: set[str] = set()

    def warn(code: str, line: int, message: str) -> None:
        warnings.append(IndexWarning(code, file, line, message))

    for passage in passages:
        anchor, line = passage.anchor, passage.line
        if not _ANCHOR.fullmatch(anchor):
            warn("invalid-anchor", line, f"`{anchor}` does not match {ANCHOR}, so names no unit")
            continue
        if anchor in anchors:
            warn("duplicate-anchor", line, f"`{anchor}` also names an earlier unit of this file")
        anchors.add(anchor)
        measured = passage.is_leaf or policy.section_grain == "all"
        if measured and 0 < limit <= (passage.length or 0):
            warn("long-section", line, f"`{anchor}` has {passage.length} lines; keep under {limit}")

        kind = None
        if passage.opening and (claim := _KIND_CLAIM.match(passage.opening[1])):
            kind = _KIND.fullmatch(claim[1])
            if kind is None:
                form = "<kind> r<N> [planned | disputed(#anchor)]"
                warn("malformed-kind-line", passage.opening[0], f"`{claim[1]}` is not `{form}`")
        digest = hashlib.sha256(passage.text.replace("\r", "\n").encode()).hexdigest()
        units.append(
            Unit(
                anchor,
                f"sha256:{digest}",
                doc_path,
                file,
                passage.heading,
                line,
                f"spec://{policy.namespace}/{doc_path}#{anchor}",
                disputes=kind and kind["disputes"],
                kind=kind and kind["kind"],
                revision=kind and int(kind["revision"]),
                status=kind and ("disputed" if kind["disputes"] else kind["planned"]),
            )
        )
    return SpecDocument(tuple(units), tuple(warnings))
