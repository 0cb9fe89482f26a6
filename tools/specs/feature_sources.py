"""What each source knows of a feature. One that is absent costs only its own part."""

import contextlib
import re
from collections.abc import Generator, Sequence
from urllib.parse import unquote

import msgspec

from ...stores.base.code_names import api_key
from ...stores.base.refusal import Refusal
from ...stores.base.text import clip, quoted
from ...stores.compat.files import SUBJECT
from ...stores.compat.model import Feature
from ...stores.compat.store import Data, open_data
from ...stores.proposals.additions import furthest, names_added
from ...stores.proposals.lookup import Catalog
from ...stores.proposals.model import Proposal, repository_of
from ...stores.proposals.store import open_proposals
from ...stores.specs.editions.edition import Edition
from ...stores.specs.model import Clause
from ...stores.specs.snapshot import Snapshot
from ...stores.test262.features import Tests, tests_of
from ...stores.test262.suite import SLOT as TEST262
from ...stores.test262.suite import Suite
from ...stores.vendor.edition_names import LATEST, MAIN
from ..call import Call
from .editions import library

_STANDARDS = ("https://tc39.es/ecma262/", "https://tc39.es/ecma402/")
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_MOST_SUGGESTIONS = 8


class Subject(msgspec.Struct, frozen=True, kw_only=True):
    """What a name was taken to mean."""

    name: str
    feature: Feature | None = None
    proposal: Proposal | None = None
    others: Sequence[str] = ()
    """What else the name may mean."""

    @property
    def urls(self) -> Sequence[str]:
        return self.feature.spec_urls if self.feature else ()

    @property
    def is_ecmascript(self) -> bool:
        """Whether TC39 has it, in a standard or a proposal."""
        return self.feature is None or any(map(_is_of_tc39, self.urls)) or bool(self.proposal)

    @property
    def is_standard(self) -> bool:
        return any(url.startswith(_STANDARDS) for url in self.urls)


class Cited(msgspec.Struct, frozen=True):
    edition: Edition
    clause: Clause
    is_its_own: bool
    """Syntax shares a clause with its kin, whose age and tests say nothing of it."""


