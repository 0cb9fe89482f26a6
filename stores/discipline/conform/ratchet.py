"""The baseline, and how findings are judged against it.

A baseline accepts a number of findings of each kind, where a kind is a fingerprint without its
position. Positions never change the verdict. They only pick which finding is called the new one.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct

from ..formats import from_json, pretty_json
from .rules import Finding

DEFAULT_BASELINE = "typescript-ai-native-conform-baseline.json"

_POSITION = re.compile(r"(?:#([0-9]{1,9}))?(?:~[0-9]{1,9})?\Z")


class _Baseline(Struct, frozen=True):
    schema: Annotated[int, Meta(ge=1, le=1)]
    findings: tuple[str, ...]


class Judgement(Struct, frozen=True):
    new: list[Finding]
    baselined: list[Finding]
    acknowledged: list[Finding]
    #: Entries of the baseline that nothing uses any more.
    stale: list[str]


def parse_baseline(name: str, data: bytes) -> frozenset[str]:
    return frozenset(from_json(name, data, _Baseline).findings)


def render_baseline(fingerprints: Iterable[str]) -> bytes:
    return pretty_json(_Baseline(1, tuple(sorted(set(fingerprints)))))


def rule_of(fingerprint: str) -> str:
    return fingerprint.partition("|")[0]


def file_of(fingerprint: str) -> str:
    return fingerprint.partition("|")[2].partition("|")[0]


def kind_of(fingerprint: str) -> str:
    return _split(fingerprint)[0]


def unparsed_entry(file: str) -> str:
    """The entry that accepts a file's not parsing. What the parser recovers is still checked."""
    return f"unparsed-file|{file}"


def judge(findings: Iterable[Finding], baseline: frozenset[str]) -> Judgement:
    verdict = Judgement([], [], [], [])
    inexact: list[Finding] = []
    for finding in findings:
        if finding.justification is not None:
            verdict.acknowledged.append(finding)
        else:
            (verdict.baselined if finding.fingerprint in baseline else inexact).append(finding)

    unused = sorted(baseline.difference(finding.fingerprint for finding in verdict.baselined))
    files = set(map(file_of, unused))
    moved: defaultdict[str, list[tuple[int, Finding]]] = defaultdict(list)
    for finding in inexact:
        if files and file_of(finding.fingerprint) in files:
            kind, position = _split(finding.fingerprint)
            moved[kind].append((position, finding))
        else:
            verdict.new.append(finding)
    for candidates in moved.values():
        candidates.sort()

    for entry in unused:
        kind, position = _split(entry)
        if candidates := moved.get(kind):
            verdict.baselined.append(candidates.pop(_nearest(candidates, position))[1])
        else:
            verdict.stale.append(entry)
    verdict.new.extend(each for rest in moved.values() for _, each in rest)
    verdict.new.sort()
    return verdict


def _split(fingerprint: str) -> tuple[str, int]:
    position = _POSITION.search(fingerprint, max(0, len(fingerprint) - 20))
    assert position is not None
    return fingerprint[: position.start()], int(position[1] or 0)


def _nearest(candidates: list[tuple[int, Finding]], position: int) -> int:
    after = min(bisect_left(candidates, position, key=lambda each: each[0]), len(candidates) - 1)
    return min(after, max(after - 1, 0), key=lambda index: abs(candidates[index][0] - position))
