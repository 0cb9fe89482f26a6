"""Finding a clause by whatever a person calls it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from urllib.parse import unquote

from .ecmarkup.header import spelling
from .model import Clause
from .syntax_names import syntax_id
from .targets import Targets

_NUMBER = re.compile(r"(?:§|section|clause|annex)?\s*((?:\d+|[a-z])(?:\.\d+)*)\.?", re.IGNORECASE)
_NUMBERED_TITLE = re.compile(r"§?((?:\d+|[A-Z])(?:\.\d+)*)\.? +(\S.*)")
_LINK = re.compile(
    r"#|https?://|tc39\.es/|[^#\s]*(?:/|\.html|\.emu|ecma-?[24]\d\d)#", re.IGNORECASE
)
_LABEL = re.compile(r"(?:table|figure) \d+", re.IGNORECASE)
_CONSTRUCTION = re.compile(r"new +([\w%.]+) *(?:\(.*\))?")
#: How a title speaks of a piece of syntax or of an object: `The typeof Operator`.
_TITLE_ENDINGS = ("operator", "statement", "keyword", "declaration", "object")


def _variants(key: str) -> list[str]:
    """`Map.prototype.size` also names its getter, and `TypedArray.from` `%TypedArray%.from`."""
    head, dot, rest = key.partition(".")
    names = (key, f"%{head}%{dot}{rest}") if head.isalpha() else (key,)
    accessors = ("", "get", "set") if dot or "[" in key else ("",)
    return [accessor + name for name in names for accessor in accessors]


def _first(bearers: Mapping[str, Sequence[Clause]], key: str) -> Sequence[Clause]:
    return next((bearers[variant] for variant in _variants(key) if variant in bearers), ())


def _folded_keys(key: str) -> list[str]:
    """What a spelling in lower case may be filed under in `Names._folded`, likeliest first."""
    return [*_variants(key), f"sec-{key}", *(f"the{key}{ending}" for ending in _TITLE_ENDINGS)]


def directory_keys(name: str) -> list[str]:
    """What a name may be listed under in `Names.directory`, likeliest first."""
    name = name.strip()
    if _LINK.match(name):
        return [unquote(name.partition("#")[2]).lower()]
    if construction := _CONSTRUCTION.fullmatch(name):
        name = construction[1]
    keys = [name.lower(), *_folded_keys(spelling(name.strip("|")).lower()), syntax_id(name)]
    return [key for key in keys if key]


def _titled(bearers: Sequence[Clause], name: str) -> list[Clause]:
    """Those whose whole title this is, parameters and all."""
    whole = name.replace(" ", "")
    return [c for c in bearers if whole.endswith(")") and c.title.replace(" ", "") == whole]


def _meant(bearers: Sequence[Clause], name: str) -> Sequence[Clause]:
    """Overloads are told apart by their whole titles. `Array ( . . . )` only points at `Array`."""
    real = [clause for clause in bearers if not clause.title.replace(" ", "").endswith("(...)")]
    heads_the_rest = real and real[-1].index < real[0].end
    return _titled(bearers, name) or (real[:1] if heads_the_rest else real) or bearers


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

    @cached_property
    def _by_title(self) -> dict[str, list[Clause]]:
        titled: dict[str, list[Clause]] = {}
        for clause in self._clauses:
            titled.setdefault(clause.name, []).append(clause)
        return titled

    @cached_property
    def _folded(self) -> dict[str, Sequence[Clause]]:
        """Every name in lower case. Where two then fall together, the later source has it."""
        productions = reversed(list(self._targets.of_kind("production")))
        folded: dict[str, Sequence[Clause]] = {
            anchor.names[0].lower(): (clause,) for clause, anchor in productions
        }
        folded |= {name.replace(" ", "").lower(): (home,) for name, home in self.terms.items()}
        folded |= {name.lower(): bearers for name, bearers in self._by_title.items()}
        folded |= {name.lower(): (clause,) for name, clause in self.operations.items()}
        return folded | {clause.id.lower(): (clause,) for clause in self._clauses}

    def directory(self) -> Iterator[tuple[str, str]]:
        """Every name and old id in lower case, with the id of its clause."""
        for key, bearers in self._folded.items():
            yield key, _meant(bearers, key)[0].id
        yield from ((old.lower(), clause.id) for clause in self._clauses for old in clause.oldids)

    def matches(self, name: str) -> Sequence[Clause]:
        """The clauses that bear a name. Only a title, such as `Evaluation`, has several."""
        name = name.strip()
        is_link = _LINK.match(name)
        fragment = name.partition("#")[2] if is_link else name
        for target_id in (fragment, unquote(fragment)):
            if target := self._targets.get(target_id):
                # `constructor` is the id of a term in one clause, and the title of another.
                rivals = () if is_link or target.anchor is None else self._by_title.get(name, ())
                return tuple(dict.fromkeys((*rivals, target.clause)))
        if is_link or not name:
            return ()
        return self._as_cited(name) or self._named(name) or self._as_written(name)

    def _as_written(self, name: str) -> Sequence[Clause]:
        """As a program has it: `typeof`, `??=`, `new Map()`."""
        if construction := _CONSTRUCTION.fullmatch(name):
            # `Set` is also an operation.
            bearers = [c for c in _first(self._by_title, construction[1]) if not c.aoid]
            return _meant(bearers, construction[1])
        home = self._targets.get(syntax_id(name) or "")
        return (home.clause,) if home else ()

    def _as_cited(self, name: str) -> Sequence[Clause]:
        """As the text itself writes it: `? ToNumber(x)`, `7.1.4 ToNumber`, `Table 5`, `@@match`."""
        if name.startswith(("? ", "! ")):
            return self._named(name[2:].strip())
        if name.startswith("@@"):
            return self._named(f"%Symbol.{name[2:]}%") or self._named(f"Symbol.{name[2:]}")
        if heading := _NUMBERED_TITLE.fullmatch(name):
            clause = self._by_number.get(heading[1])
            is_so = clause and clause.name.lower() == spelling(heading[2]).lower()
            return (clause,) if clause and is_so else ()
        holder = self._targets.holder_of_label(name.title()) if _LABEL.fullmatch(name) else None
        return (holder,) if holder else ()

    def _named(self, name: str) -> Sequence[Clause]:
        if clause := self.operations.get(name):
            return (clause,)
        number = _NUMBER.fullmatch(name)
        if number and (clause := self._by_number.get(number[1].upper())):
            return (clause,)
        key = spelling(name)
        if clause := self.operations.get(key):
            # `Set ( [ iterable ] )` is the constructor, though `Set` is an operation.
            return _titled(self._by_title.get(key, ()), name) or (clause,)
        if bearers := _first(self._by_title, key):
            return _meant(bearers, name)
        if clause := self.terms.get(name):
            return (clause,)
        if target := self._targets.get(f"prod-{name.strip('|')}"):
            return (target.clause,)
        key = key.lower()
        return _meant(next(filter(None, map(self._folded.get, _folded_keys(key))), ()), name)

    def has_near_miss(self, name: str) -> bool:
        """Whether the name is likely a slip for one that is here."""
        from rapidfuzz import fuzz, process

        key = spelling(name).lower()[:200]
        return bool(
            process.extractOne(key, self._folded.keys(), scorer=fuzz.ratio, score_cutoff=92)
        )

    def near(self, name: str, limit: int = 5) -> list[str]:
        """The ids of the clauses whose names are most like this one."""
        # Imported here because a daemon's first answer should not wait for it.
        from rapidfuzz import fuzz, process

        key = spelling(name.rpartition("#")[2] if "/" in name else name.lstrip("#")).lower()[:200]
        candidates = self._folded
        alike = process.extract(
            key, candidates.keys(), scorer=fuzz.ratio, limit=limit * 3, score_cutoff=60
        )
        close = [found for found, score, _ in alike if score >= 80]
        containing = sorted(
            (other for other in candidates if len(key) > 3 and key in other), key=len
        )
        ordered = (*close, *containing, *(found for found, _, _ in alike))
        return list(dict.fromkeys(candidates[found][0].id for found in ordered))[:limit]
