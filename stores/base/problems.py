"""What is wrong in a source's files at one moment, and knowing it again after an edit."""

from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

T = TypeVar("T")


class Problem(msgspec.Struct, frozen=True, kw_only=True):
    """An error or a finding, which stands until the files change."""

    file: str | None
    """Relative to its inspection's folder."""
    line: int
    """0 where it has none."""
    message: str
    """As it is shown. Problems with the same message are grouped."""
    code: str
    """The rule that is broken."""
    identity: str
    """What tells it from its file's other problems, wherever in the file it moves."""
    source: str = ""
    """The text at fault, such as its line without the indentation."""


class Inspection(msgspec.Struct, frozen=True, kw_only=True):
    """All of a source's problems of one kind."""

    noun: str
    """What one of them is called: `type error`."""
    folder: Path
    problems: Sequence[Problem]
    tool: str
    """The tool that lists them."""
    arguments: Mapping[str, str] = {}
    folder_argument: str | None = None
    """The argument that names `folder` to that tool, where it is not the root."""
    takes_clock: bool = False
    """Whether that tool's `since` narrows it to the new ones."""
    masks: frozenset[str] = frozenset()
    """A sentence on each problem that keeps others from being looked for."""
    first_seen: Sequence[Problem] | None = None
    """For a source that looks only once it is asked: what it found then, which is nobody's news."""
    as_if: Callable[[Mapping[Path, str]], Awaitable["Inspection"]] | None = None
    """Inspects again, with this text in place of these files."""


def pair(
    before: Sequence[T], after: Sequence[T], likenesses: Iterable[Callable[[T], Hashable]]
) -> dict[int, int]:
    """Which of `before` each of `after` is, by index, going by the closest likeness first.

    An item whose likeness is None is like nothing.
    """
    partners: dict[int, int] = {}
    for likeness in likenesses:
        if len(partners) == min(len(before), len(after)):
            break
        taken = set(partners.values())
        free: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for at, item in enumerate(before):
            if at not in taken and (key := likeness(item)) is not None:
                free[key].append(at)
        for at, item in enumerate(after):
            if at not in partners and (alike := free.get(likeness(item))):
                partners[at] = alike.popleft()
    return partners
