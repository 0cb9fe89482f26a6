"""The eight conform rules, as a table. Each looks at one file, so the gate and the oracle agree."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from msgspec import Struct

from ...base.text import clip
from ...typescript.facts import EscapeKind, FileFacts
from ..policy import ConformPolicy, is_test_file
from .cells import Cells

LENGTH = "file-length"
ISOLATION = "ts-cell-isolation"
SUPPRESSIONS = "lint-suppression-needs-reason"

_BEFORE_FIX = "; fix surface: "
_GUIDE = "discipline://typescript-ai-native-lang/guide"
_SURFACE_FORM = "discipline://rust-ai-native-lang/guide#surface-form"


class Suppression(Struct, frozen=True):
    """Another linter's result that the source silences."""

    line: int
    rule: str
    tool: str
    justification: str | None


class CheckedFile(Struct, frozen=True):
    """One file, with all that a rule may know."""

    path: str
    facts: FileFacts
    suppressions: tuple[Suppression, ...]
    policy: ConformPolicy
    cells: Cells | None

    @property
    def is_test(self) -> bool:
        return is_test_file(self.path)

    @property
    def in_src(self) -> bool:
        return "/src/" in f"/{self.path}"


class Breach(Struct, frozen=True):
    line: int
    #: The last part of the fingerprint.
    key: str | None
    why: str
    fix: str
    evidence: str
    #: The reason given in the source, which makes the breach acknowledged.
    justification: str | None = None


class Rule(Struct, frozen=True):
    id: str
    requirement: str
    purpose: str
    check: Callable[[CheckedFile], Iterator[Breach]]


class Finding(Struct, frozen=True, order=True, omit_defaults=True, gc=False):
    rule: str
    file: str
    line: int
    message: str
    fingerprint: str
    evidence: str
    justification: str | None = None

    @property
    def why(self) -> str:
        return self.message.partition(": ")[2].rpartition(_BEFORE_FIX)[0]

    @property
    def fix(self) -> str:
        return self.message.rpartition(_BEFORE_FIX)[2]


class _Escape(Struct, frozen=True):
    why: str
    fix: str
    allowed_in_tests: bool = False


_ESCAPES: dict[EscapeKind, _Escape] = {
    "any_type": _Escape(
        "`any` turns checking off for all that it touches",
        "take `unknown` and narrow it",
        allowed_in_tests=True,
    ),
    "as_cross": _Escape(
        "a type assertion is believed without proof",
        "narrow with a type guard, or use `satisfies`",
        allowed_in_tests=True,
    ),
    "non_null": _Escape(
        "`!` is believed without proof",
        "test for the missing value, or initialise it",
        allowed_in_tests=True,
    ),
    "ts_ignore": _Escape(
        "`@ts-ignore` hides whatever error the next line comes to have",
        "fix the error, or write `@ts-expect-error -- <reason>`",
    ),
    "ts_expect_error": _Escape(
        "`@ts-expect-error` silences the compiler", "fix the error, or add `-- <reason>`"
    ),
    "ts_nocheck": _Escape(
        "`@ts-nocheck` turns checking off for the whole file", "remove it and fix the errors"
    ),
}


def _escapes(file: CheckedFile) -> Iterator[Breach]:
    for escape in file.facts.escapes:
        kind = _ESCAPES[escape.kind]
        if not (kind.allowed_in_tests and file.is_test):
            yield Breach(
                escape.line,
                f"{escape.kind}#{escape.line}",
                kind.why,
                kind.fix,
                f"TsUnsafe({escape.kind},test={str(file.is_test).lower()})",
                escape.reason if escape.kind == "ts_expect_error" else None,
            )


def _imports_past_seams(file: CheckedFile) -> Iterator[Breach]:
    if file.cells is None:
        return
    for edge in file.facts.imports:
        if cell := file.cells.breached_by(file.path, edge.to_path):
            yield Breach(
                edge.line,
                f"{edge.to_path}#{edge.line}",
                f"`{edge.to_path}` reaches past the seam of cell `{cell}`",
                f"import `{file.cells.seam_file(cell)}`, or move what is shared out of the cells",
                f"Import({edge.to_path})",
            )


def _env_reads(file: CheckedFile) -> Iterator[Breach]:
    root = file.policy.typescript.composition_root
    if root is None or file.path == root or file.is_test:
        return
    for read in file.facts.env_reads:
        yield Breach(
            read.line,
            f"{read.source}#{read.line}",
            f"`{read.source}` is read outside the composition root",
            f"read it in `{root}` and pass the value in",
            f"TsEnvRead({read.source},test=false)",
        )


def _uncited_errors(file: CheckedFile) -> Iterator[Breach]:
    for union in file.facts.error_unions:
        if not union.cites_spec and not file.is_test:
            yield Breach(
                union.line,
                union.symbol,
                f"the error union `{union.symbol}` cites no requirement",
                "tag it `@implements spec://…`, or name the URI in a variant's string literal",
                f"TsSeamError({union.symbol},cites_req=false)",
            )


