"""What the specs, their editions and their commits are called, and where each is published."""

import re
from collections.abc import Iterable

from ...base.refusal import Refusal
from ...base.text import quoted
from ...vendor.edition_names import LATEST, MAIN, canonical, is_yearly
from ...vendor.repositories import Slot, row_of

Spec = str
"""An Ecma standard's number, or the short name of a project's own standard."""
SPECS: tuple[Spec, ...] = ("262", "402")
"""ECMAScript's own, which have yearly editions and which proposals extend."""
STANDARDS: tuple[Spec, ...] = (*SPECS, "426")
"""Those that can be fetched."""

LOCAL = "local"

_SPEC = re.compile(r"(?:ecma[-_ ]?)?([0-9]{3})")
_COMMIT = re.compile(r"[0-9a-fA-F]{4,64}|HEAD(?:[~^][0-9]{0,5}){0,8}")
_PAGE = re.compile(
    r"""(?:https?://)?
        (?: tc39\.(?:es|github\.io)/ (?: ecma(?P<spec>\d{3})\b (?:/(?:es)?(?P<year>20\d\d))?
                                      | (?P<proposal>proposal-[\w.-]+) )
          | (?: (?P<host>262|402)\.ecma-international\.org
              | (?:www\.)?ecma-international\.org/ecma-(?P<folder>262|402) )
            (?:/(?P<ordinal>\d{1,2})\b)? )""",
    re.VERBOSE | re.ASCII,
)
_URL = re.compile(
    r"(?:https?://|(?=[\w-]+(?:\.[\w-]+)+/.*#))(?P<host>[^/#\s]*)(?P<path>[^#\s]*)", re.I
)
_THIS_MACHINE = re.compile(r"(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?")
#: The year before each spec's first edition would have been, had there been one a year.
_YEAR_ZERO = {"262": 2009, "402": 2013}
# Fewer digits could be a year, or a word.
_SHORTEST_COMMIT_AS_EDITION = 7


def slot_of(spec: Spec, edition: str) -> Slot:
    return Slot(edition) if is_proposal(edition) else Slot(repository_of(spec), edition)


def repository_of(spec: Spec) -> str:
    return f"ecma{spec}"


def spec_in(slot: Slot) -> Spec | None:
    """None for a proposal, whose own text says which spec it extends."""
    return spec_of(slot.repository)


def documents(slots: Iterable[Slot]) -> list[Slot]:
    """Those that hold ecmarkup."""
    return [slot for slot in slots if spec_in(slot) or is_proposal(slot.repository)]


def spec_of(name: str) -> Spec | None:
    found = _SPEC.fullmatch(name)
    return found[1] if found and found[1] in STANDARDS else None


def spelling_of(given: str) -> Spec:
    """`404` for `ECMA-404`, whether or not there is such a spec."""
    name = given.strip().lower()
    return found[1] if (found := _SPEC.fullmatch(name)) else name


def title_of(spec: Spec) -> str:
    return f"ECMA-{spec}" if spec.isdecimal() else spec


def spec_named(given: str) -> Spec:
    if spec := spec_of(given.strip().lower()):
        return spec
    choices = "262 (ECMAScript), 402 (Intl) or 426 (source maps)"
    message = f"There is no spec {quoted(given)}. Choose {choices}."
    if is_proposal(given):
        message += " A proposal goes in `edition`."
    raise Refusal("invalid_argument", message, suggestions=list(STANDARDS))


def edition_named(given: str) -> str:
    """An edition's one spelling. Whether there is such an edition is the library's to say."""
    given = given.strip()
    if is_proposal(given) or (given.startswith("HEAD") and is_commit(given)):
        return given
    return canonical(given)


def is_proposal(edition: str) -> bool:
    row = row_of(edition)
    return row is not None and row.name == "proposal-NAME"


def is_commit(text: str) -> bool:
    return _COMMIT.fullmatch(text) is not None


def names_commit(edition: str) -> bool:
    long_enough = edition.startswith("HEAD") or len(edition) >= _SHORTEST_COMMIT_AS_EDITION
    return long_enough and is_commit(edition)


def public_page(spec: Spec, edition: str) -> str | None:
    """Where TC39 publishes an edition."""
    if is_proposal(edition):
        return f"https://tc39.es/{edition}/"
    if is_yearly(edition) and spec in SPECS:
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
    spec = _spec_on(page)
    year = page["year"] or (page["ordinal"] and _YEAR_ZERO[spec] + int(page["ordinal"]))
    return spec, f"es{year}" if year and asked == LATEST else edition


def _spec_on(page: re.Match[str]) -> Spec:
    return page["spec"] or page["host"] or page["folder"]


def unknown_url(name: str) -> bool:
    """Whether it is a URL, and of no document that can be fetched."""
    if page := _PAGE.match(name.strip()):
        return not page["proposal"] and _spec_on(page) not in STANDARDS
    return _URL.match(name.strip()) is not None


def may_be_page_of(name: str, spec: Spec, names: Iterable[str], location: str | None) -> bool:
    """Whether a URL can be of a document with these names, which says that it is at `location`.

    A fork's pages and a pull request's preview have the repository's name in their path.
    """
    url, own = _URL.match(name.strip()), _URL.match(location or "")
    if url is None or _THIS_MACHINE.fullmatch(url["host"]):
        return True
    if page := _PAGE.match(name.strip()):
        return bool(page["proposal"]) or _spec_on(page) == spec
    folders = url["path"].split("/")
    if own and own["host"] == url["host"] and url["path"].startswith(own["path"].rstrip("/")):
        return True
    return any(one in folders for one in names)


def unknown_document(url: str) -> Refusal:
    message = (
        f"{quoted(url)} is no page of a document that is served here. Those are "
        f"{', '.join(map(title_of, STANDARDS))}, TC39's proposals and the project's own."
    )
    return Refusal("unknown_document", message)
