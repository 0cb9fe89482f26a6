"""Which of a source's problems an agent caused, and which of those it has been told of."""

import enum
from collections.abc import Callable, Hashable, Sequence

from ...stores.base.problems import Inspection, Problem, pair

# A problem is the same one on another line, in a file that was renamed, or in other words.
_LIKENESSES: tuple[Callable[[Problem], Hashable], ...] = (
    lambda it: (it.file, it.identity, it.source),
    lambda it: (it.file, it.identity),
    lambda it: (it.identity, it.source) if it.source else None,
    lambda it: (it.file, it.code, it.source) if it.source else None,
)
_MOST_MENDED = 10_000


class Cause(enum.Enum):
    AGENT = enum.auto()
    OTHER = enum.auto()
    UNKNOWN = enum.auto()


class Standing(enum.Enum):
    INHERITED = enum.auto()
    DOUBTFUL = enum.auto()
    """It is not known whose it is, and the agent has yet to hear that."""
    UNTOLD = enum.auto()
    TOLD = enum.auto()
    REMINDED = enum.auto()


CAUSED = (Standing.UNTOLD, Standing.TOLD, Standing.REMINDED)
_AT_FIRST = {
    Cause.AGENT: Standing.UNTOLD,
    Cause.OTHER: Standing.INHERITED,
    Cause.UNKNOWN: Standing.DOUBTFUL,
}


class Attribution:
    def __init__(self) -> None:
        self.inspection: Inspection | None = None
        self.inherited_masks = frozenset[str]()
        self.clock = ""
        """The feed's, when the agent last had caused nothing here."""
        self.has_told = False
        """Whether the agent is owed word when its problems have all gone."""
        self._problems: Sequence[Problem] = ()
        self._standings: list[Standing] = []
        self._mended: list[Problem] = []
        """Inherited problems that have gone. If `git stash` brings them back, they are old."""

    def would_grow(self, inspection: Inspection) -> bool:
        problems = inspection.problems
        return len(pair(self._problems, problems, _LIKENESSES)) < len(problems)

    def take(self, inspection: Inspection, cause: Cause, clock: str) -> None:
        """Take in a later inspection. What is new in it has this cause."""
        # What an inherited syntax error hid may be of any age.
        if cause is Cause.AGENT and (
            not self.inspection or self.inherited_masks - inspection.masks
        ):
            cause = Cause.UNKNOWN
        if cause is Cause.AGENT or self.those(*CAUSED):
            self.inherited_masks &= inspection.masks
        else:
            self.inherited_masks = inspection.masks
        if inspection.problems != self._problems:
            self._carry_over(inspection.problems, _AT_FIRST[cause])
        self.inspection = inspection
        if not self.those(*CAUSED):
            self.clock = clock

    def those(self, *standings: Standing) -> list[Problem]:
        both = zip(self._problems, self._standings, strict=True)
        return [problem for problem, standing in both if standing in standings]

    def advance(self, *standings: Standing, to: Standing) -> list[Problem]:
        """Give the problems that stand so, which from now on stand otherwise."""
        problems = self.those(*standings)
        self._standings = [to if each in standings else each for each in self._standings]
        return problems

    def _carry_over(self, problems: Sequence[Problem], at_first: Standing) -> None:
        partners = pair(self._problems, problems, _LIKENESSES)
        standings = {at: self._standings[earlier] for at, earlier in partners.items()}
        fresh = [at for at in range(len(problems)) if at not in partners]
        returned = pair(self._mended, [problems[at] for at in fresh], _LIKENESSES[:1])
        standings |= {fresh[at]: Standing.INHERITED for at in returned}

        back, kept = set(returned.values()), set(partners.values())
        mended = [problem for at, problem in enumerate(self._mended) if at not in back]
        mended += (
            problem
            for at, problem in enumerate(self._problems)
            if at not in kept and self._standings[at] not in CAUSED
        )
        self._mended = mended[-_MOST_MENDED:]
        self._problems = problems
        self._standings = [standings.get(at, at_first) for at in range(len(problems))]