def _length(file: CheckedFile) -> Iterator[Breach]:
    lines, budget = file.facts.lines, file.policy.max_file_lines
    if lines > budget and file.in_src:
        why = f"the file has {lines} lines and the budget is {budget}"
        yield Breach(1, None, why, "split it by responsibility", f"FileMetrics({lines})")


def _buried_invariants(file: CheckedFile) -> Iterator[Breach]:
    lines, markers = file.facts.lines, file.policy.invariant_comment_markers
    if lines < file.policy.invariant_comment_min_file_lines or file.is_test or not file.in_src:
        return
    seen = Counter[str]()
    for comment in file.facts.comments:
        if not comment.lead.startswith(markers):
            continue
        marker = next((each for each in markers if _opens_with(comment.lead, each)), None)
        if marker is None:
            continue
        if lines // 3 < comment.line <= 2 * lines // 3:
            yield Breach(
                comment.line,
                f"{marker}#{seen[marker]}",
                f"a `{marker}` comment is buried in the middle third of the file",
                "move it to the top or the bottom, or split the file",
                f"InvariantComment({marker})",
            )
        seen[marker] += 1


def _opens_with(text: str, marker: str) -> bool:
    """`MUST` opens "MUST not", but not "MUSTARD"."""
    joint = text[len(marker) - 1 : len(marker) + 1]
    return text.startswith(marker) and not re.fullmatch(r"\w\w", joint)


def _sweeps(file: CheckedFile) -> Iterator[Breach]:
    if not file.is_test:
        return
    seen = Counter[str]()
    for sweep in file.facts.sweeps:
        yield Breach(
            sweep.line,
            f"{sweep.kind}#{seen[sweep.kind]}",
            f"`{sweep.detail}` sweeps every combination of a bit mask"
            if sweep.kind == "bitmask"
            else f"counting loops are nested {sweep.detail} deep",
            "list the cases in a table and loop over it once",
            f"TestSweep({sweep.kind}:{sweep.detail})",
        )
        seen[sweep.kind] += 1


def _suppressions(file: CheckedFile) -> Iterator[Breach]:
    seen = Counter[str]()
    for each in file.suppressions:
        name = f"{each.tool}:{each.rule}"
        yield Breach(
            each.line,
            f"{name}#{seen[name]}",
            f"{each.tool}'s `{each.rule}` is suppressed",
            "fix what it reports, or give the suppression a reason",
            f"LintDiagnosis({name},suppressed=true)",
            each.justification,
        )
        seen[name] += 1


RULES = (
    Rule(
        "ts-unsafe-in-domain",
        f"{_GUIDE}#the-unsafe-set",
        "Code does not go around the type checker.",
        _escapes,
    ),
    Rule(
        ISOLATION,
        f"{_GUIDE}#cells",
        "A cell imports another only through its seam.",
        _imports_past_seams,
    ),
    Rule(
        "ts-flag-sites",
        f"{_GUIDE}#no-if-flag-in-domain-cells",
        "Only the composition root reads the environment.",
        _env_reads,
    ),
    Rule(
        "ts-seam-error-cites-req",
        f"{_GUIDE}#rule-failure-on-a-seam-is-a-typed-value",
        "An error union names the requirement that it enforces.",
        _uncited_errors,
    ),
    Rule(LENGTH, _SURFACE_FORM, "A file stays within the line budget.", _length),
    Rule(
        "invariant-comment-position",
        _SURFACE_FORM,
        "An invariant is stated near the top or the bottom of a long file.",
        _buried_invariants,
    ),
    Rule(
        "declared-test-matrices",
        "discipline://rust-ai-native-lang/cards/rule-declared-test-matrices#ops",
        "A test lists its cases instead of generating every combination.",
        _sweeps,
    ),
    Rule(
        SUPPRESSIONS,
        "discipline://org.vibevm.ai-native/core-ai-native/mechanisms/ENGINE-CONFORM-v0.1#rules",
        "A silenced linter result carries its reason.",
        _suppressions,
    ),
)


def findings_in(file: CheckedFile) -> list[Finding]:
    findings: list[Finding] = []
    repeats: dict[str, int] = {}
    for rule in RULES:
        for breach in rule.check(file):
            fingerprint = "|".join(filter(None, (rule.id, file.path, breach.key)))
            if breach.justification is None:
                # A baseline is a set, so two findings on one line need two spellings.
                count = repeats[fingerprint] = repeats.get(fingerprint, 0) + 1
                fingerprint += f"~{count}" if count > 1 else ""
            why = clip(breach.why, 300)
            message = f"violates REQ {rule.requirement}: {why}{_BEFORE_FIX}{breach.fix}"
            findings.append(
                Finding(
                    rule.id,
                    file.path,
                    breach.line,
                    message,
                    fingerprint,
                    clip(breach.evidence, 300),
                    breach.justification,
                )
            )
    return findings
