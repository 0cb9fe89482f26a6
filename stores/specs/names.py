"""Finding a clause by whatever a person calls it."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from urllib.parse import unquote

from .ecmarkup.header import name_in
from .model import Clause
from .targets import Targets

_NUMBER = re.compile(r"(?:§|section|clause|annex)?\s*((?:\d+|[a-z])(?:\.\d+)*)\.?", re.IGNORECASE)
_SYMBOL = re.compile(r"\.?\[?(?:@@|%?Symbol\.)(\w+)%?\]?$")


def spelling(name: str) -> str:
    """One spelling for `X [ @@iterator ]`, `X[Symbol.iterator]` and `X[%Symbol.iterator%]()`."""
    name = "".join(name_in(name).split()).strip("`")
    if "@@" in name or "Symbol." in name[2:]:
        name = _SYMBOL.sub(r"[@@\1]", name)
    return name.replace("#", ".prototype.")


class Names:
    def __init__(self, clauses: Sequence[Clause], targets: Targets) -> None:
        self._clauses = clauses
        self._targets = targets

    @cached_property
    def _by_number(self) -> dict[str, Clause]:
        return {clause.number: clause for clause in reversed(self._clauses)}

    @cached_property
    def operations(self) -> dict[str, Clause]:
        """By aoid: those that are clauses, and those defined in an equation."""
        operations = reversed(list(self._targets.of_kind("operation")))
        return {anchor.names[0]: clause for clause, anchor in operations} | {
            clause.aoid: clause for clause in reversed(self._clauses) if clause.aoid
        }

    @cached_property
    def terms(self) -> dict[str, Clause]:
        """The clause that has the first `<dfn>` of each term and variant."""
        terms = reversed(list(self._targets.of_kind("term")))
        return {name: clause for clause, anchor in terms for name in anchor.names}

    def _ranked_names(self) -> Iterator[tuple[int, str, Clause]]:
        """Every other name. Of clauses that share one, those of the lowest rank have it."""
        for clause in self._clauses:
            name = name_in(clause.title)
            yield 0, name, clause
            if name.startswith(("get ", "set ")):
                yield (1 if name.startswith("get ") else 2), name[4:], clause
            if name.startswith("%"):
                yield 3, name.replace("%", "", 2), clause
        yield from ((4, name, clause) for name, clause in self.terms.items())
        for clause, anchor in self._targets.of_kind("production"):
            yield (6 if clause.namespace else 5), anchor.names[0], clause

    @cached_property
    def _by_name(self) -> tuple[dict[str, list[Clause]], dict[str, list[Clause]]]:
        """Clauses by name as spelt, and by name in lower case."""
        exact: dict[str, list[Clause]] = {}
        folded: dict[str, list[Clause]] = {}
        ranks: dict[tuple[bool, str], int] = {}
        named = [(-1, aoid, clause) for aoid, clause in self.operations.items()]
        named += ((-1, clause.id, clause) for clause in self._clauses)
        for rank, name, clause in sorted([*named, *self._ranked_names()], key=lambda row: row[0]):
            name = spelling(name)
            for table, key in ((exact, name), (folded, name.lower())):
                if ranks.setdefault((table is exact, key), rank) == rank:
                    bearers = table.setdefault(key, [])
                    if not bearers or bearers[-1] is not clause:
                        bearers.append(clause)
        return exact, folded

    def matches(self, name: str) -> Sequence[Clause]:
        """The clauses that bear a name. Only a title, such as `Evaluation`, has several."""
        name = name.strip()
        is_link = name.startswith(("#", "http://", "https://", "tc39.es/"))
        fragment = name.partition("#")[2] if is_link else name
        for target_id in (fragment, unquote(fragment)):
            if target := self._targets.get(target_id):
                return (target.clause,)
        if is_link or not name:
            return ()
        if clause := self.operations.get(name):
            return (clause,)
        number = _NUMBER.fullmatch(name)
        if number and (clause := self._by_number.get(number[1].upper())):
            return (clause,)
        exact, folded = self._by_name
        key = spelling(name)
        bearers = exact.get(key) or folded.get(key.lower()) or folded.get(f"sec-{key.lower()}", ())
        if len(bearers) > 1:
            # `Array ( ...values )` is what `Array` names, and `X ( a )` only the whole title.
            titled = [clause for clause in bearers if clause.title == name]
            return titled if len(titled) == 1 and name.endswith(")") else bearers
        return bearers

    @cached_property
    def _candidates(self) -> dict[str, str]:
        return {key: bearers[0].id for key, bearers in self._by_name[1].items()}

    def near(self, name: str, limit: int = 5) -> list[str]:
        """The ids of the clauses whose names are most like this one."""
        # Imported here because a daemon's first answer should not wait for it.
        from rapidfuzz import fuzz, process

        key = spelling(name.rpartition("#")[2] if "/" in name else name.lstrip("#")).lower()[:200]
        candidates = self._candidates
        alike = process.extract(
            key, candidates.keys(), scorer=fuzz.ratio, limit=limit * 3, score_cutoff=60
        )
        close = [found for found, score, _ in alike if score >= 80]
        containing = sorted(
            (other for other in candidates if len(key) > 3 and key in other), key=len
        )
        ordered = (*close, *containing, *(found for found, _, _ in alike))
        return list(dict.fromkeys(candidates[found] for found in ordered))[:limit]
