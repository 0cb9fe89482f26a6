"""A project's type errors, in the terms in which any source gives its problems."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..base.problems import Inspection, Problem
from ..base.worker import Progress
from .checker import Checker, Scope
from .model import Diagnostic, Verdict


async def inspect_types(checker: Checker, root: Path, progress: Progress) -> Inspection:
    async def as_if(texts: Mapping[Path, str]) -> Inspection:
        overlays = {os.path.relpath(path, root): text for path, text in texts.items()}
        verdict = await checker.try_out(overlays, Scope())
        return inspection(verdict, verdict.diagnostics)

    def inspection(verdict: Verdict, errors: Sequence[Diagnostic]) -> Inspection:
        return Inspection(
            noun="type error",
            folder=root,
            problems=[_problem(error) for error in errors if error.category == "error"],
            tool="tcg_diagnostics",
            takes_clock=True,
            masks=frozenset(stop.sentence for stop in verdict.stops),
            as_if=as_if,
        )

    verdict = await checker.check(report=progress)
    return inspection(verdict, checker.timeline().errors)


def _problem(error: Diagnostic) -> Problem:
    code = f"TS{error.code}" if error.code else ""
    return Problem(
        file=error.file,
        line=error.line,
        message=f"{code} {error.message}".lstrip(),
        code=code,
        identity=error.message,
        source=error.source.strip(),
    )
