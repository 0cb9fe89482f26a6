"""`test262_search` and `test262_get`."""

import zlib
from typing import Annotated

import msgspec

from ...stores.base.refusal import Refusal
from ...stores.base.text import clip, nearest, quoted
from ...stores.specs.editions.names import SPECS
from ...stores.specs.snapshot import Snapshot
from ...stores.test262 import paths
from ...stores.test262.front_matter import FrontMatter, MalformedFrontMatter, parse_front_matter
from ...stores.test262.index import Found, Index, Search
from ...stores.test262.model import Entry
from ...stores.test262.suite import Suite
from ...stores.test262.terms import Kind
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from .editions import library, open_edition

_MOST_UNREADABLE = 5


class SearchTests(Arguments, frozen=True):
    query: Annotated[str, about("Words in the description, path or features")] = ""
    esid: Annotated[str, about("A clause's id or name, or an id prefix")] = ""
    feature: tuple[str, ...] = ()
    flag: tuple[str, ...] = ()
    negative: Annotated[str | bool | None, about("true, false, a phase or an error type")] = None
    path: Annotated[str, about("A folder or path prefix")] = ""
    limit: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 20


class Hit(Entry, frozen=True):
    url: str | None = None


class TestedClause(Answer, frozen=True):
    spec: str
    id: str
    title: str
    oldids: tuple[str, ...] = ()


class Unreadable(Answer, frozen=True):
    total: int
    tests: list[Entry]


class Hits(Answer, frozen=True, kw_only=True):
    query: str = ""
    esid: str = ""
    source: str
    index_sha: str | None = None
    clause: TestedClause | None = None
    """What `esid` names. Tests that still carry one of its old ids are hits too."""
    total: int
    exact_total: int | None = None
    """The hits whose esid is the clause's own, not a longer id that starts with it."""
    hits: list[Hit]
    unreadable: Unreadable | None = None
    """Tests whose front matter does not parse, and which no search but by path can find."""
    hint: str | None = None


@tool("Search test262")
async def test262_search(call: Call, arguments: SearchTests) -> Hits:
    """Find conformance tests by clause (old ids too; exact matches first), words or filters.
    All given must hold. Read a hit with test262_get."""
    search = _search(arguments)
    suite = await Suite.open(library(call).locator)
    lookup = await _look_up(call, search.esid_prefix)
    if clause := lookup.clause:
        ids = (clause.id, *clause.oldids)
        typed_id = search.esid_prefix.lower() in map(str.lower, ids)
        search = msgspec.structs.replace(
            search,
            esids=(*ids, *search.esids),
            esid_prefix=search.esid_prefix if typed_id else clause.id,
        )
    elif "." in search.esid_prefix and not search.esid_prefix.startswith(("sec-", "prod-")):
        # A built-in that is in neither spec yet has tests already, under the id that it will get.
        search = msgspec.structs.replace(search, esids=(*search.esids, f"sec-{search.esid_prefix}"))

    def ask(index: Index) -> tuple[Found, Unreadable | None, str | None]:
        found = index.search(search, call.page_number * arguments.limit, arguments.limit)
        return found, _unreadable(index), None if found.total else _why_none(index, search, lookup)

    (found, unreadable, why_none), stamp = await suite.query(ask, call.progress)
    call.cite(stamp, found.state.generation)
    call.window(range(found.total), arguments.limit)
    commit = found.state.commit
    return Hits(
        query=arguments.query,
        esid=arguments.esid,
        source="index",
        index_sha=commit,
        clause=clause,
        total=found.total,
        exact_total=found.exact,
        hits=[
            Hit(*msgspec.structs.astuple(entry), url=suite.url_of(commit, entry.path))
            for entry in found.entries
        ],
        unreadable=unreadable,
        hint=" ".join(filter(None, (*lookup.unread, why_none))) or None,
    )


def _search(arguments: SearchTests) -> Search:
    esid = arguments.esid.strip().rpartition("#")[2] or arguments.esid.strip()
    negative = () if arguments.negative is None else (str(arguments.negative),)
    filters: dict[Kind, tuple[str, ...]] = {
        "feature": arguments.feature,
        "flag": arguments.flag,
        "negative": negative,
    }
    tags: list[tuple[Kind, str]] = [
        (kind, value.strip())
        for kind, values in filters.items()
        for listed in values
        for value in listed.split(",")
        if value.strip()
    ]
    search = Search(
        text=arguments.query.strip(),
        esids=(esid,) if esid else (),
        esid_prefix=esid,
        tags=tuple(dict.fromkeys(tags)),
        path=paths.as_meant(arguments.path),
    )
    if search == Search():
        message = "Give `query`, `esid`, or a filter: `feature`, `flag`, `negative` or `path`."
        raise Refusal("invalid_argument", message)
    return search


