"""`test262_search` and `test262_get`."""

import itertools
import posixpath
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import Annotated

import msgspec

from ...stores.base.page import Page
from ...stores.base.refusal import Refusal
from ...stores.base.text import counted
from ...stores.specs.ecmarkup.header import name_in
from ...stores.specs.editions.names import SPECS, unknown_document, unknown_url
from ...stores.specs.snapshot import Snapshot
from ...stores.test262 import queries
from ...stores.test262.front_matter import FrontMatter, MalformedFrontMatter, parse_front_matter
from ...stores.test262.index import Found, Index, Search
from ...stores.test262.model import Entry
from ...stores.test262.queries import UnreadableTests
from ...stores.test262.suite import Suite
from ...stores.test262.terms import Kind
from ..call import Call
from ..declaration import Answer, Arguments, about, tool
from ..text.lines import Lines, Styled, block, extent, line, place, under, warning
from .editions import library, open_edition
from .text.names import aside, warnings

Traits = list[tuple[str, str]]

_LICENCE = re.compile(r"\A(?:// (?:Copyright|This code is governed by) .*\n)+")


class TestFilters(Arguments, frozen=True):
    query: str = ""
    esid: Annotated[str, about("A clause")] = ""
    feature: tuple[str, ...] = ()
    flag: tuple[str, ...] = ()
    negative: Annotated[str | bool | None, about("true, false, phase or error type")] = None
    path: Annotated[str, about("A prefix")] = ""


class SearchTests(TestFilters, frozen=True):
    limit: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 20


class TestHit(Entry, frozen=True):
    url: str | None = None


class TestedClause(Answer, frozen=True):
    spec: str
    id: str
    title: str
    oldids: tuple[str, ...] = ()


class TestHits(Answer, frozen=True, kw_only=True):
    query: str = ""
    esid: str = ""
    source: str
    index_sha: str | None = None
    clause: TestedClause | None = None
    """What `esid` names. Tests that still carry one of its old ids are hits too."""
    total: int
    exact_total: int | None = None
    """The hits whose esid is the clause's own, not a longer id that starts with it."""
    by_folder: bool = False
    """Whether the tests in the built-in's folder are hits too, whatever their esid."""
    hits: Page[TestHit]
    unreadable: UnreadableTests | None = None
    """Tests whose front matter does not parse, and which no search but by path can find."""
    hint: str | None = None


def hits_text(answer: TestHits, _: SearchTests) -> Lines:
    clause = answer.clause
    exact = answer.exact_total
    others = "by the built-in's folder or longer ids" if answer.by_folder else "by longer ids"
    how = f"the first {exact:,} by that id, the rest {others}" if exact else f"all {others}"
    yield line(
        extent(answer.hits, "test"),
        clause and f" for #{clause.id}",
        aside(how) if exact not in (None, answer.total) else None,
    )
    yield from warnings([answer.hint])
    yield from unreadable_lines(answer.unreadable)
    shared, usual = _common_traits(answer.hits)
    if shared:
        yield line(f"Each of these has {_told(shared)}")
    if usual:
        yield line(f"Unless it names others, each has {_told(usual)}")
    for folder, hits in itertools.groupby(answer.hits, lambda hit: posixpath.dirname(hit.path)):
        yield line(place(f"{folder}/"))
        for hit in hits:
            name = Styled(posixpath.basename(hit.path), "name")
            described = hit.description and f": {' '.join(hit.description.split())}"
            own = [trait for trait in _traits(hit) if trait not in shared]
            yield line(name, described, aside(_told(own)) if own != usual else None, depth=1)


def unreadable_lines(unreadable: UnreadableTests | None) -> Lines:
    if unreadable:
        head = f"Warning: not searched, being unreadable: {counted(unreadable.total, 'test')}"
        rows = (line(place(test.path), f": {test.problem}") for test in unreadable.tests)
        yield from under(warning(head), rows)


def _common_traits(hits: Iterable[TestHit]) -> tuple[Traits, Traits]:
    """Those that all the hits have, and the further ones that most of them have."""
    each = [_traits(hit) for hit in hits]
    shared = [trait for trait in each[0] if all(trait in t for t in each)] if each else []
    rests = Counter(tuple(trait for trait in traits if trait not in shared) for traits in each)
    usual = [rest for rest, count in rests.most_common(1) if count > 2 and () not in rests]
    return shared, [*itertools.chain(*usual)]


def _traits(hit: TestHit) -> Traits:
    """Each under the name of its filter."""
    negative = filter(None, (hit.negative.phase, hit.negative.type)) if hit.negative else ()
    listed = {"feature": hit.features, "flag": hit.flags, "negative": negative}
    return [(kind, value) for kind, values in listed.items() for value in values]


