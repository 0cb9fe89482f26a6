"""A day of a meeting, its agenda items, and how they are named."""

import re
from urllib.parse import unquote

import msgspec

FOLDER = "meetings"
BASE_URL = f"https://github.com/tc39/notes/blob/HEAD/{FOLDER}/"

# These only repeat or list what the days' own files hold.
_DIGESTS = ("readme.md", "summary.md", "toc.md")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAY = re.compile(rf"(\d{{4}})-(\d\d)/(?:({'|'.join(_MONTHS)})[a-z]*-(\d\d?)\b)?")
_ID = re.compile(r"(\d{4}-\d\d/[^/#?]+?)(?:\.md|\.html)?(?:\?[^#]*)?(?:#(.*))?$")


class Item(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    day: str
    """Its file, from the meetings' folder: `2023-11/november-27.md`."""
    line: int
    title: str
    anchors: tuple[str, ...]
    """GitHub's names for its heading, and then for the headings within it."""
    repositories: tuple[str, ...] = ()
    """The proposals that it links to before anyone speaks."""
    conclusion: str | None = None
    with_summary: bool = False
    """Whether one heading stands over the conclusion and the speaker's summary."""
    summary: str | None = None
    closing_remark: str | None = None
    """What someone said, where the minutes have that in place of a conclusion."""

    @property
    def id(self) -> str:
        return f"{self.day}#{self.anchors[0]}"

    @property
    def date(self) -> str:
        return date_of(self.day)


class Minute(msgspec.Struct, frozen=True, array_like=True):
    item: Item
    text: str
    """All that stands under its heading."""


class Day(msgspec.Struct, frozen=True, omit_defaults=True):
    path: str
    minutes: tuple[Minute, ...] = ()
    problem: str | None = None
    """Why the file could not be read."""


def is_day(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return path.isprintable() and "/." not in path and name.endswith(".md") and name not in _DIGESTS


def date_of(day: str) -> str:
    """A meeting may run into the next month. Where a file's name has no day, this has none."""
    found = _DAY.match(day.lower())
    if found is None or found[3] is None:
        return f"{found[1]}-{found[2]}" if found else ""
    month = _MONTHS.index(found[3]) + 1
    year = int(found[1]) + (found[2] == "12" and month == 1)
    return f"{year}-{month:02}-{int(found[4]):02}"


def place_of(name: str) -> tuple[str, str] | None:
    """The day and the anchor in an item's id, its path or its URL."""
    found = _ID.search(unquote(name.strip()))
    return (f"{found[1]}.md", (found[2] or "").lower()) if found else None