class _Lookup(msgspec.Struct):
    """What the specs make of an esid."""

    clause: TestedClause | None = None
    searched: list[Snapshot] = []
    """Those that have no such clause."""
    unread: list[str] = []
    """Why the others could not be asked."""


async def _look_up(call: Call, name: str) -> _Lookup:
    lookup = _Lookup()
    # A production has tests of its own, which are not those of the clause that defines it.
    for spec in SPECS if name and not name.startswith("prod-") else ():
        try:
            snapshot = (await open_edition(call, spec, "latest")).snapshot
        except Refusal as refusal:
            lookup.unread.append(f"ECMA-{spec}'s old ids were not checked: {refusal}")
            continue
        if found := snapshot.find(name):
            return _Lookup(
                TestedClause(spec=spec, id=found.id, title=found.title, oldids=found.oldids)
            )
        lookup.searched.append(snapshot)
    return lookup


def _likely_ids(snapshots: list[Snapshot], name: str) -> list[str]:
    namesakes = [clause.id for each in snapshots for clause in each.names.matches(name)]
    return namesakes or [near for each in snapshots for near in each.names.near(name)[:3]]


def _unreadable(index: Index) -> Unreadable | None:
    if not index.has("unreadable", ""):
        return None
    found = index.search(Search(tags=(("unreadable", ""),)), 0, _MOST_UNREADABLE)
    return Unreadable(total=found.total, tests=list(found.entries))


def _why_none(index: Index, search: Search, lookup: _Lookup) -> str:
    """Name the part of an empty search that no test could ever match."""
    for kind, value in search.tags:
        if not index.has(kind, value):
            known = index.values(kind)
            likely = ", ".join(nearest(value, known) or known[:12])
            return f"No test has the {kind} {quoted(value)}. Try: {clip(likely, 400)}."
    if not index.has_path(search.path):
        return f"No test's path starts with {quoted(search.path)}."
    if search.esids and not index.has("esid", *search.esids):
        if likely := ", ".join(_likely_ids(lookup.searched, search.esid_prefix)[:6]):
            return f"`esid` names no one clause. Try: {likely}."
        return "Many tests have no esid, or an outdated one: try the clause's name as `query`."
    if unknown := index.unknown_words(search.text):
        return f"No test has {', '.join(map(quoted, unknown))}. Every word must match."
    return "Every word and filter must match. Try fewer."


class GetTest(Arguments, frozen=True):
    path: Annotated[str, msgspec.Meta(min_length=1), about("test/… or harness/…")]


class TestFile(Answer, frozen=True, kw_only=True):
    path: str
    test262_sha: str | None = None
    url: str | None = None
    front_matter: FrontMatter | None = None
    problem: str | None = None
    """Why there is no `front_matter`, where the file has one that does not parse."""
    source: str


@tool("Read a test262 file")
async def test262_get(call: Call, arguments: GetTest) -> TestFile:
    """A test's or a harness file's source and parsed front matter."""
    suite = await Suite.open(library(call).locator)
    file, stamp = await suite.read(arguments.path)
    call.cite(stamp, zlib.crc32(file.source.encode()))
    front_matter = problem = None
    try:
        front_matter = parse_front_matter(file.source) if file.path.endswith(".js") else None
    except MalformedFrontMatter as error:
        problem = str(error)
    return TestFile(
        path=file.path,
        test262_sha=file.commit,
        url=suite.url_of(file.commit, file.path),
        front_matter=front_matter,
        problem=problem,
        source=file.source,
    )


class IndexSummary(Answer, frozen=True, kw_only=True):
    test262_sha: str | None = None
    generated_at: str
    test_count: int
    bytes_on_disk: int


async def about_index(call: Call) -> IndexSummary | None:
    """For spec_about: the index as it was last built, if it was. It fetches and builds nothing."""
    suite = await Suite.at_hand(library(call).locator)
    if built := suite and await suite.built():
        state, size = built
        return IndexSummary(
            test262_sha=state.commit,
            generated_at=state.as_of,
            test_count=state.count,
            bytes_on_disk=size,
        )
    return None
