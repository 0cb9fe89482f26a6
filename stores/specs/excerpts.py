"""Part of a clause: what it says of one production, or some of its steps."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from ..base.refusal import Refusal
from ..base.text import nearest, quoted
from . import model
from .ecmarkup.grammar import without_edits
from .ecmarkup.steps import every_step
from .model import Algorithm, AlgorithmRef, Block, Clause, Content, EarlyErrors, Note, NoteRef, Step
from .snapshot import Snapshot

_MOST_SUGGESTED = 8
_LABEL = r"\d{1,6}(?:\.[a-z0-9]+)*"
_RANGE = re.compile(rf"({_LABEL})\.?(?:(-)([a-z0-9]+(?:\.[a-z0-9]+)*)?\.?)?")
_NOISE = re.compile(r"steps?|\s+")
_PARAMETERS = re.compile(r"(?<=\w)\[[^][]*\]")

#: From the strictest way for a production's symbols to match those asked for, to the loosest.
_MATCHES: tuple[Callable[[str, str], bool], ...] = (
    lambda wanted, symbols: wanted in (symbols, symbols.partition(" : ")[2]),
    lambda wanted, symbols: f" {wanted} " in f" {symbols} ",
    lambda wanted, symbols: _squeezed(wanted) in _squeezed(symbols),
)


def productions_within(snapshot: Snapshot, top: Clause) -> Iterator[tuple[Clause, list[str]]]:
    """For a clause and each one in it, the alternatives of its algorithms and early errors."""
    for clause in (top, *snapshot.descendants(top)):
        content = snapshot.content(clause)
        overs = (_over(content, block) for block in content.body)
        yield clause, [line for over in overs if over for line in over.split("\n")]


def pick_productions(
    top: Clause, candidates: Sequence[tuple[Clause, list[str]]], wanted: str
) -> tuple[list[Clause], set[str]]:
    """The alternatives that match, and the clauses that have any.

    `>` picks the alternative with that terminal, and not the one with `>=` as well.
    """
    symbols = {line: _symbols(line) for _, lines in candidates for line in lines}
    asked = _symbols(wanted)
    for matches in _MATCHES:
        if found := {line for line, own in symbols.items() if matches(asked, own)}:
            return [clause for clause, lines in candidates if not found.isdisjoint(lines)], found
    if not symbols:
        message = f"{_called(top)} is not defined over productions: omit `production`."
        raise Refusal("no_such_production", message)
    known = list(dict.fromkeys(symbols.values()))
    raise Refusal(
        "no_such_production",
        f"{_called(top)} has no production with {quoted(wanted)}. Give some symbols of one.",
        suggestions=nearest(asked, known) or known[:_MOST_SUGGESTED],
    )


def over_productions(content: Content, productions: set[str]) -> Content:
    """The algorithms and early errors over any of these, each with the notes that follow it."""
    kept: list[Block] = []
    is_kept = False
    for block in content.body:
        if not isinstance(block, NoteRef):
            is_kept = not productions.isdisjoint((_over(content, block) or "").split("\n"))
        if is_kept:
            kept.append(block)
    return _Excerpt(content).of(kept)


def steps_of_each(contents: Mapping[Clause, Content], wanted: str) -> dict[Clause, Content]:
    """The steps `4`, `2-3`, `6.e` or `1,7-`, with their substeps and the steps that hold them.

    They come from each clause that has them, and some clause must.
    """
    ranges = [_RANGE.fullmatch(each) for each in _plain_ranges(wanted)]
    if not all(ranges):
        message = f'`steps` cannot be {quoted(wanted)}. It takes "4", "2-3", "6.e" or "1,7-".'
        raise Refusal("invalid_argument", message)
    algorithms = [each for content in contents.values() for each in content.algorithms]
    for found in filter(None, ranges):
        if not any(_labels(algorithm, found) for algorithm in algorithms):
            there = _steps_there_are(algorithms, found[1])
            message = f"{_called(next(iter(contents)))} has no step {found[0]}. {there}"
            raise Refusal("no_such_step", message)
    cut = {clause: _only(it, list(filter(None, ranges))) for clause, it in contents.items()}
    return {clause: content for clause, content in cut.items() if content.algorithms}


def last_step(content: Content) -> str | None:
    """The label of the last outer step, where the clause has one algorithm."""
    steps = content.algorithms[0].steps if len(content.algorithms) == 1 else ()
    return steps[-1].label if steps else None


def _only(content: Content, ranges: Sequence[re.Match[str]]) -> Content:
    chosen = [
        {label for found in ranges for label in _labels(algorithm, found)}
        for algorithm in content.algorithms
    ]
    algorithms = tuple(
        replace(algorithm, steps=_pruned(algorithm.steps, labels))
        for algorithm, labels in zip(content.algorithms, chosen, strict=True)
    )
    placed = {block.index: block for block in content.body if isinstance(block, AlgorithmRef)}
    kept = [placed.get(at, AlgorithmRef(at)) for at, labels in enumerate(chosen) if labels]
    return _Excerpt(replace(content, algorithms=algorithms)).of(kept)


def _called(clause: Clause) -> str:
    return quoted(f"{clause.number} {clause.title}".strip())


def _over(content: Content, block: Block) -> str | None:
    if isinstance(block, AlgorithmRef):
        return content.algorithms[block.index].production
    return block.production if isinstance(block, EarlyErrors) else None


def _symbols(production: str) -> str:
    words = _PARAMETERS.sub("", without_edits(production)).split()
    return " ".join(word.strip("`") or word for word in words)


def _squeezed(symbols: str) -> str:
    return symbols.replace(" ", "").casefold()


def _plain_ranges(wanted: str) -> list[str]:
    dashed = wanted.lower().replace("\N{EN DASH}", "-").replace("..", "-")
    return _NOISE.sub("", dashed).split(",")


def _labels(algorithm: Algorithm, wanted: re.Match[str]) -> set[str]:
    labels = [step.label for step in every_step(algorithm.steps)]
    first, is_range, last = wanted.groups()
    if first not in labels:
        return set()
    if not is_range:
        return {first}
    rest = labels[labels.index(first) :]
    outer = first.rpartition(".")[0]
    # `6.a-c` ends at 6.c, and `10-99` at the last step.
    for end in (last, f"{outer}.{last}"):
        if end in rest:
            within = rest[: rest.index(end) + 1]
            return {label for label in within if not end.startswith(f"{label}.")}
    runs_past_the_end = last is None or (last.isdecimal() and last not in labels)
    return set(rest) if runs_past_the_end else set()


def _pruned(steps: Sequence[Step], labels: set[str]) -> tuple[Step, ...]:
    kept: list[Step] = []
    for step in steps:
        if step.label in labels:
            kept.append(step)
        elif substeps := _pruned(step.substeps, labels):
            kept.append(replace(step, substeps=substeps))
    return tuple(kept)


def _steps_there_are(algorithms: Sequence[Algorithm], missing: str) -> str:
    """Tell of the steps nearest to a label that is not there."""
    steps = max((algorithm.steps for algorithm in algorithms), key=len, default=())
    if not steps:
        return "It has no algorithm: omit `steps`."
    for step in every_step(steps):
        if missing.startswith(f"{step.label}."):
            if not step.substeps:
                return f"Step {step.label} has no substeps."
            steps = step.substeps
    return f"The steps run from {steps[0].label} to {steps[-1].label}."


class _Excerpt:
    """Gathers the algorithms and notes that some blocks place, and gives them new indexes."""

    def __init__(self, whole: Content) -> None:
        self._whole = whole
        self._algorithms: list[Algorithm] = []
        self._notes: list[Note] = []

    def of(self, blocks: Iterable[Block]) -> Content:
        body = self._blocks(blocks)
        return Content(self._whole.signature, body, tuple(self._algorithms), tuple(self._notes))

    def _blocks(self, blocks: Iterable[Block]) -> tuple[Block, ...]:
        return tuple(map(self._block, blocks))

    def _block(self, block: Block) -> Block:
        match block:
            case AlgorithmRef():
                self._algorithms.append(self._whole.algorithms[block.index])
                return replace(block, index=len(self._algorithms) - 1)
            case NoteRef():
                note = self._whole.notes[block.index]
                self._notes.append(replace(note, body=self._blocks(note.body)))
                return replace(block, index=len(self._notes) - 1)
            case model.ListBlock() | EarlyErrors():
                items = (replace(item, body=self._blocks(item.body)) for item in block.items)
                return replace(block, items=tuple(items))
            case _:
                return block
