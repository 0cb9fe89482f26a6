"""From what a caller asks to a search of the index, and from an empty result to its cause."""

from collections.abc import Callable, Mapping, Sequence

import msgspec

from ..base.refusal import Refusal
from ..base.text import clip, nearest, quoted
from . import paths
from .built_ins import folders_of
from .index import Index, Search
from .model import Entry
from .terms import Kind

_MOST_UNREADABLE = 5


class UnreadableTests(msgspec.Struct, frozen=True):
    total: int
    tests: list[Entry]


def search_for(text: str, esid: str, path: str, filters: Mapping[Kind, Sequence[str]]) -> Search:
    """A filter's value may be several, with commas between them."""
    esid = esid.strip().rpartition("#")[2] or esid.strip()
    tags: list[tuple[Kind, str]] = [
        (kind, value.strip())
        for kind, values in filters.items()
        for listed in values
        for value in listed.split(",")
        if value.strip()
    ]
    search = Search(
        text=text.strip(),
        esids=(esid,) if esid else (),
        esid_prefix=esid,
        tags=tuple(dict.fromkeys(tags)),
        path=paths.as_meant(path),
    )
    if search == Search():
        message = "Give `query`, `esid`, or a filter: `feature`, `flag`, `negative` or `path`."
        raise Refusal("invalid_argument", message)
    return search


def with_clause_ids(search: Search, ids: Sequence[str]) -> Search:
    """`ids` are those of the clause that the esid names, the present one first, if it names one."""
    typed = search.esid_prefix
    if ids:
        prefix = typed if typed.lower() in map(str.lower, ids) else ids[0]
        return msgspec.structs.replace(search, esids=(*ids, *search.esids), esid_prefix=prefix)
    if "." in typed and not typed.startswith(("sec-", "prod-")):
        # A built-in that is in neither spec yet has tests already, under the id that it will get.
        return msgspec.structs.replace(search, esids=(*search.esids, f"sec-{typed}"))
    return search


def with_folders(index: Index, search: Search, built_in: str) -> Search:
    return msgspec.structs.replace(search, folders=folders_of(index, built_in))


def unreadable(index: Index) -> UnreadableTests | None:
    if not index.has("unreadable", ""):
        return None
    found = index.search(Search(tags=(("unreadable", ""),)), 0, _MOST_UNREADABLE)
    return UnreadableTests(total=found.total, tests=list(found.entries))


def why_none(index: Index, search: Search, likely_ids: Callable[[str], Sequence[str]]) -> str:
    """Name the part of an empty search that no test could ever match."""
    for kind, value in search.tags:
        if not index.has(kind, value):
            known = index.values(kind)
            likely = ", ".join(nearest(value, known) or known[:12])
            return f"No test has the {kind} {quoted(value)}. Try: {clip(likely, 400)}."
    if not index.has_path(search.path):
        return f"No test's path starts with {quoted(search.path)}."
    if search.esids and not search.folders and not index.has("esid", *search.esids):
        if likely := ", ".join(likely_ids(search.esid_prefix)[:6]):
            return f"`esid` names no one clause. Try: {likely}."
        return "Many tests have no esid, or an outdated one: try the clause's name as `query`."
    if unknown := index.unknown_words(search.text):
        return f"No test has {', '.join(map(quoted, unknown))}. Every word must match."
    return "Every word and filter must match. Try fewer."
