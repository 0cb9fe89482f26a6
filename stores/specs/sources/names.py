"""What specs, editions and repositories are called: by people, in the vendor folder, upstream."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from ...base.refusal import Refusal
from ...base.text import quoted

Spec = Literal["262", "402"]
SPECS: tuple[Spec, ...] = ("262", "402")
SUITES = ("test262", "proposals")
"""The repositories in the vendor folder that hold no ecmarkup."""

MAIN = "main"
LATEST = "latest"
LOCAL = "local"

_ALIASES = {
    **dict.fromkeys((LATEST, "current", "stable"), LATEST),
    **dict.fromkeys((MAIN, "draft", "next", "esnext", "es-next", "head", "working"), MAIN),
    LOCAL: LOCAL,
}
_SPEC = re.compile(r"(?:ecma[-_ ]?)?(262|402)")
_YEAR = re.compile(r"(?:(?:es|ecmascript)[-_ ]?)?([0-9]{4})")
_YEARLY = re.compile(r"es[0-9]{4}")
_PROPOSAL = re.compile(r"proposal-[A-Za-z0-9][A-Za-z0-9._-]{0,90}")
_FOLDER = re.compile(r"ecma(262|402)-([a-z0-9][a-z0-9._-]*)")
_COMMIT = re.compile(r"[0-9a-fA-F]{4,64}|HEAD(?:[~^][0-9]{0,5}){0,8}")
_PAGE = re.compile(
    r"""(?:https?://)?
        (?: tc39\.(?:es|github\.io)/ (?: ecma(?P<spec>262|402) (?:/(?:es)?(?P<year>20\d\d))?
                                      | (?P<proposal>proposal-[\w.-]+) )
          | (?: (?P<host>262|402)\.ecma-international\.org
              | (?:www\.)?ecma-international\.org/ecma-(?P<folder>262|402) )
            (?:/(?P<ordinal>\d{1,2})\b)? )""",
    re.VERBOSE | re.ASCII,
)
#: The year before each spec's first edition would have been, had there been one a year.
_YEAR_ZERO = {"262": 2009, "402": 2013}
# Fewer digits could be a year, or a word.
_SHORTEST_COMMIT_AS_EDITION = 7


class Slot(NamedTuple):
    """A place in the vendor folder, which a checkout may fill."""

    repository: str
    """Its name upstream: `ecma262`, `test262`, `proposal-temporal`."""
    edition: str | None = None
    """None for all but the two specs."""

    @classmethod
    def of(cls, spec: Spec, edition: str) -> "Slot":
        return cls(edition) if is_proposal(edition) else cls(f"ecma{spec}", edition)

    @classmethod
    def in_folder(cls, name: str) -> "Slot | None":
        if found := _FOLDER.fullmatch(name):
            return cls(f"ecma{found[1]}", found[2])
        return cls(name) if name in SUITES or is_proposal(name) else None

    @property
    def spec(self) -> Spec | None:
        return None if self.edition is None else "402" if self.repository == "ecma402" else "262"

    @property
    def name(self) -> str:
        """What a caller gives as `edition`."""
        return self.edition or self.repository

    @property
    def folder(self) -> str:
        return f"{self.repository}-{self.edition}" if self.edition else self.repository

    @property
    def subject(self) -> str:
        return f"{self.spec}/{self.edition}" if self.edition else self.repository

    @property
    def is_document(self) -> bool:
        return self.repository not in SUITES

    @property
    def moves(self) -> bool:
        """Whether upstream goes on changing it, so that it is refreshed while in use."""
        return self.edition in (None, MAIN)

    @property
    def command(self) -> str:
        what = f"{self.spec} --edition {self.edition}" if self.edition else self.repository
        return f"groundwire fetch {what}"


def spec_of(name: str) -> Spec | None:
    found = _SPEC.fullmatch(name)
    return found and ("262" if found[1] == "262" else "402")


def spec_named(given: str) -> Spec:
    if spec := spec_of(given.strip().lower()):
        return spec
    message = f"There is no spec {quoted(given)}. Choose 262 (ECMAScript) or 402 (Intl)."
    if is_proposal(given):
        message += " A proposal goes in `edition`."
    raise Refusal("invalid_argument", message, suggestions=list(SPECS))


def edition_named(given: str) -> str:
    """An edition's one spelling. Whether there is such an edition is the library's to say."""
    given = given.strip()
    if is_proposal(given) or (given.startswith("HEAD") and is_commit(given)):
        return given
    name = given.lower()
    if found := _YEAR.fullmatch(name):
        return f"es{found[1]}"
    return _ALIASES.get(name, name)


def is_yearly(edition: str) -> bool:
    return _YEARLY.fullmatch(edition) is not None


def is_proposal(edition: str) -> bool:
    return _PROPOSAL.fullmatch(edition) is not None


def is_commit(text: str) -> bool:
    return _COMMIT.fullmatch(text) is not None


def names_commit(edition: str) -> bool:
    long_enough = edition.startswith("HEAD") or len(edition) >= _SHORTEST_COMMIT_AS_EDITION
    return long_enough and is_commit(edition)


def in_order(editions: Iterable[str]) -> list[str]:
    """Oldest first, then `main`, then whatever else a user keeps."""
    return sorted(set(editions), key=lambda name: (not is_yearly(name), name != MAIN, name))


def newest(editions: Iterable[str]) -> str | None:
    return next(filter(is_yearly, sorted(editions, reverse=True)), None)


def public_page(spec: Spec, edition: str) -> str | None:
    """Where TC39 publishes an edition."""
    if is_proposal(edition):
        return f"https://tc39.es/{edition}/"
    if is_yearly(edition):
        return f"https://tc39.es/ecma{spec}/{edition.removeprefix('es')}/"
    return f"https://tc39.es/ecma{spec}/" if edition == MAIN else None


def named_by_url(name: str, spec: str, edition: str) -> tuple[str, str]:
    """A public page says which spec it is in, and which edition unless another was asked for."""
    page = _PAGE.match(name.strip())
    if page is None:
        return spec, edition
    asked = edition_named(edition)
    if page["proposal"]:
        return spec, page["proposal"] if asked == LATEST else edition
    if asked not in (LATEST, MAIN) and not is_yearly(asked):
        return spec, edition
    spec = page["spec"] or page["host"] or page["folder"]
    year = page["year"] or (page["ordinal"] and _YEAR_ZERO[spec] + int(page["ordinal"]))
    return spec, f"es{year}" if year and asked == LATEST else edition


def without_credentials(text: str) -> str:
    """A URL, or a message with URLs in it, fit to show and to store."""
    return re.sub(r"(?<=://)[^/@\s]*@", "", text)
