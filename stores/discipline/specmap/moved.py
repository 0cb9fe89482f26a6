"""The `dispositioned` orphans of files that have moved."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from ..moves import Move, find_moves
from .survey import SpecmapSurvey


def moved_files(survey: SpecmapSurvey) -> list[Move]:
    gone = (each for each in survey.paid if each.partition("::")[0] not in survey.facts)
    owing = (*(each.symbol for each in survey.orphans), *(each.file for each in survey.unparsed))
    return find_moves(_names_by_file(gone), _names_by_file(owing))


def _names_by_file(symbols: Iterable[str]) -> dict[str, Counter[str]]:
    names: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for symbol in symbols:
        file, _, name = symbol.partition("::")
        names[file][name] += 1
    return names
