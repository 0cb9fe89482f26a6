"""`feature_get`: one feature, across the standard, the proposals, test262 and the runtimes."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from ...stores.base.code_names import api_key
from ...stores.base.text import clip, counted
from ...stores.compat.declared import DeclaredTargets
from ...stores.compat.libraries import InstalledLibraries
from ...stores.compat.model import BUILTINS, WEB, Feature
from ...stores.compat.spellings import declared_as
from ...stores.compat.support import History, Shortfall, Stretch, Support, described
from ...stores.compat.targets import NAMES
from ...stores.compat.versions import short
from ...stores.compat.wording import shortfalls_text
from ...stores.proposals.additions import names_added
from ...stores.specs.history.first_edition import Presence, first_edition
from ...stores.test262.features import Tests
from ...stores.vendor.edition_names import MAIN
from ..call import Call
from ..declaration import Answer, Arguments, tool
from ..text.lines import Lines, Styled, line, warning
from .feature_sources import Cited, FeatureSources, Subject

_MOST_OTHERS = 12
_LONGEST_NOTE = 200


class GetFeature(Arguments, frozen=True):
    name: Annotated[str, msgspec.Meta(min_length=1, max_length=200)]


class ClauseOf(Answer, frozen=True, kw_only=True):
    spec: str
    edition: str
    id: str
    number: str
    title: str


class ProposalOf(Answer, frozen=True, kw_only=True):
    name: str
    slug: str
    stage: str
    publication_year: int | None = None


class Library(Answer, frozen=True, kw_only=True):
    lib: str | None = None
    typescript: str | None = None
    """The project's own. With none, `lib` is that of the first edition."""


class InTargets(Answer, frozen=True, kw_only=True):
    verdict: Literal["yes", "no", "partly", "unknown", "none_declared"]
    targets: str | None = None
    shortfalls: Sequence[Shortfall] = ()
    not_checked: Sequence[str] = ()


class OneFeature(Answer, frozen=True, kw_only=True):
    name: str
    description: str | None = None
    ecmascript: bool
    deprecated: bool = False
    defined_in: Sequence[str] = ()
    """Its addresses, where no clause is given."""
    clause: ClauseOf | None = None
    first_edition: str | None = None
    present_since_at_least: str | None = None
    proposal: ProposalOf | None = None
    support: Mapping[str, History] | None = None
    """A runtime is left out where the data does not say."""
    typescript: Library | None = None
    test262: Tests | None = None
    project: InTargets | None = None
    also: Sequence[str] = ()
    """What else the name may mean."""
    also_total: int = 0
    not_read: Mapping[str, str] = {}


def feature_text(answer: OneFeature, _: GetFeature) -> Lines:
    yield line(
        Styled(answer.name, "heading"),
        answer.description and f" ({answer.description})",
        f": {_standing(answer)}",
        ", deprecated" if answer.deprecated else None,
    )
    clause, proposal = answer.clause, answer.proposal
    more = answer.also_total - len(answer.also)
    for label, value in (
        ("This project", answer.project and _project_text(answer.project)),
        ("Clause", clause and f"{clause.number} #{clause.id} in {clause.spec}/{clause.edition}"),
        ("Defined in", " ".join(answer.defined_in)),
        ("Proposal", proposal and f"{proposal.name}, {_stage(proposal.stage)}"),
        *_support_rows(answer),
        ("TypeScript lib", answer.typescript and _library_text(answer.typescript)),
        ("test262", answer.test262 and _tests_text(answer.test262)),
        ("Also", ", ".join(answer.also) + (f" and {more:,} more" if more else "")),
    ):
        if value:
            yield line(Styled(f"{label}: ", "label"), value)
    for subject, cause in answer.not_read.items():
        yield warning(f"not read: {subject}. {cause}")


def _standing(answer: OneFeature) -> str:
    proposal = answer.proposal
    if not answer.ecmascript:
        return "not ECMAScript" if answer.defined_in else "in no standard"
    if answer.first_edition and answer.first_edition != MAIN:
        return f"since {answer.first_edition}"
    if proposal and proposal.stage != "finished":
        return "a proposal, in no edition"
    if proposal and proposal.publication_year:
        return f"due in es{proposal.publication_year}"
    if MAIN in (answer.first_edition, answer.present_since_at_least):
        return "in the draft"
    oldest = answer.present_since_at_least
    return f"since {oldest} or earlier" if oldest else "ECMAScript, first edition not known"


