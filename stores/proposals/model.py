"""Where proposals are listed, and what is known of each."""

from typing import Literal

import msgspec

Stage = Literal["0", "1", "2", "2.7", "3", "finished", "inactive"]
Spec = Literal["262", "402"]


class ProposalsFile(msgspec.Struct, frozen=True):
    path: str
    spec: Spec
    stage: Stage | None
    """The stage of every row, or None where `Stage N` headings give it."""


_STAGE_OF_FILE: dict[str, Stage | None] = {
    "README.md": None,
    "stage-1-proposals.md": "1",
    "stage-0-proposals.md": "0",
    "finished-proposals.md": "finished",
    "inactive-proposals.md": "inactive",
}
_FOLDER_OF_SPEC: dict[Spec, str] = {"262": "", "402": "ecma402/"}
PAGES = tuple(
    ProposalsFile(folder + name, spec, stage)
    for spec, folder in _FOLDER_OF_SPEC.items()
    for name, stage in _STAGE_OF_FILE.items()
)


class Link(msgspec.Struct, frozen=True, omit_defaults=True):
    text: str
    url: str | None = None


class Meeting(msgspec.Struct, frozen=True, omit_defaults=True):
    """A plenary that discussed the proposal. Its notes are published some weeks later."""

    date: str
    url: str | None = None


class Proposal(msgspec.Struct, frozen=True, omit_defaults=True):
    slug: str
    name: str
    stage: Stage
    spec: Spec
    authors: tuple[str, ...]
    champions: tuple[str, ...]
    source_file: str
    url: str | None = None
    parts: tuple[Link, ...] = ()
    """The proposals that were merged into this row, as with class fields."""
    reviewers: tuple[str, ...] = ()
    test262_flag: str | None = None
    test262_links: tuple[Link, ...] = ()
    """What the row says of its tests where that is no flag: a plan, a pull request, "none"."""
    publication_year: int | None = None
    rationale: str | None = None
    meeting_notes: tuple[Meeting, ...] = ()

    @property
    def repositories(self) -> tuple[str, ...]:
        """The names of its GitHub repositories, such as `proposal-temporal`."""
        urls = [part.url for part in self.parts] or [self.url]
        found = (repository_of(url) for url in urls if url)
        return tuple(name for name in found if name)

    @property
    def tc39_repository(self) -> str | None:
        """Its repository, if that is a `proposal-*` of TC39's own and so can be fetched."""
        owned = (self.url or "").lower().startswith(_TC39_PROPOSAL_URLS)
        return self.repositories[0] if owned else None


_TC39_PROPOSAL_URLS = ("https://github.com/tc39/proposal-", "https://tc39.es/proposal-")


def repository_of(url: str) -> str | None:
    match url.partition("#")[0].partition("?")[0].rstrip("/").split("/")[2:]:
        case ["github.com", _, name] | ["tc39.es", name]:
            return name.removesuffix(".git")
        case ["github.com", _, name, *_] if name.startswith("proposal-"):
            return name
        case _:
            return None
