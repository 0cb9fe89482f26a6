"""What the model is told, grouped and cut to size.

Text from a project or an app is indented, or follows words of ours, so it cannot pass for a line
of ours.
"""

import functools
import json
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ...stores.base.events import Event
from ...stores.base.problems import Problem
from ...stores.base.text import clip, counted
from ...tools.text.lines import Line, Lines, line

# With a host's envelope and its escapes, this stays within 1,500 bytes.
_MOST_BYTES = 1380
_LONGEST_MESSAGE = 240
_MOST_NUMBERS = 10
_BREVITIES = (24, 16, 12, 9, 7, 5, 4, 3, 2, 1, 0)

Section = Callable[[int], Lines]
"""Lines on one subject, given how many items each of its lists may show."""


def render(sections: Sequence[Section]) -> str | None:
    """The fullest form that fits."""
    if not sections:
        return None
    for most in _BREVITIES:
        if text := _fitting([each for section in sections for each in section(most)]):
            return text
    shown: list[Line] = []
    for at, section in enumerate(sections):
        if not _fitting([*shown, *section(0), _others(len(sections))]):
            return _fitting([*shown, _others(len(sections) - at)])
        shown += section(0)
    return _fitting(shown)


def _others(count: int) -> Line:
    return line(
        f"{counted(count, 'more report')} did not fit: `groundwire status` has the sources."
    )


def _fitting(lines: Sequence[Line]) -> str | None:
    text = "groundwire: " + "\n".join(each.plain for each in lines)
    return text if len(json.dumps(text, ensure_ascii=False).encode()) <= _MOST_BYTES else None


def spelled(tool: str, arguments: Mapping[str, str]) -> str:
    return f"{tool} {json.dumps(arguments, ensure_ascii=False)}" if arguments else tool


def sentence(text: str) -> Section:
    return lambda _: iter([line(clip(text, 400))])


def problem_section(
    heading: str, problems: Sequence[Problem], *, folder: Path, viewer: Path, call: str
) -> Section:
    """Paths are given as the agent can open them from `viewer`."""
    groups: dict[str, dict[str | None, list[int]]] = {}
    for problem in problems:
        groups.setdefault(problem.message, {}).setdefault(problem.file, []).append(problem.line)

    @functools.cache
    def path_of(file: str) -> str:
        path = Path(os.path.normpath(folder / file))
        return str(path.relative_to(viewer) if path.is_relative_to(viewer) else path)

    def place(file: str | None, numbers: Sequence[int]) -> str:
        listed = ", ".join(str(number) for number in dict.fromkeys(numbers) if number)
        return ":".join(filter(None, (file and path_of(file), listed)))

    def lines(most: int) -> Lines:
        yield line(heading)
        shown = 0
        for message, files in list(groups.items())[:most]:
            count, words = sum(map(len, files.values())), _brief(message)
            places = [(file, numbers[:_MOST_NUMBERS]) for file, numbers in files.items()][:most]
            shown += sum(len(numbers) for _, numbers in places)
            if count == 1:
                yield line(f"{place(*places[0])} {words}".lstrip(), depth=1)
            else:
                yield line(f"{words} ({count:,})", depth=1)
                yield from (line(place(*each), depth=2) for each in places if each[0])
        if shown < len(problems):
            yield line(f"{len(problems) - shown:,} not shown: {call}")

    return lines


def event_section(heading: str, events: Sequence[Event], *, call: str) -> Section:
    counts = Counter(event.summary for event in events)

    def lines(most: int) -> Lines:
        yield line(heading)
        shown = list(counts.items())[:most]
        for summary, count in shown:
            yield line(_brief(summary), f" ({count:,})" if count > 1 else None, depth=1)
        if rest := len(events) - sum(count for _, count in shown):
            yield line(f"{rest:,} not shown: {call}")

    return lines


def _brief(text: str) -> str:
    return clip(" ".join(text.split()), _LONGEST_MESSAGE)