def _stage(stage: str) -> str:
    return {"finished": "stage 4", "inactive": "inactive"}.get(stage, f"stage {stage}")


def _project_text(project: InTargets) -> str:
    if project.verdict == "none_declared":
        return "declares no engines.node or browserslist"
    told = shortfalls_text(project.shortfalls) or (project.targets and f"in {project.targets}")
    verdict = ", ".join(filter(None, (project.verdict, told)))
    return " ".join((f"{verdict}.", *project.not_checked)) if project.not_checked else verdict


def _support_rows(answer: OneFeature) -> list[tuple[str, str]]:
    if answer.support is None:
        is_read = "browser-compat-data" not in answer.not_read
        return [("Runtimes", "not known: browser-compat-data has no entry" if is_read else "")]
    groups: dict[str, list[str]] = {"Since": [], "Mirrored": [], "Not in": [], "No data": []}
    caveats: dict[str, list[str]] = {}
    for runtime in NAMES.values():
        history = answer.support.get(runtime)
        if history is None or not (history.since or history.otherwise):
            # The data on Internet Explorer is frozen.
            if history or runtime != "ie":
                groups["Not in" if history else "No data"].append(runtime)
            continue
        if history.since:
            unreleased = " (unreleased)" if history.unreleased else ""
            first = f"{runtime} {short(history.since)}{unreleased}"
            groups["Mirrored" if history.mirrors else "Since"].append(first)
        if not history.mirrors:
            for note in history.notes:
                caveats.setdefault(clip(note, _LONGEST_NOTE), []).append(runtime)
        # What a mirrored browser had before it was whole is its upstream's story again.
        for stretch in () if history.mirrors and history.since else history.otherwise:
            how = clip(described(stretch), _LONGEST_NOTE) or "full support"
            caveats.setdefault(how, []).append(f"{runtime} {_extent(stretch)}")
    rows = [(label, ", ".join(runtimes)) for label, runtimes in groups.items()]
    return rows + [(f"In {', '.join(runtimes)}", how) for how, runtimes in caveats.items()]


def _extent(stretch: Stretch) -> str:
    since = short(stretch.since)
    if stretch.until:
        return f"{since} until {short(stretch.until)}"
    return since if since == "preview" else f"from {since}"


def _library_text(library: Library) -> str:
    if library.typescript is None:
        return f"{library.lib}, going by its edition"
    return library.lib or f"none in {library.typescript}"


def _tests_text(tests: Tests) -> str:
    facts = (
        tests.feature and f"feature {tests.feature}, {counted(tests.feature_count or 0, 'test')}",
        tests.clause_count and f"{counted(tests.clause_count, 'test')} of its clause",
    )
    return "; ".join(fact for fact in facts if fact) or "no feature of its own was found"


@tool("Can I use it", text=feature_text)
async def feature_get(call: Call, arguments: GetFeature) -> OneFeature:
    """A built-in, syntax or web API (toSorted, ??=): its edition, clause, proposal, first Node and
    browsers, TS lib, and whether this project's targets have it."""
    sources = FeatureSources(call)
    subject = await sources.identify(arguments.name.strip())
    cited = await sources.clause(subject) if subject.is_ecmascript else None
    tests = await sources.tests(subject, cited) if subject.is_ecmascript else None
    feature, proposal = subject.feature, subject.proposal
    if proposal is None and tests and tests.feature and not (feature and feature.edition):
        proposal = sources.proposal_flagged(tests.feature)
        subject = replace(subject, proposal=proposal)
    presence = await _presence(sources, subject, cited)
    support = sources.data.support(feature) if sources.data and feature else None
    description = feature.description.replace("`", "") if feature else ""
    is_described = (
        feature and not feature.is_api and "." in subject.name and subject.name in feature.id
    )
    return OneFeature(
        name=subject.name,
        description=clip(description, 200) if is_described and description else None,
        ecmascript=subject.is_ecmascript,
        deprecated=bool(feature and feature.deprecated),
        defined_in=()
        if cited
        else subject.urls or [it for it in [proposal and proposal.url] if it],
        clause=cited and _clause_of(cited),
        first_edition=presence.first_edition,
        present_since_at_least=presence.present_since_at_least,
        proposal=proposal and msgspec.convert(proposal, ProposalOf, from_attributes=True),
        support=support
        and {name: history for key, name in NAMES.items() if (history := support.history(key))},
        typescript=await _library(call, sources, subject, presence),
        test262=tests,
        project=await _in_targets(call, sources, support, _holder(sources, arguments.name)),
        also=subject.others[:_MOST_OTHERS],
        also_total=len(subject.others),
        not_read=sources.absent,
    )


