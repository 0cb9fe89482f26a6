"""An open edition, and the small summary of one that stands in for it in listings."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...base.refusal import Refusal
from ...base.stamp import Stamp
from ..model import Clause
from ..names import directory_keys
from ..snapshot import Snapshot
from .git_objects import Commit
from .names import Spec, may_be_page_of, public_page, repository_of

_ECMA = re.compile(r"ECMA.?([0-9]{3})\b", re.IGNORECASE)
_ECMA_PAGE = re.compile(r"/ecma-?([0-9]{3})/?$")


class Edition(msgspec.Struct, frozen=True, kw_only=True):
    spec: Spec
    """The spec that the document is, or that a proposal extends."""
    edition: str
    """With aliases resolved: `es2025`, `main`, `local`, `proposal-x`, or a commit's revision."""
    snapshot: Snapshot
    stamp: Stamp
    is_proposal: bool = False
    folder: Path | None = None
    """The checkout that it was read from, or through."""
    head: Commit | None = None
    """The commit that it was read from, or that its checkout is on."""
    git_problem: Refusal | None = None
    """Why a checkout that is in a repository has no `head`."""

    @property
    def commit(self) -> str | None:
        """Set where it was read from a commit rather than from files."""
        return self.head.id if self.head and self.stamp.source == "git" else None

    @property
    def base_url(self) -> str | None:
        """The public page on which `#id` finds a clause."""
        return public_page(self.spec, self.edition)

    def has_page(self, name: str) -> bool:
        """False for the URL of some other document. Any name that is no URL passes."""
        names = [repository_of(self.spec), self.edition, self.folder.name if self.folder else "."]
        return may_be_page_of(name, self.spec, names, self.snapshot.metadata.get("location"))

    @property
    def version(self) -> str:
        """Changes whenever an answer from this edition could."""
        return f"{self.snapshot.digest}@{self.stamp.revision}"


def identify(snapshot: Snapshot, asked: Spec) -> tuple[Spec, bool]:
    """The spec that a document is or extends, by its own metadata, and whether it is a proposal."""
    metadata = snapshot.metadata
    shortname, status = metadata.get("shortname", ""), metadata.get("status")
    is_spec = "stage" not in metadata and status != "proposal"
    if found := _ECMA.match(shortname) or _ECMA_PAGE.search(metadata.get("location", "")):
        return found[1], not is_spec
    if is_spec and status and shortname and "proposal" not in shortname.lower():
        return shortname.lower(), False
    return "402" if _is_about_intl(snapshot) else asked, True


def _is_about_intl(snapshot: Snapshot) -> bool:
    if re.search(r"\bIntl\b", snapshot.metadata.get("title", "")):
        return True
    built_ins = [c.title for c in snapshot.clauses if c.kind == "built-in function"]
    return 2 * sum("Intl." in title for title in built_ins) > len(built_ins)


class Chapter(NamedTuple):
    id: str
    number: str
    title: str


class Contents(msgspec.Struct, frozen=True, kw_only=True):
    """What listings and first-edition lookups need to know of a snapshot."""

    spec: Spec
    """As the document itself has it."""
    title: str
    table_count: int
    production_count: int
    chapters: tuple[Chapter, ...]
    names: Mapping[str, str]
    """Each clause's id, with its name where no other clause has that name, else with nothing."""
    directory: str
    """A line for each name in lower case, with a tab and its clause's id. One string is small."""

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Contents":
        names = {clause.id: name_of(clause) for clause in snapshot.clauses}
        uses = Counter(names.values())
        return cls(
            spec=identify(snapshot, "262")[0],
            title=snapshot.metadata.get("title", ""),
            table_count=snapshot.table_count,
            production_count=snapshot.production_count,
            chapters=tuple(Chapter(c.id, c.number, c.title) for c in snapshot.children(None)),
            names={key: name if uses[name] == 1 else "" for key, name in names.items()},
            directory="".join(f"\n{key}\t{at}" for key, at in snapshot.names.directory()) + "\n",
        )

    def find(self, name: str) -> str | None:
        """The id of the clause that bears a name. Letter case aside, it is as `Snapshot.find`."""
        for key in directory_keys(name):
            if (at := self.directory.find(f"\n{key}\t")) >= 0:
                return self.directory[at + len(key) + 2 : self.directory.index("\n", at + 1)]
        return None


def name_of(clause: Clause) -> str:
    """A clause's title without what editors respell: its parameters, spacing and letter case."""
    return "".join((clause.aoid or clause.title.partition("(")[0]).split()).casefold()


class Outline(msgspec.Struct, frozen=True, kw_only=True):
    """A document's contents, and where they were read from."""

    stamp: Stamp
    commit: str | None
    bytes_on_disk: int
    contents: Contents
    git_failed: bool = False


class EditionSummary(Outline, frozen=True, kw_only=True):
    """An edition that is on this machine."""

    spec: Spec
    edition: str
    fetched_at: str | None = None

    @property
    def clause_count(self) -> int:
        return len(self.contents.names)

    @property
    def chapters(self) -> tuple[Chapter, ...]:
        return self.contents.chapters
