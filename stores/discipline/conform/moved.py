"""A baseline's entries for files that have moved, and carrying them to the new paths."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from ..extraction import unparsed_in
from ..moves import Move, find_moves
from .ratchet import file_of, judge, kind_of, rule_of, unparsed_entry
from .rules import ISOLATION
from .survey import ConformSurvey


def moved_files(survey: ConformSurvey, accepted: frozenset[str]) -> list[Move]:
    gone = _by_file(entry for entry in accepted if file_of(entry) not in survey.by_file)
    if not gone:
        return []
    return find_moves(_counted(gone), _counted(_unaccepted(survey, accepted)))


def carried_over(survey: ConformSurvey, accepted: frozenset[str], moves: list[Move]) -> set[str]:
    """The baseline after these moves. It accepts no more findings of any kind than before."""
    entries, before, after = set(accepted), _by_file(accepted), _unaccepted(survey, accepted)
    for move in moves:
        entries.difference_update(before[move.old])
        allowance = Counter(map(_kind, before[move.old]))
        for entry in after[move.new]:
            if allowance[_kind(entry)] > 0:
                allowance[_kind(entry)] -= 1
                entries.add(entry)
    return entries


def _unaccepted(survey: ConformSurvey, accepted: frozenset[str]) -> dict[str, list[str]]:
    """Of the files that the baseline does not know."""
    known = set(map(file_of, accepted))
    new = (finding.fingerprint for finding in judge(survey.findings, accepted).new)
    unparsed = (unparsed_entry(each.file) for each in unparsed_in(survey.facts))
    return _by_file(entry for entry in (*new, *unparsed) if file_of(entry) not in known)


def _by_file(entries: Iterable[str]) -> dict[str, list[str]]:
    grouped: defaultdict[str, list[str]] = defaultdict(list)
    for entry in entries:
        grouped[file_of(entry)].append(entry)
    return grouped


def _counted(by_file: dict[str, list[str]]) -> dict[str, Counter[str]]:
    return {file: Counter(map(_kind, entries)) for file, entries in by_file.items()}


def _kind(entry: str) -> str:
    """What a move leaves as it was. A relative import is spelt anew."""
    if rule_of(entry) == ISOLATION:
        return ISOLATION
    return kind_of(entry).replace(f"|{file_of(entry)}", "", 1)
