"""Searching the index."""

from collections.abc import Iterable, Sequence

import msgspec

from ..base.refusal import Refusal
from ..vendor.index.database import OpenIndex, within
from ..vendor.index.layout import State
from . import terms
from .layout import entry_at
from .model import TESTS_FOLDER, Entry
from .terms import all_of, any_of, tag

MAX_TERMS = 40

_COUNTED_IN_PASSING = 1000
_EVERY_TEST = any_of([tag("negative", "true"), tag("negative", "false")])
_EVERY_ID = (0, 2**63 - 1)
_NO_ID = (1, 0)

Span = tuple[int, int]


class Search(msgspec.Struct, frozen=True, kw_only=True):
    """Everything that is given must hold."""

    text: str = ""
    esids: tuple[str, ...] = ()
    """The ids of one clause. A test matches by any of them, or by `esid_prefix`."""
    esid_prefix: str = ""
    folders: tuple[str, ...] = ()
    """Those of the clause's built-in. Their own tests match too, whatever their esid."""
    tags: tuple[tuple[terms.Kind, str], ...] = ()
    path: str = ""


class Found(msgspec.Struct, frozen=True):
    state: State
    entries: Sequence[Entry]
    total: int
    exact: int | None
    """How many have one of `esids`. They come first."""


class Index(OpenIndex):
    def search(self, search: Search, skip: int, limit: int) -> Found:
        match, exact, ranks = _plan(search)
        wanted = skip + limit
        with self.one_revision() as state:
            span = self._span(search.path)
            ordered: dict[int, None] = {}
            for rank in ranks:
                if len(ordered) < wanted:
                    ordered |= dict.fromkeys(self._ids(rank, span, wanted))
            # Prefixes make `match` the dear part, so it is evaluated once where once will do.
            most = 0 if len(ordered) >= wanted else wanted + _COUNTED_IN_PASSING
            rest = self._ids(match, span, most)
            total = len(rest) if len(rest) < most else self._count(match, span)
            ordered |= dict.fromkeys(rest)
            entries = [entry_at(self._sql, row) for row in list(ordered)[skip:wanted]]
            return Found(state, entries, total, self._count(exact, span) if exact else None)

    def count(self, esids: Iterable[str]) -> int:
        """How many tests name one of these ids exactly."""
        return self._count(any_of(tag("esid", esid) for esid in esids), _EVERY_ID)

    def values(self, kind: terms.Kind, prefix: str = "") -> list[str]:
        """Every feature, say, that some test has. They are in lower case."""
        query = "SELECT term FROM vocabulary WHERE term BETWEEN ? AND ?"
        rows = self._sql.execute(query, within(tag(kind, prefix)))
        return [terms.value_of(term) for (term,) in rows]

    def has(self, kind: terms.Kind, *values: str) -> bool:
        """Whether some test has one of these."""
        return bool(self._ids(any_of(tag(kind, value) for value in values), _EVERY_ID, 1))

    def unknown_words(self, text: str) -> list[str]:
        """The words of a query that no test has."""

        def is_known(word: str) -> bool:
            forms = (terms.phrases(word, prefixes=prefixes) for prefixes in (False, True))
            return any(self._ids(all_of(form), _EVERY_ID, 1) for form in forms)

        return [word for word in dict.fromkeys(text.split()) if not is_known(word)]

    def has_path(self, path: str) -> bool:
        first, last = self._span(path)
        return first <= last

    def _span(self, path: str) -> Span:
        """The ids of a folder's tests, else of the paths that start so. `test/` may be left off."""
        if not path:
            return _EVERY_ID
        if not path.isprintable():
            return _NO_ID
        end = "(SELECT id FROM files WHERE path BETWEEN ?1 AND ?2 ORDER BY path {} LIMIT 1)"
        query = f"SELECT {end.format('ASC')}, {end.format('DESC')}"
        whole = f"{TESTS_FOLDER}/{path}"
        for prefix in (f"{path}/", f"{whole}/", path, whole):
            first, last = self._sql.execute(query, within(prefix)).fetchone()
            if first is not None:
                return first, last
        return _NO_ID

    def _ids(self, expression: str, span: Span, most: int) -> list[int]:
        query = "SELECT rowid FROM terms(?) WHERE rowid BETWEEN ? AND ? ORDER BY rowid LIMIT ?"
        return [row for (row,) in self._sql.execute(query, (expression, *span, most))]

    def _count(self, expression: str, span: Span) -> int:
        query = "SELECT count(*) FROM terms(?) WHERE rowid BETWEEN ? AND ?"
        return self._sql.execute(query, (expression, *span)).fetchone()[0]


def _plan(search: Search) -> tuple[str, str | None, list[str]]:
    """What matches; what matches by an exact esid; and subsets of the matches, best first."""
    if (count := terms.word_count(search.text) + len(search.tags)) > MAX_TERMS:
        message = f"The search has {count:,} words and filters. The limit is {MAX_TERMS}."
        raise Refusal("argument_too_long", message)
    loose = terms.phrases(search.text, prefixes=True)
    filters = [tag(kind, value) for kind, value in search.tags]
    named = [tag("esid", esid) for esid in search.esids]
    begun = [tag("esid", search.esid_prefix) + "*"] if search.esid_prefix else []
    exact = [any_of(named)] if named else []
    filed = [tag("folder", folder) for folder in search.folders]
    inexact = [any_of(named + filed + begun)] if named or begun else []
    tiers = [exact] if exact else []
    tiers += [[any_of(filed)], inexact] if filed else [inexact]

    best_words: list[list[str]] = []
    if loose:
        text = search.text.strip()
        whole = all_of(terms.phrases(text, prefixes=False))
        best_words = [
            [any_of([tag("feature", text), tag("esid", text)]), whole],
            [f"path: {whole}"],
            [whole],
        ]
    match = all_of([*loose, *filters, *inexact] or [_EVERY_TEST])
    ranks = [
        all_of([*words, *filters, *esids])
        for esids in tiers
        for words in (*best_words, loose)
        if (words, esids) != (loose, inexact)
    ]
    return match, all_of([*loose, *filters, *exact]) if exact else None, ranks
