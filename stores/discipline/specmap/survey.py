"""The index that the tree gives now, beside the one that is committed."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

import anyio.to_thread
from msgspec.structs import replace

from ...base.refusal import Refusal
from ...typescript.facts import FileFacts
from ..extraction import Extractor, Survey, unparsed_in
from ..formats import from_json
from ..policy import SPECMAP_POLICY, SpecmapPolicy, folder_of
from ..reports import Unparsed, still_unparsed
from ..skipped import read_skipped
from ..sources import find_sources, no_sources
from ..tree import Tree
from .citations import DROPPED_EDGE_CODES, Citations, Orphan, citations_in
from .documents import UNPARSED_CODES, external_units, own_documents
from .drift import Drift, drift_between
from .index import build_index
from .model import INDEX, CitationEdge, CodeItem, IndexWarning, Specmap, Unit
from .units import SpecDocument

E = TypeVar("E", CodeItem, CitationEdge, IndexWarning)

_WITHOUT_POLICY = SpecmapPolicy("project")
_EMPTY = Specmap([], [], 0, [], [], [])


class SpecmapSurvey(Survey, frozen=True, kw_only=True):
    citations: dict[str, Citations]
    index: Specmap
    #: Whether there is a policy, without which nothing is an orphan.
    checks_orphans: bool
    #: A file that has edges in the committed index and still exists, where no source was found.
    overlooked: str | None
    external: list[Unit]
    #: Why the committed index cannot be compared, where it cannot.
    unusable: Refusal | None
    drift: list[Drift]
    orphans: list[Orphan]
    dispositioned: list[Orphan]
    #: The symbols and files that are `dispositioned`, and owe nothing now.
    paid: list[str]
    unparsed: list[Unparsed]


async def survey_specmap(
    tree: Tree, extractor: Extractor, previous: SpecmapSurvey | None
) -> SpecmapSurvey:
    compiler = await extractor.oracle.queries.version()
    policy = tree.specmap_policy()
    roots = (policy or _WITHOUT_POLICY).scan_roots
    folders = [folder_of(root) for root in roots]
    skipped = await read_skipped(tree, folders)
    sources = await anyio.to_thread.run_sync(find_sources, tree, roots, folders, skipped)
    facts = await extractor.of_files(tree, sources.files)
    survey = await anyio.to_thread.run_sync(_assemble, tree, policy, compiler, facts, previous)
    fault = no_sources(tree, sources.empty_roots, "scan_roots", SPECMAP_POLICY)
    if policy is None:
        fault = None  # No root was named, and the verdict says that orphans were not checked.
    elif not roots:
        fault = f"`scan_roots` in {SPECMAP_POLICY} is empty. Name the folders of the sources."
    return replace(survey, no_sources=fault, without_git=skipped.without_git)


def _assemble(
    tree: Tree,
    written: SpecmapPolicy | None,
    compiler: str,
    facts: dict[str, FileFacts],
    previous: SpecmapSurvey | None,
) -> SpecmapSurvey:
    policy = written or _WITHOUT_POLICY
    committed, unusable = _committed(tree)
    citations = {
        path: previous.citations[path]
        if previous and previous.facts.get(path) is each
        else citations_in(path, each)
        for path, each in facts.items()
    }
    unparsed = unparsed_in(facts)
    carried = {each.symbol for each in policy.dispositioned}
    for path, recorded in _recorded(committed, [each.file for each in unparsed]).items():
        # A half-typed file may only seem to have orphans. One accepted as it is has its own.
        orphans = citations_in(path, facts[path]).orphans if path in carried else []
        citations[path] = replace(recorded, orphans=orphans)
    documents = own_documents(tree, policy)
    unparsed += _keep_units(documents, committed)
    external = external_units(tree, policy)
    index = build_index(
        list(documents.values()),
        external,
        list(citations.values()),
        policy.max_connections_per_item,
    )

    uncited = [
        orphan
        for path, cited in citations.items()
        if cited.orphans and written and path.partition("/")[0] not in policy.exempt
        for orphan in cited.orphans
    ]
    if written is None:
        tree.notices.append(f"There is no {SPECMAP_POLICY}, so orphans are not checked.")
    elif facts and not index.code_items:
        tree.notices.append(f"No code under {', '.join(policy.scan_roots)} cites the spec.")
    tree.notices += (still_unparsed(each) for each in unparsed if each.file in carried)
    owing = {*(orphan.symbol for orphan in uncited), *(each.file for each in unparsed)}
    unknown = {each.file for each in unparsed} - carried
    paid = [each for each in sorted(carried - owing) if each.partition("::")[0] not in unknown]
    return SpecmapSurvey(
        compiler=compiler,
        facts=facts,
        notices=tuple(tree.notices),
        paid=paid if facts else [],
        citations=citations,
        index=index,
        checks_orphans=written is not None,
        overlooked=None if facts else next(filter(tree.exists, _by_file(committed.edges)), None),
        external=external,
        unusable=unusable,
        drift=[] if unusable else drift_between(committed, index),
        orphans=[orphan for orphan in uncited if orphan.symbol not in carried],
        dispositioned=[orphan for orphan in uncited if orphan.symbol in carried],
        unparsed=[each for each in unparsed if each.file in unknown],
    )


def _committed(tree: Tree) -> tuple[Specmap, Refusal | None]:
    try:
        index = tree.parsed(INDEX, _parse_index)
    except Refusal as refusal:
        cause = refusal.message.removesuffix(" Correct the file and try again.")
        return _EMPTY, Refusal("index_unreadable", cause)
    if index is None:
        return _EMPTY, Refusal("index_missing", f"There is no {INDEX}.")
    return index, None


def _parse_index(data: bytes) -> Specmap:
    return from_json(INDEX, data, Specmap)


def _recorded(committed: Specmap, paths: list[str]) -> dict[str, Citations]:
    """What the index says of files that cannot speak for themselves now."""
    if not paths:
        return {}
    # The other warnings about a file's code are derived again from its edges.
    dropped = (w for w in committed.warnings if w.code in DROPPED_EDGE_CODES)
    items, edges, warnings = (
        _by_file(committed.code_items),
        _by_file(committed.edges),
        _by_file(dropped),
    )
    return {path: Citations(items[path], edges[path], warnings[path], []) for path in paths}


def _by_file(entries: Iterable[E]) -> defaultdict[str, list[E]]:
    grouped: defaultdict[str, list[E]] = defaultdict(list)
    for entry in entries:
        grouped[entry.file].append(entry)
    return grouped


def _keep_units(documents: dict[str, SpecDocument], committed: Specmap) -> list[Unparsed]:
    """Give each broken document its recorded units. One that never had any is only a warning."""
    unparsed: list[Unparsed] = []
    for path, document in documents.items():
        fault = next((each for each in document.warnings if each.code in UNPARSED_CODES), None)
        if fault and (units := tuple(u for u in committed.spec_units if u.file == path)):
            documents[path] = SpecDocument(
                units, tuple(w for w in committed.warnings if w.file == path)
            )
            unparsed.append(Unparsed(path, fault.line, fault.message))
    return unparsed
