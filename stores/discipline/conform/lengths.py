"""How long each over-long file was when it was accepted, so that its growth can be named.

A baseline's entry has no room for a length, so the lengths are in a file beside it.
"""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from ..formats import from_json, pretty_json
from ..project import Project
from .ratchet import file_of, rule_of
from .rules import LENGTH
from .survey import ConformSurvey


class _Lengths(Struct, frozen=True):
    schema: int
    lines: dict[str, int]


def read_lengths(project: Project, baseline: str) -> dict[str, int]:
    path = _path_beside(baseline)
    data = project.read(path)
    return {} if data is None else from_json(path, data, _Lengths).lines


def write_lengths(project: Project, baseline: str, lengths: Mapping[str, int]) -> None:
    path = _path_beside(baseline)
    if lengths or project.read(path) is not None:
        project.write(path, pretty_json(_Lengths(1, dict(sorted(lengths.items())))))


def lengths_now(survey: ConformSurvey, entries: Iterable[str]) -> dict[str, int]:
    """Of the files that these entries accept as over-long, and that still are."""
    files = sorted(file_of(entry) for entry in entries if rule_of(entry) == LENGTH)
    lengths = {file: survey.facts[file].lines for file in files if file in survey.facts}
    budget = survey.context.policy.max_file_lines
    return {file: lines for file, lines in lengths.items() if lines > budget}


def growth_notices(now: Mapping[str, int], accepted: Mapping[str, int]) -> list[str]:
    grown = [
        f"{file} from {accepted[file]:,} to {lines:,} lines"
        for file, lines in now.items()
        if lines > accepted.get(file, lines)
    ]
    unknown = [f"{file} ({lines:,} lines)" for file, lines in now.items() if file not in accepted]
    notices: list[str] = []
    if grown:
        notices.append(f"Over-long, and grown since accepted: {', '.join(grown)}. Split each.")
    if unknown:
        notices.append(
            f"Over-long, and accepted at an unknown length: {', '.join(unknown)}. "
            "conform_freeze records the lengths, and then only growth is named."
        )
    return notices


def _path_beside(baseline: str) -> str:
    return f"{baseline.removesuffix('.json')}.lengths.json"
