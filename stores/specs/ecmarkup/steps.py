"""The steps of an `<emu-alg>`: ecmarkdown's lists, nested by indent."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from msgspec.structs import replace

from ...base.limits import MAX_NESTING
from ..model import Step, Table
from .marks import TABLE, tidy
from .scan import TOO_DEEP, PastLimit

FLAGS = ("normative-optional", "legacy", "deprecated")

#: What begins a list item: its indent, its number or bullet, and its attributes.
ITEM = (
    r"""([ \t]*+)(?:(\d{1,6})\.|\*)(?:[ \t]+|$)(?:\[((?: *[\w-]+ *(?:= *"[^"\n]*")? *,?)++)\] )?"""
)
_ITEM = re.compile("\n" + ITEM, re.MULTILINE)
_ATTRIBUTE = re.compile(r'([\w-]+) *(?:= *"([^"]*)")?')
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)

Numbers = tuple[int, ...]


def _letters(number: int) -> str:
    rest, last = divmod(number - 1, 26)
    return (_letters(rest) if rest else "") + chr(ord("a") + last)


def _roman(number: int) -> str:
    numeral = ""
    for value, letters in _ROMAN:
        times, number = divmod(number, value)
        numeral += letters * times
    return numeral


_STYLES = (str, _letters, _roman, str, _letters, _roman)


@lru_cache(maxsize=1024)
def _counter(depth: int, number: int) -> str:
    return _STYLES[min(depth, 5)](number) if 0 < number < 4000 else str(number)


def step_label(numbers: Numbers) -> str:
    return ".".join(_counter(depth, number) for depth, number in enumerate(numbers))


def relabel(steps: Sequence[Step], first: Numbers) -> tuple[Step, ...]:
    """The steps as they are numbered when the first of them stands at `first`."""
    numbered = ((step, (*first[:-1], first[-1] + at)) for at, step in enumerate(steps))
    return tuple(
        replace(step, label=step_label(numbers), substeps=relabel(step.substeps, (*numbers, 1)))
        for step, numbers in numbered
    )


@dataclass(slots=True)
class _Open:
    """A step whose substeps are still being read."""

    indent: int
    numbers: Numbers
    label: str
    text: str
    attributes: str | None
    substeps: list[Step] = field(default_factory=list[Step])
    bullets: list[str] = field(default_factory=list[str])
    tables: tuple[Table, ...] = ()
    #: The number of its latest substep, and the indent of the bullets being read.
    count: int = 0
    bullet_indent: int | None = None


def parse_steps(text: str, tables: Sequence[Table], ids: dict[str, Numbers]) -> tuple[Step, ...]:
    """Read steps, giving each the tables whose places it holds, and note their ids in `ids`."""
    if not (parts := _ITEM.split("\n" + text))[0].strip():
        del parts[0]
    else:
        parts[:0] = ("", "1", None)
    root = _Open(-1, (), "", "", None)
    stack = [root]
    waiting = iter(tables)
    fields = iter(parts)
    for margin, number, attributes, words in zip(fields, fields, fields, fields, strict=True):
        indent = len(margin)
        while indent <= stack[-1].indent:
            _close(stack, ids)
        parent = stack[-1]
        own = ()
        if tables and TABLE in words:
            own = tuple(next(waiting) for _ in range(words.count(TABLE)))
            words = words.replace(TABLE, " ")
        words = tidy(words)
        within_bullet = parent.bullet_indent is not None and indent > parent.bullet_indent
        if within_bullet:
            nesting = " " * (indent - (parent.bullet_indent or 0))
            parent.bullets[-1] += f"\n{nesting}{number + '.' if number else '*'} {words}"
        elif number is None and parent is not root:
            parent.bullet_indent = indent
            parent.bullets.append(words)
        else:
            if len(stack) > MAX_NESTING:
                raise PastLimit(TOO_DEEP)
            parent.bullet_indent = None
            parent.count = parent.count + 1 if parent.substeps else int(number or 1)
            label = _counter(len(parent.numbers), parent.count)
            label = f"{parent.label}.{label}" if parent.label else label
            stack.append(_Open(indent, (*parent.numbers, parent.count), label, words, attributes))
        if own:
            stack[-1].tables += own
    while len(stack) > 1:
        _close(stack, ids)
    return tuple(root.substeps)


def _close(stack: list[_Open], ids: dict[str, Numbers]) -> None:
    step = stack.pop()
    step_id, flags = None, ()
    if step.attributes:
        attributes = dict[str, str](_ATTRIBUTE.findall(step.attributes))
        flags = tuple(flag for flag in FLAGS if flag in attributes)
        if step_id := attributes.get("id") or None:
            ids[step_id] = step.numbers
    stack[-1].substeps.append(
        Step(
            step.label,
            step.text,
            tuple(step.substeps),
            step_id,
            flags,
            tuple(step.bullets),
            step.tables,
        )
    )


def every_step(steps: Sequence[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        if step.substeps:
            yield from every_step(step.substeps)
