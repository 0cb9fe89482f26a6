"""Finding agenda items: by a question, by the proposal that they are about, or by id."""

import math
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import takewhile

import msgspec

from ..base.refusal import Refusal
from ..base.text import nearest, quoted
from ..vendor.index.database import OpenIndex
from .layout import decode_item, repository_term
from .model import Item, Minute, place_of
from .question import Term, best_passage, every_word

# An item matches if it has this share of the weight of the terms that the fullest match has.
_LEAST_SHARE = 0.7
# What a term counts for in a title, in an outcome, and beside the others in one passage. BM25 gives
# a term at most 2.2 times its weight.
_IN_TITLE, _IN_OUTCOME, _IN_PASSAGE = 1.2, 0.4, 1.5
_READ_FOR_RANKING = 12
_AMONG = "IN (SELECT value FROM json_each(?))"


class Topic(msgspec.Struct, frozen=True, kw_only=True):
    """How the items on one proposal are known."""

    names: Sequence[str]
    repositories: Sequence[str] = ()
    links: Sequence[str] = ()
    """The URLs of minutes that the list of proposals gives for it."""
    others: Collection[str] = ()
    """The repositories of all proposals. An item that links only to another is not about this."""


class Hit(msgspec.Struct, frozen=True):
    item: Item
    passage: str | None = None
    lacks: tuple[str, ...] = ()
    """The words of the question that it does not have."""
    by_title_only: bool = False
    """Whether it may be about something else that has the proposal's name."""


class Found(msgspec.Struct, frozen=True):
    hits: Sequence[Hit]
    total: int
    unknown: tuple[str, ...] = ()
    """The words that no item in question has."""


class Index(OpenIndex):
    def search(
        self, terms: Sequence[Term], topic: Topic | None, skip: int = 0, limit: int = sys.maxsize
    ) -> Found:
        """Best first, or without terms newest first."""
        scope, doubtful = self._about(topic) if topic else (None, set[int]())
        if not terms:
            rows = self._newest_first(scope or ())
            shown = rows[skip : skip + limit]
            return Found(
                [Hit(self._item(r), by_title_only=r in doubtful) for r in shown], len(rows)
            )
        having = {term: self._matching("terms", term.expression) for term in terms}
        (count,) = self._sql.execute("SELECT count(*) FROM items").fetchone()
        weights = {t: math.log(1 + count / len(rows)) for t, rows in having.items() if rows}
        if scope is not None:
            having = {term: rows & scope for term, rows in having.items()}
        scores = self._scores(having, weights)
        ranked = sorted(self._newest_first(scores), key=lambda row: -scores[row])
        leaders = ranked[:_READ_FOR_RANKING] if limit else []
        passages = {row: best_passage(self._text(row), weights) for row in leaders}
        for row, passage in passages.items():
            scores[row] += _IN_PASSAGE * passage.weight if passage else 0
        ranked[: len(leaders)] = sorted(leaders, key=lambda row: -scores[row])
        unknown = tuple(term.typed for term in terms if not having[term])
        hits: list[Hit] = []
        for row in ranked[skip : skip + limit]:
            passage = passages.get(row) or best_passage(self._text(row), weights)
            lacks = tuple(t.typed for t, rows in having.items() if rows and row not in rows)
            hits.append(Hit(self._item(row), passage and passage.text, lacks, row in doubtful))
        return Found(hits, len(ranked), unknown)

    def read(self, name: str) -> Minute | list[Item]:
        """An item by its id or URL. For a day, its items."""
        day, anchor = place_of(name) or ("", "")
        items = self._of_day(day)
        if items and not anchor:
            return list(items.values())
        for row, item in items.items():
            if anchor in item.anchors:
                return Minute(item, self._text(row))
        if items:
            known = [item.id for item in items.values()]
            likely = [f"{day}#{each}" for each in nearest(anchor, (k.split("#")[1] for k in known))]
        else:
            days = self._sql.execute("SELECT DISTINCT day FROM items")
            likely = nearest(day or name, (each for (each,) in days))
        message = f"The notes have no item {quoted(name)}. Try a suggestion, or find it by `query`."
        raise Refusal("no_such_item", message, suggestions=likely)

    def unreadable(self) -> list[tuple[str, str]]:
        """The files that could not be read, each with the cause."""
        query = "SELECT path, problem FROM days WHERE problem NOT NULL ORDER BY path"
        return self._sql.execute(query).fetchall()

    def last_date(self) -> str | None:
        query = """SELECT max(position) FROM items
                   WHERE day >= (SELECT substr(max(day), 1, 7) FROM items WHERE day < 'A')"""
        (position,) = self._sql.execute(query).fetchone()
        return position and position.partition(" ")[0]

    def _scores(
        self, having: Mapping[Term, set[int]], weights: Mapping[Term, float]
    ) -> dict[int, float]:
        shares: dict[int, float] = defaultdict(float)
        for term, weight in weights.items():
            for row in having[term]:
                shares[row] += weight
        if not shares:
            return {}
        least = _LEAST_SHARE * max(shares.values())
        rows = [row for row, share in shares.items() if share >= least]
        query = f"SELECT rowid, -bm25(terms) FROM terms(?) WHERE +rowid {_AMONG}"
        expression = " OR ".join(term.expression for term in weights)
        scores: dict[int, float] = dict(self._sql.execute(query, (expression, str(rows))))
        for column, boost in (("title", _IN_TITLE), ("outcome", _IN_OUTCOME)):
            for term, weight in weights.items():
                for row in scores.keys() & self._matching("heads", f"{column}: {term.expression}"):
                    scores[row] += boost * weight
        return scores

    def _about(self, topic: Topic) -> tuple[set[int], set[int]]:
        """Items that link to the proposal, that it links to, or whose titles name it.

        Then those of them that have only the title, and came before any that has a link.
        """
        own = " OR ".join(map(repository_term, topic.repositories))
        linked = self._matching("heads", own) if own else set[int]()
        for day, anchor in filter(None, map(place_of, topic.links)):
            linked.update(row for row, item in self._of_day(day).items() if anchor in item.anchors)
        names = " OR ".join(filter(None, map(every_word, topic.names)))
        titled = self._matching("heads", f"title: ({names})") if names else set[int]()
        rows = linked | {
            row
            for row in titled - linked
            if not any(name in topic.others for name in self._item(row).repositories)
        }
        oldest_first = reversed(self._newest_first(rows))
        return rows, set(takewhile(lambda row: row not in linked, oldest_first))

    def _matching(self, table: str, expression: str) -> set[int]:
        query = f"SELECT json_group_array(rowid) FROM {table}(?)"
        (rows,) = self._sql.execute(query, (expression,)).fetchone()
        return msgspec.json.decode(rows, type=set[int])

    def _newest_first(self, rows: Iterable[int]) -> list[int]:
        query = f"SELECT id FROM items WHERE id {_AMONG} ORDER BY position DESC"
        return [row for (row,) in self._sql.execute(query, (str(list(rows)),))]

    def _of_day(self, day: str) -> dict[int, Item]:
        rows = self._sql.execute("SELECT id, item FROM items WHERE day = ? ORDER BY id", (day,))
        return {row: decode_item(item) for row, item in rows}

    def _item(self, row: int) -> Item:
        query = "SELECT item FROM items WHERE id = ?"
        return decode_item(self._sql.execute(query, (row,)).fetchone()[0])

    def _text(self, row: int) -> str:
        return self._sql.execute("SELECT text FROM texts WHERE id = ?", (row,)).fetchone()[0]
