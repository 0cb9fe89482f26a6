"""Finding proposals by the names that people use for them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from ..base.refusal import Refusal
from ..base.text import nearest, quoted
from .additions import Additions, furthest
from .model import Proposal, Stage, repository_of

STAGES: dict[str, tuple[Stage, ...]] = {
    "0": ("0",),
    "1": ("1",),
    "2": ("2",),
    "2.7": ("2.7",),
    "3": ("3",),
    "4": ("finished",),
    "finished": ("finished",),
    "active": ("1", "2", "2.7", "3"),
    "inactive": ("inactive",),
}

_FILLERS = frozenset(["a", "and", "for", "in", "of", "proposal", "the"])
_MOST_SUGGESTIONS = 8


def fold(text: str) -> str:
    """Case, accents and backticks aside."""
    letters = unicodedata.normalize("NFKD", text.replace("`", "")).casefold()
    return " ".join("".join(c for c in letters if not unicodedata.combining(c)).split())


def _bare(text: str) -> str:
    """Punctuation aside as well, so that "Array.fromAsync" is "array-from-async"."""
    return re.sub(r"[\W_]+", "", fold(text).removeprefix("proposal-").removesuffix(" proposal"))


def _names(proposal: Proposal) -> tuple[str, ...]:
    return (proposal.name, *(part.text for part in proposal.parts))


def _every_name(proposal: Proposal) -> tuple[str, ...]:
    flags = [proposal.test262_flag] if proposal.test262_flag else []
    return (proposal.slug, *_names(proposal), *proposal.repositories, *flags)


# What a name is compared with, and how. The first rule that finds any proposal decides.
_RULES: tuple[tuple[Callable[[Proposal], Iterable[str]], Callable[[str], str]], ...] = (
    (lambda proposal: [proposal.slug], str),
    (_names, fold),
    (lambda proposal: proposal.repositories, fold),
    (_every_name, _bare),
)


def stages_named(stage: str) -> tuple[Stage, ...]:
    name = fold(stage).removeprefix("stage").strip(" -").removesuffix(".0")
    if name not in STAGES:
        message = f"`stage` cannot be {quoted(stage)}. Choose from: {', '.join(STAGES)}."
        raise Refusal("invalid_argument", message, suggestions=nearest(name, STAGES) or [*STAGES])
    return STAGES[name]


class Catalog:
    """Every proposal, in the order of the repository's pages."""

    def __init__(self, proposals: Sequence[Proposal]) -> None:
        self.proposals = proposals

    def select(
        self, *, spec: str | None, stages: Sequence[Stage] | None, champion: str, contains: str
    ) -> list[Proposal]:
        champion, contains = fold(champion), fold(contains)
        return [
            proposal
            for proposal, champions, names in self._folded
            if spec in (None, proposal.spec)
            and (stages is None or proposal.stage in stages)
            and champion in champions
            and contains in names
        ]

    def named(self, name: str) -> list[Proposal]:
        """Those that bear the name as their own, or their repository's."""
        rules = zip(_RULES, self._tables, strict=True)
        return next(filter(None, (table.get(key(name)) for (_, key), table in rules)), None) or []

    def find(self, name: str) -> Proposal:
        """By a name of its own, or by the API or syntax that it adds."""
        wanted = repository_of(name.strip()) or name.strip()
        found = self.named(wanted) or self._by_what_it_adds(wanted)
        if found and len(found) == 1:
            return found[0]
        if found:
            rows = "; ".join(f"{p.slug} ({p.name}, stage {p.stage})" for p in found)
            message = f"{quoted(name)} names several proposals: {rows}. Ask again by slug."
            raise Refusal("ambiguous_proposal", message, suggestions=[p.slug for p in found])
        raise Refusal(
            "no_such_proposal",
            f"No proposal is named {quoted(name)}. Try a suggestion, or proposal_list.",
            suggestions=self.suggestions(wanted),
        )

    @cached_property
    def additions(self) -> Additions:
        return Additions(self.proposals)

    def _by_what_it_adds(self, name: str) -> list[Proposal]:
        """Where a name was proposed more than once, the proposal that got furthest."""
        return furthest(self.additions.adding(name) or self.additions.adding_member(name))

    def suggestions(self, wanted: str) -> list[str]:
        """Names that have every word of `wanted`, then names that are spelled much like it."""
        words = set(re.findall(r"[^\W_]+", fold(wanted))) - _FILLERS
        stems = [word.removesuffix("s") for word in words]
        holding = [
            p.name for p, _, names in self._folded if stems and all(s in names for s in stems)
        ]
        near = nearest(wanted.removeprefix("proposal-"), (p.name for p in self.proposals))
        return list(dict.fromkeys([*sorted(holding, key=len), *near]))[:_MOST_SUGGESTIONS]

    @cached_property
    def repositories(self) -> frozenset[str]:
        """Those of every proposal, in lower case."""
        return frozenset(name.lower() for p in self.proposals for name in p.repositories)

    @cached_property
    def _folded(self) -> list[tuple[Proposal, str, str]]:
        return [
            (p, "\n".join(map(fold, p.champions)), "\n".join(map(fold, _every_name(p))))
            for p in self.proposals
        ]

    @cached_property
    def _tables(self) -> list[dict[str, list[Proposal]]]:
        tables: list[dict[str, list[Proposal]]] = [{} for _ in _RULES]
        for proposal in self.proposals:
            for (names, key), table in zip(_RULES, tables, strict=True):
                for name in set(map(key, names(proposal))) - {""}:
                    table.setdefault(name, []).append(proposal)
        return tables