class FeatureSources:
    def __init__(self, call: Call) -> None:
        self.absent: dict[str, str] = {}
        """Why each source was not read."""
        self.data: Data | None = None
        self.library = library(call)
        self._catalog = Catalog(())
        self._call = call

    @contextlib.contextmanager
    def trying(self, subject: str) -> Generator[None]:
        try:
            yield
        except (Refusal, OSError) as failure:
            self.absent[subject] = clip(str(failure), 600)

    async def identify(self, name: str) -> Subject:
        with self.trying(SUBJECT):
            data = self.data = await open_data(self.library.locator, web=False)
            if api_key(name) and not (data.language.find(name) or data.language.members(name)):
                self.data = await open_data(self.library.locator, web=True)
        if self.data:
            self._call.cite(self.data.stamp, self.data.version)
        if subject := self._among(self.data.web.find(name) if self.data else ()):
            return subject
        with self.trying("proposals"):
            loaded, stamp = await open_proposals(self.library.locator)
            self._call.cite(stamp, loaded.version)
            self._catalog = loaded.catalog
        subject = self._by_exact_name(name) or self._by_proposal(name) or self._by_loose_name(name)
        return subject or await self._by_clause(name)

    async def clause(self, subject: Subject) -> Cited | None:
        """In the latest edition, the draft, or the proposal's text if that is here."""
        spec = "402" if _is_of_intl(subject) else "262"
        is_merged = subject.proposal is None or subject.proposal.stage == "finished"
        editions = [LATEST, MAIN] if is_merged or subject.is_standard else []
        if subject.proposal:
            here = {name.lower(): name for name in await self.library.proposal_editions()}
            editions += filter(None, (here.get(it.lower()) for it in subject.proposal.repositories))
        with self.trying(f"ECMA-{spec}"):
            for name in editions:
                edition = await self._open(spec, name)
                if clause := _clause_in(edition, subject):
                    member = (api_key(subject.name) or "").rpartition(".")[2].removeprefix("@@")
                    is_api = subject.feature is None or not subject.feature.is_syntax
                    return Cited(
                        edition, clause, is_api and bool(member) and member in clause.title
                    )
        return None

    async def tests(self, subject: Subject, cited: Cited | None) -> Tests | None:
        """test262 is large, so a lookup does not fetch it."""
        suite = await Suite.at_hand(self.library.locator)
        if suite is None:
            self.absent["test262"] = f"It is not on this machine. Run `{TEST262.command}`."
            return None
        ids = (cited.clause.id, *cited.clause.oldids) if cited and cited.is_its_own else ()
        names = [subject.name, *self._phrases(subject.feature)]
        names += [_HUMP.sub(" ", url.partition("#prod-")[2]) for url in subject.urls]
        if proposal := subject.proposal:
            names += [proposal.test262_flag or "", proposal.name, *proposal.repositories]
            names += [] if proposal.parts else [proposal.slug, *names_added(proposal)]
        with self.trying("test262"):
            found, stamp = await suite.query(
                lambda index: tests_of(index, names, ids), self._call.progress
            )
            self._call.cite(stamp, str(found))
            return found
        return None

    def proposal_flagged(self, flag: str) -> Proposal | None:
        """The finished proposal that test262 has named a feature after."""
        return _only([it for it in self._catalog.named(flag) if it.stage == "finished"])

    def _by_exact_name(self, name: str) -> Subject | None:
        if self.data is None:
            return None
        language = self.data.language
        exact = [*language.find(name), *language.members(name)]
        return self._among(exact or language.in_any_case(name))

    def _by_proposal(self, name: str) -> Subject | None:
        key, data = api_key(name) or "", self.data
        try:
            proposal = self._catalog.find(name)
        except Refusal as refusal:
            if refusal.reason == "no_such_proposal":
                return None
            raise
        added = [each.removesuffix(".*") for each in names_added(proposal)]
        if meant := [it for it in added if key and f".{api_key(it)}".endswith(f".{key}")]:
            found = data.language.find(meant[0]) if data else ()
            return self._among(found) or Subject(name=meant[0], proposal=proposal, others=meant[1:])
        if "." in key and not self._catalog.named(name):
            # It was matched by its object alone, whose members the data would know.
            is_known = data and data.language.find(key.partition(".")[0])
            return None if is_known else Subject(name=name, proposal=proposal)
        features = [
            feature
            for each in (proposal.name, *added)
            for feature in (data.language.find(each)[:1] if data else ())
            if self._proposal_of(feature) == proposal
        ]
        own_name = proposal.name if self._catalog.named(name) else name
        return self._among(features) or Subject(name=own_name, proposal=proposal)

    def _by_loose_name(self, name: str) -> Subject | None:
        if self.data is None:
            return None
        language, web = self.data.language, self.data.web
        found = web.members(name) or language.loosely(name) or web.loosely(name)
        worded = language.with_words(name)
        return self._among(found or (worded if len(worded) == 1 else ()))

    async def _by_clause(self, name: str) -> Subject:
        """For a built-in that the data lacks, and for when the data is absent."""
        key = api_key(name)
        spec = "402" if key and key.startswith("Intl") else "262"
        if key and (self.data is None or "." in key):
            with self.trying(f"ECMA-{spec}"):
                for edition in (LATEST, MAIN):
                    if found := _built_ins((await self._open(spec, edition)).snapshot, key):
                        return Subject(name=found[0], others=found[1:])
        parts = (self.data.language, self.data.web) if self.data else ()
        alike = [each for part in parts for each in part.suggestions(name)[:4]]
        alike += self._catalog.suggestions(name)[:3]
        unread = "".join(f" {it} was not read: {cause}" for it, cause in self.absent.items())
        raise Refusal(
            "no_such_feature",
            f"No feature is known as {quoted(name)}. Try a suggestion, or spec_search.{unread}",
            suggestions=list(dict.fromkeys(alike))[:_MOST_SUGGESTIONS],
        )

    def _among(self, features: Sequence[Feature]) -> Subject | None:
        if self.data is None or not features:
            return None
        name, *others = dict.fromkeys(map(self.data.name_of, features))
        proposal = self._proposal_of(features[0])
        return Subject(name=name, feature=features[0], proposal=proposal, others=others)

    def _proposal_of(self, feature: Feature) -> Proposal | None:
        if self.data is None or feature.is_web:
            return None
        repositories = filter(None, map(repository_of, feature.spec_urls))
        found = [it for name in repositories for it in self._catalog.named(name)]
        additions = self._catalog.additions
        if not found and feature.is_syntax:
            found = [it for phrase in self._phrases(feature) for it in additions.called(phrase)]
        found = found or additions.adding(".".join(feature.path))
        if any(url.startswith(_STANDARDS) for url in feature.spec_urls):
            found = [it for it in found if it.stage == "finished"]
        # What came with its object came from the same proposal.
        parent = self.data.language.parent(feature)
        is_alike = parent and feature.tags and set(parent.tags) == set(feature.tags)
        if not found and parent and is_alike and not feature.is_syntax:
            return self._proposal_of(parent)
        return _only(furthest(found))

    def _phrases(self, feature: Feature | None) -> list[str]:
        return self.data.language.phrases_of(feature) if self.data and feature else []

    async def _open(self, spec: str, name: str) -> Edition:
        edition = await self.library.open(spec, name)
        self._call.cite(edition.stamp, edition.version)
        return edition


def _only(proposals: Sequence[Proposal]) -> Proposal | None:
    return proposals[0] if len(proposals) == 1 else None


def _is_of_tc39(url: str) -> bool:
    return url.startswith(("https://tc39.es/", "https://github.com/tc39/"))


def _is_of_intl(subject: Subject) -> bool:
    if subject.is_standard:
        return not any(url.startswith(_STANDARDS[0]) for url in subject.urls)
    return subject.proposal.spec == "402" if subject.proposal else subject.name.startswith("Intl")


def _clause_in(edition: Edition, subject: Subject) -> Clause | None:
    snapshot, key = edition.snapshot, api_key(subject.name)
    for url in subject.urls:
        anchor = unquote(url.partition("#")[2])
        # A proposal's page repeats ids of the standard's, for clauses that it would change.
        is_its_page = url.startswith(_STANDARDS) != edition.is_proposal
        is_new = anchor.startswith("prod-") or (key and key.lower().rpartition(".")[2] in anchor)
        if _is_of_tc39(url) and (is_its_page or is_new):
            raw = url.partition("#")[2]
            if clause := snapshot.holder(raw) or snapshot.holder(anchor):
                return clause
    clause = snapshot.find(subject.name) if key and not subject.name.islower() else None
    return clause if clause and key and key.rpartition(".")[2] in clause.title else None


def _built_ins(snapshot: Snapshot, key: str) -> list[str]:
    """The built-ins with this path, or with a member of this name."""
    names = (clause.title.partition(" (")[0].removeprefix("get ") for clause in snapshot.clauses)
    last = key.rpartition(".")[2]
    found = [
        it for it in names if "." in it and last in it and f".{api_key(it)}".endswith(f".{key}")
    ]
    return sorted(dict.fromkeys(found), key=lambda name: not name.startswith("Array."))