def _clause_of(cited: Cited) -> ClauseOf:
    edition, clause = cited.edition, cited.clause
    return ClauseOf(
        spec=edition.spec,
        edition=edition.edition,
        id=clause.id,
        number=clause.number,
        title=clause.title,
    )


async def _presence(sources: FeatureSources, subject: Subject, cited: Cited | None) -> Presence:
    """By the proposal's year if that is out, the editions on disk, or the data's own record."""
    proposal = subject.proposal
    if proposal and proposal.publication_year:
        edition = f"es{proposal.publication_year}"
        published = await sources.library.editions(proposal.spec)
        if any(edition <= each for each in published if each[2:].isdecimal()):
            return Presence(first_edition=edition)
    seen = Presence()
    if cited and cited.is_its_own:
        seen = await first_edition(sources.library, cited.edition, cited.clause)
    recorded = subject.feature and subject.feature.edition
    return Presence(first_edition=recorded) if recorded and not seen.first_edition else seen


async def _library(
    call: Call, sources: FeatureSources, subject: Subject, presence: Presence
) -> Library | None:
    """Syntax needs the library of the API that came with it, as `using` does `Symbol.dispose`."""
    names = [subject.name]
    is_syntax = subject.feature.is_syntax if subject.feature else "." not in subject.name
    if is_syntax:
        names = names_added(subject.proposal) if subject.proposal else []
        names = [name for name in names if name.startswith("Symbol.")]
    keys = [key for name in names[:1] if (key := api_key(name))]
    features = [Feature(BUILTINS + key, msgspec.Raw(b"{}")) for key in keys]
    feature = subject.feature if subject.feature and not is_syntax else next(iter(features), None)
    spellings = declared_as(feature) if feature else ()
    if not spellings:
        return None
    root = None if call.session.public else call.session.root
    with sources.trying("typescript"):
        if installed := root and await InstalledLibraries.of(call.runtime, root):
            return Library(lib=installed.declaring(spellings), typescript=installed.version)
    edition = presence.first_edition or ""
    if not edition[2:].isdecimal():
        return None
    return Library(lib=edition if len(edition) == len("es2015") else "es5")


def _holder(sources: FeatureSources, name: str) -> Feature | None:
    """The global through which a web API was named, which may be the newer: `crypto.randomUUID`."""
    owner, dot, _ = (api_key(name) or "").partition(".")
    return sources.data.web.by_id.get(WEB + owner) if sources.data and dot else None


async def _in_targets(
    call: Call, sources: FeatureSources, support: Support | None, holder: Feature | None
) -> InTargets | None:
    if call.session.public or call.session.root is None:
        return None
    with sources.trying("the project's targets"):
        declared = await DeclaredTargets.of(call.runtime, call.session).at(call.session.root)
        if not declared.is_declared:
            return InTargets(verdict="none_declared")
        if support is None or not declared.runtimes:
            return InTargets(verdict="unknown", not_checked=declared.problems)
        shortfalls: list[Shortfall] = []
        for target in declared.runtimes:
            outer = holder and sources.data and sources.data.support(holder).shortfall(target)
            if holder and outer and outer.level == "missing":
                outer = replace(outer, note=f"the global `{holder.path[0]}`")
            else:
                outer = None
            shortfalls += filter(None, [support.shortfall(target) or outer])
        levels = {each.level for each in shortfalls}
        verdict = "no" if "missing" in levels else "partly" if "partial" in levels else "unknown"
        return InTargets(
            verdict=verdict if levels else "yes",
            targets=declared.label,
            shortfalls=shortfalls,
            not_checked=declared.problems,
        )
    return None
