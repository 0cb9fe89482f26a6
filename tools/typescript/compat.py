"""`tcg_compat`: the built-ins that the code uses and its targets lack."""

from collections.abc import Sequence
from itertools import groupby
from typing import Annotated

from msgspec.structs import replace

from ...stores.base.refusal import Refusal
from ...stores.base.text import clip, counted
from ...stores.compat.check import CompatCheck, Question
from ...stores.compat.findings import Finding, Use
from ...stores.compat.polyfills import Polyfill
from ...stores.compat.store import open_data
from ...stores.compat.wording import shortfalls_text
from ...stores.vendor.locator import Locator
from ..call import Call
from ..declaration import Answer, Arguments, Red, about, tool
from ..text.lines import Lines, Styled, line, place, warning
from .arguments import consulting
from .edits import Text, patch_of
from .gaps import GapSentences, as_sentences, gap_lines
from .paths import file_in_root

# The text form places the uses in tests in this many files, and names this many unknowns.
_TEST_FILES = 2
_UNKNOWNS = 12
_ORIGINS = 3


class CheckCompat(Arguments, frozen=True):
    file: str | None = None
    content: Text | None = None
    targets: Annotated[str | None, about('Such as "node 18, safari 15.4"')] = None


class Declared(Answer, frozen=True, kw_only=True):
    runtimes: str
    declared_in: Sequence[str] = ()


class Compatibility(Answer, frozen=True, kw_only=True):
    total: int
    """The uses among `findings`."""
    findings: Sequence[Finding]
    partial: Sequence[Finding] = ()
    polyfilled: Sequence[Finding] = ()
    guarded: int = 0
    other_polyfills: Sequence[Polyfill] = ()
    """Imports that look like polyfills, though their names do not say of what."""
    targets: Sequence[Declared]
    files: int
    complete: bool
    no_data: Sequence[Finding] = ()
    untyped: Sequence[Finding] = ()
    targets_not_checked: Sequence[str] = ()
    not_checked: GapSentences | None = None


def compatibility_text(answer: Compatibility, asked: CheckCompat) -> Lines:
    if not answer.findings:
        scope = asked.file or counted(answer.files, "file")
        doubt = None if answer.complete else Styled(", but the check is incomplete", "warning")
        yield line(Styled(f"no unsupported built-ins in {scope}", "good"), doubt)
    for targets in answer.targets:
        where = f" ({_some(targets.declared_in, _ORIGINS)})" if targets.declared_in else None
        yield line(Styled("targets: ", "label"), targets.runtimes, where)
    yield from _doubt_lines(answer)
    for finding in (*answer.findings, *answer.partial):
        yield from _finding_lines(finding)
    provided: dict[Polyfill | None, list[str]] = {}
    for finding in answer.polyfilled:
        provided.setdefault(finding.polyfill, []).append(finding.feature)
    for polyfill, names in provided.items():
        assert polyfill
        yield line(f"polyfilled {_polyfill(polyfill)}, if that runs first: {', '.join(names)}")
    for polyfill in answer.other_polyfills:
        yield line(f"something may be polyfilled {_polyfill(polyfill)}")
    guarded = f"{counted(answer.guarded, 'guarded use')} passed. " if answer.guarded else ""
    yield line(Styled(f"{guarded}Syntax and Node's own modules are not checked.", "dim"))


def _doubt_lines(answer: Compatibility) -> Lines:
    yield from (warning(f"not checked: {problem}") for problem in answer.targets_not_checked)
    yield from gap_lines("not checked", answer.not_checked)
    unknown: dict[str, list[str]] = {}
    for finding in answer.no_data:
        name = finding.feature.removeprefix("Window.")
        unknown.setdefault(shortfalls_text(finding.shortfalls), []).append(name)
    for cause, names in unknown.items():
        yield warning(f"{cause}: {_some(names, _UNKNOWNS)}")
    for finding in answer.untyped:
        name = finding.feature.rpartition(".")[2]
        yield warning(f"not resolved: .{name}() on a value with no type, which may be a built-in")
        yield from _use_lines(finding.uses)


def _some(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def _finding_lines(finding: Finding) -> Lines:
    where = ", only in tests" if finding.is_in_tests else None
    yield line(Styled(finding.feature, "name"), f": {shortfalls_text(finding.shortfalls)}", where)
    yield from _use_lines(finding.uses)


def _use_lines(uses: Sequence[Use]) -> Lines:
    by_file = [list(alike) for _, alike in groupby(uses, lambda use: use.file)]
    tests = [alike for alike in by_file if alike[0].in_test]
    left = tests[_TEST_FILES:] if len(tests) > _TEST_FILES + 1 else []
    for alike in by_file[: len(by_file) - len(left)]:
        numbers = ",".join(map(str, dict.fromkeys(use.line for use in alike)))
        text = f" {clip(alike[0].text, 100)}" if len(uses) == 1 else None
        yield line(place(f"{alike[0].file}:{numbers}"), text, depth=1)
    if left:
        yield line(f"and {sum(map(len, left)):,} in {len(left):,} more test files", depth=1)


def _polyfill(polyfill: Polyfill) -> str:
    by = f"by {clip(polyfill.module, 100)} " if polyfill.module else ""
    return f"{by}at {polyfill.file}:{polyfill.line}"


@tool("Check against the oldest targets", text=compatibility_text)
async def tcg_compat(call: Call, arguments: CheckCompat) -> Compatibility | Red[Compatibility]:
    """Built-ins used in the project, or a file, that its engines.node or browserslist lacks."""
    if arguments.content is not None and arguments.file is None:
        raise Refusal("invalid_argument", "`content` goes with `file`.")
    file = None if arguments.file is None else file_in_root(call, arguments.file)
    check = CompatCheck.of(call.runtime, call.session)
    given = await check.given([arguments.targets] if arguments.targets else ())
    data = await open_data(Locator(call.runtime, call.session, call.progress), web=True)
    call.cite(data.stamp, data.version)
    overlays = patch_of(call, file, arguments.content, ()).texts
    question = Question(file=file, given=given, overlays=overlays)
    with consulting(call):
        report = await check.run(question, data, call.progress)
    check.follow()

    by_label: dict[str, Declared] = {}
    for each in (each for each in report.targets if each.runtimes):
        known = by_label.get(each.label) or Declared(runtimes=each.label)
        origins = list(dict.fromkeys([*known.declared_in, *each.origins]))
        by_label[each.label] = replace(known, declared_in=origins)
    problems = list(dict.fromkeys(it for each in report.targets for it in each.problems))
    answer = Compatibility(
        total=sum(len(finding.uses) for finding in report.missing),
        findings=report.missing,
        partial=report.partial,
        polyfilled=report.polyfilled,
        guarded=report.guarded,
        other_polyfills=report.other_polyfills,
        targets=list(by_label.values()),
        files=report.files,
        complete=not (report.gaps or report.unknown or report.untyped or problems),
        no_data=report.unknown,
        untyped=report.untyped,
        targets_not_checked=problems,
        not_checked=as_sentences(report.gaps),
    )
    if not answer.total:
        return answer
    features = len({finding.feature for finding in report.missing})
    message = f"{counted(answer.total, 'use')} of {counted(features, 'unsupported built-in')}"
    return Red("unsupported_builtins", message, answer)