def _told(traits: Traits) -> str:
    groups = itertools.groupby(traits, lambda trait: trait[0])
    return "; ".join(" ".join((kind, *(value for _, value in group))) for kind, group in groups)


@tool("Search test262", text=hits_text, text_defaults={"limit": 10})
async def test262_search(call: Call, arguments: SearchTests) -> TestHits:
    """Find conformance tests. All that is given must hold."""
    return (await find_tests(call, arguments, arguments.limit))[1]


async def find_tests(call: Call, arguments: TestFilters, limit: int) -> tuple[Suite, TestHits]:
    negative = () if arguments.negative is None else (str(arguments.negative),)
    filters: dict[Kind, tuple[str, ...]] = {
        "feature": arguments.feature,
        "flag": arguments.flag,
        "negative": negative,
    }
    asked = queries.search_for(arguments.query, arguments.esid, arguments.path, filters)
    if unknown_url(arguments.esid):
        raise unknown_document(arguments.esid)
    suite = await Suite.open(library(call).locator)
    lookup = await _look_up(call, asked.esid_prefix)
    clause = lookup.clause
    by_id = queries.with_clause_ids(asked, (clause.id, *clause.oldids) if clause else ())

    def ask(index: Index) -> tuple[Search, Found, UnreadableTests | None, str | None]:
        search = queries.with_folders(index, by_id, lookup.built_in)
        found = index.search(search, call.page_number * limit, limit)
        why_none = None if found.total else queries.why_none(index, search, lookup.likely_ids)
        return search, found, queries.unreadable(index), why_none

    (search, found, unreadable, why_none), stamp = await suite.query(ask, call.progress)
    call.cite(stamp, found.state.generation)
    commit = found.state.commit
    return suite, TestHits(
        query=arguments.query,
        esid=arguments.esid,
        source="index",
        index_sha=commit,
        clause=clause,
        total=found.total,
        exact_total=found.exact,
        by_folder=bool(search.folders),
        hits=call.page(range(found.total), limit).holding(
            TestHit(*msgspec.structs.astuple(entry), url=suite.url_of(commit, entry.path))
            for entry in found.entries
        ),
        unreadable=unreadable,
        hint=" ".join(filter(None, (*lookup.unread, why_none))) or None,
    )


class _Lookup(msgspec.Struct):
    """What the specs make of an esid."""

    clause: TestedClause | None = None
    built_in: str = ""
    """The name under which its tests may be filed."""
    searched: list[Snapshot] = []
    """Those that have no such clause."""
    unread: list[str] = []
    """Why the others could not be asked."""

    def likely_ids(self, name: str) -> list[str]:
        namesakes = [clause.id for each in self.searched for clause in each.names.matches(name)]
        return namesakes or [near for each in self.searched for near in each.names.near(name)[:3]]


async def _look_up(call: Call, name: str) -> _Lookup:
    lookup = _Lookup(built_in=name.removeprefix("sec-"))
    # A production has tests of its own, which are not those of the clause that defines it.
    for spec in SPECS if name and not name.startswith("prod-") else ():
        try:
            snapshot = (await open_edition(call, spec, "latest")).snapshot
        except Refusal as refusal:
            lookup.unread.append(f"ECMA-{spec}'s old ids were not checked: {refusal}")
            continue
        if found := snapshot.find(name):
            clause = TestedClause(spec=spec, id=found.id, title=found.title, oldids=found.oldids)
            # The operation `Set` has nothing to do with the folder of that name.
            return _Lookup(clause, "" if found.aoid else name_in(found.title))
        lookup.searched.append(snapshot)
    return lookup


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


def file_text(answer: TestFile, _: GetTest) -> Lines:
    """The source has the front matter in it. Blank lines stay: a test may be about them."""
    yield from warnings([answer.problem and f"Its front matter does not parse: {answer.problem}"])
    yield line(place(answer.path))
    yield from block(_LICENCE.sub("", answer.source))


@tool("Read a test262 file", text=file_text)
async def test262_get(call: Call, arguments: GetTest) -> TestFile:
    """Read a test262 file."""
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


class SuiteSummary(Answer, frozen=True, kw_only=True):
    test262_sha: str | None = None
    generated_at: str
    test_count: int
    bytes_on_disk: int


async def about_index(call: Call) -> SuiteSummary | None:
    """For spec_about: the index as it was last built, if it was. It fetches and builds nothing."""
    suite = await Suite.at_hand(library(call).locator)
    if built := suite and await suite.built():
        state, size = built
        return SuiteSummary(
            test262_sha=state.commit,
            generated_at=state.as_of,
            test_count=state.count,
            bytes_on_disk=size,
        )
    return None
