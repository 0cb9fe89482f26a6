"""The findings that `conform_check` calls new, in the terms in which any source gives problems."""

import functools
from pathlib import Path

from ....watchers.footprint import read_file
from ...base.problems import Inspection, Problem
from ...base.text import decode
from .ratchet import judge, kind_of
from .rules import Finding


def inspect_findings(root: Path, findings: list[Finding], accepted: frozenset[str]) -> Inspection:
    """It blocks: two findings of a kind are told apart by the text of their lines."""

    @functools.cache
    def lines_of(file: str) -> list[str]:
        try:
            return decode(read_file(root / file)).split("\n")
        except OSError:
            return []

    def problem(finding: Finding) -> Problem:
        return Problem(
            file=finding.file,
            line=finding.line,
            message=f"{finding.rule}: {finding.why}; {finding.fix}",
            code=finding.rule,
            identity=kind_of(finding.fingerprint).replace(f"|{finding.file}", "", 1),
            source="".join(lines_of(finding.file)[finding.line - 1 : finding.line]).strip(),
        )

    return Inspection(
        noun="conform finding",
        folder=root,
        problems=list(map(problem, judge(findings, accepted).new)),
        tool="conform_check",
        folder_argument="project",
    )
