"""From the mentions of built-ins in the code, to those that will fail on its targets."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from ..typescript.gaps import Gap, gathered
from .mentions import Found, Mention, Scanned
from .model import Feature
from .needs import Needs
from .polyfills import Polyfill, Polyfills
from .store import Data
from .support import Shortfall
from .targets import SERVERS, Target, Targets

_NO_TARGET = "no `engines` or browserslist covers it; pass `targets`"
_ONLY_NODE = "it imports a module of Node's, and only browsers are declared; pass `targets`"


class Use(Struct, frozen=True, omit_defaults=True):
    file: str
    line: int
    character: int
    text: str
    in_test: bool = False


class Finding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The uses of one built-in that fare alike."""

    feature: str
    shortfalls: tuple[Shortfall, ...]
    polyfill: Polyfill | None = None
    uses: list[Use]

    @property
    def is_in_tests(self) -> bool:
        return all(use.in_test for use in self.uses)


class Report(Struct, frozen=True, kw_only=True):
    targets: Sequence[Targets]
    files: int
    missing: Sequence[Finding]
    partial: Sequence[Finding]
    polyfilled: Sequence[Finding]
    unknown: Sequence[Finding]
    """Those of which the data does not say."""
    untyped: Sequence[Finding]
    """Calls of a method of that name, on a value with no type."""
    guarded: int
    other_polyfills: Sequence[Polyfill]
    gaps: Sequence[Gap]
    spared: Sequence[str]


def judge(
    data: Data,
    needs: Needs,
    found: Found,
    homes: Mapping[str, Targets],
    polyfills: Polyfills,
    *,
    declared: bool,
) -> Report:
    """`declared` is false for targets that a caller gave, which hold for every file alike."""
    kinds: dict[str, dict[object, Finding]] = {
        kind: {} for kind in ("missing", "partial", "polyfilled", "unknown", "untyped")
    }
    guarded = 0
    gaps = list(found.gaps)
    for home, files in found.read.items():
        if not homes[home].runtimes:
            gaps.append(Gap("file", _NO_TARGET, files, len(files)))
    for scanned in found.files:
        targets = homes[scanned.home].runtimes
        if declared and scanned.uses_node:
            targets = [target for target in targets if target.runtime in SERVERS]
        if homes[scanned.home].runtimes and not targets:
            gaps.append(Gap("file", _ONLY_NODE, [scanned.file], 1))
        for mention, feature in _uses(scanned, needs):
            lacking = _lacking(needs, mention, feature, targets, declared=declared)
            exposed = [
                shortfall
                for target, shortfall in lacking
                if not any(needs.keeps_out(guard, target, shortfall) for guard in mention.guards)
                if mention.name not in mention.guards
            ]
            guarded += not exposed and any(it.level == "missing" for _, it in lacking)
            if not exposed:
                continue
            kind = min((it.level for it in exposed), key=("missing", "partial", "unknown").index)
            polyfill = None if kind == "unknown" else polyfills.providing(feature, scanned)
            shortfalls = tuple(it for it in exposed if kind == "unknown" or it.level != "unknown")
            kind = "polyfilled" if polyfill else "untyped" if mention.name[0] == "?" else kind
            finding = kinds[kind].setdefault(
                (feature.id, shortfalls, polyfill),
                Finding(
                    feature=data.name_of(feature), shortfalls=shortfalls, polyfill=polyfill, uses=[]
                ),
            )
            use = Use(
                scanned.file, mention.line, mention.character, mention.source, scanned.is_test
            )
            finding.uses.append(use)
    checked = [files for home, files in found.read.items() if homes[home].runtimes]
    return Report(
        targets=list(dict.fromkeys(homes[it] for it in found.read if homes[it].is_declared)),
        files=sum(map(len, checked)) - sum(gap.cause == _ONLY_NODE for gap in gaps),
        guarded=guarded,
        other_polyfills=polyfills.unexplained() if kinds["missing"] else (),
        gaps=gathered(gaps),
        spared=found.spared,
        **{kind: _in_order(list(findings.values())) for kind, findings in kinds.items()},
    )


def _uses(scanned: Scanned, needs: Needs) -> Iterator[tuple[Mention, Feature]]:
    """Setting `error.cause` works anywhere, but a DOM property that is not there does nothing."""
    for mention in scanned.mentions:
        feature = needs.features.get(mention.name) if mention.role != "import" else None
        if feature and (mention.role == "use" or (feature.is_web and "#" in mention.name)):
            yield mention, feature


def _lacking(
    needs: Needs, mention: Mention, feature: Feature, targets: Sequence[Target], *, declared: bool
) -> list[tuple[Target, Shortfall]]:
    """In a project for browsers too, a web API that a server has never had is meant for those."""
    is_for_browsers = (
        declared and feature.is_web and any(it.runtime not in SERVERS for it in targets)
    )
    return [
        (target, shortfall)
        for target in targets
        if (shortfall := needs.lacking(mention.name, target))
        if not (is_for_browsers and target.runtime in SERVERS and shortfall.since is None)
    ]


def _in_order(findings: list[Finding]) -> list[Finding]:
    for finding in findings:
        finding.uses.sort(key=lambda use: (use.in_test, use.file, use.line, use.character))
    return sorted(findings, key=lambda it: (it.is_in_tests, it.feature.casefold()))
