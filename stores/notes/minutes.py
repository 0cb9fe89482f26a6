"""Cutting a day's minutes into agenda items, and finding what each concluded.

The note-takers' habits have changed since 2012. An item's heading may be of any level. Its
conclusion may have a heading of any level and of some thirty spellings, or only `Resolution:` at
the start of a paragraph. The template's placeholders are often left in, and the transcript often
runs on under the conclusion's heading.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from .model import FOLDER, Day, Item, Minute

Role = Literal["topic", "conclusion", "summary", "both", "withdrawn"]

_HEADING_OR_FENCE = re.compile(r"\n {0,3}(?:(#{1,6})[ \t]+([^\n]*)|(```|~~~)(?![^\n]*```))")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*\)")
_CONCLUSION_WORD = re.compile(r"conclus\w+|resol[ut]{2}\w+|con[cs]ensus|decision")
_LABEL_WORDS = {"and", "key", "next", "of", "points", "recommendation", "s", "speaker", "steps"}
_LABEL_WITH_TEXT = re.compile(
    r"(?:conclusions?(?:/resolution)?(?=:| \(| on )|resolutions?(?=:| stage)):?\s*(.+)", re.I
)
_INLINE_CONCLUSION = re.compile(
    r"\n(?:\*\*)?(?:Conclusion/Resolution|Conclusion|Resolution|Decision)"
    r"(?::(?:\*\*)?|(?:,[^\n*]*)?\*\*:?|(?=\n))\s*((?:[^\n]+\n?)+)"
)
# Delegates go by two to four capitals. These are the other things that are written so.
_NO_SPEAKER = r"(?!(?:PR|NOTE|TODO|TBD|API|AI|NB|EDIT|URL|FYI|JSON|WIP):)"
_REMARK = re.compile(
    rf"^(?:\*\*|Note |Meta )?{_NO_SPEAKER}[A-Z]{{2,4}}(?:(?:/|, ?)[A-Z]{{2,4}})*(?:\*\*)? ?:"
    r"|^>>|^New Topic:",
    re.M,
)
_PLACEHOLDER = re.compile(
    r"\A(?:[-*] +(?:a )?list\s+[-*] +of\s+[-*] +things\b|[-*] +list$)|^\[chat\]$"
    r"|^[-*?.\\ \t]+$|^\[[^]\n]+\]: \S+$",
    re.I | re.M,
)
_REPOSITORY = re.compile(r"(?:github\.com/[\w-]+|tc39\.es|\.github\.io)/([\w.-]*\w)")
_IMAGE_DATA = re.compile(r"data:image/[\w+]+;base64,[\w+/=]+")
_PRESENTERS = re.compile(r" \([A-Z]{2,3}(?:, [A-Z]{2,3})*\)$")
_MOST_OPENING = 1500


class _Section(msgspec.Struct, frozen=True):
    """A heading, and the text up to the next."""

    level: int
    title: str
    anchor: str
    line: int
    role: Role
    body: str

    @property
    def concludes(self) -> bool:
        return self.role in ("conclusion", "both")


def parse_day(path: str, text: str) -> Day:
    day = path.removeprefix(f"{FOLDER}/")
    sections = list(_sections(_IMAGE_DATA.sub("data:…", text.replace("\r\n", "\n"))))
    groups = _groups(sections)
    # What a breakout session concludes is not the committee's conclusion.
    session = next((s.title for s in sections[:2] if s.level == 1 and "Breakout" in s.title), None)
    # The day's own title stands over the list of those who came, which is no item.
    items = (g for g in groups if g[0].level > 1 or any(_REMARK.search(s.body) for s in g))
    return Day(path, tuple(minute for group in items for minute in _minutes(day, group, session)))


def remarks(text: str) -> list[str]:
    """A text cut where another person speaks, or a heading stands."""
    marks = (*_REMARK.finditer(text), *re.finditer(r"^#+ ", text, re.M))
    starts = sorted({0, *(mark.start() for mark in marks)})
    parts = (text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True))
    return [part.strip() for part in parts if part.strip()]


def _sections(text: str) -> Iterator[_Section]:
    text = "\n" + text
    headings = _headings(text)
    yield _Section(1, "Opening", "", 1, "topic", text[: headings[0].start()] if headings else text)
    uses = Counter[str]()
    line = counted = 0
    for found, following in zip(headings, [*headings[1:], None], strict=False):
        line += text.count("\n", counted, found.start() + 1)
        counted = found.start() + 1
        level, title = len(found[1]), _LINK.sub(r"\1", found[2]).strip()
        slug = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        anchor = f"{slug}-{uses[slug]}" if uses[slug] else slug
        uses[slug] += 1
        body = text[found.end() : following.start() if following else None]
        role = _role(title)
        if role == "topic" and level > 2 and (label := _LABEL_WITH_TEXT.fullmatch(title)):
            role, title, body = "conclusion", "Conclusion", f"\n{label[1]}{body}"
        links = "".join(f"\n{link[0]}" for link in _LINK.finditer(found[2]))
        yield _Section(level, " ".join(title.split()), anchor, line, role, links + body)


def _headings(text: str) -> list[re.Match[str]]:
    """Where a fence is left open there is no telling what is code, and a `##` is taken as meant."""
    marks = list(_HEADING_OR_FENCE.finditer(text))
    outside: list[re.Match[str]] = []
    fence = None
    for mark in marks:
        if mark[3] and fence in (None, mark[3]):
            fence = None if fence else mark[3]
        elif mark[1] and not fence:
            outside.append(mark)
    if fence is None:
        return outside
    return [mark for mark in marks if mark[1] and (len(mark[1]) > 1 or mark is marks[0])]


def _role(title: str) -> Role:
    words = [word for word in re.findall(r"[a-z]+", title.lower()) if word not in _LABEL_WORDS]
    concluding = [word for word in words if _CONCLUSION_WORD.fullmatch(word)]
    if not words or len(concluding) + words.count("summary") < len(words):
        return "topic"
    if title.startswith("~~"):
        return "withdrawn"
    if "summary" in words:
        return "both" if concluding else "summary"
    return "conclusion"


def _groups(sections: Sequence[_Section]) -> list[list[_Section]]:
    """Each topic of the first two levels, with what stands under it."""
    groups: list[list[_Section]] = []
    for section in sections:
        if section.role == "topic" and (section.level <= 2 or groups[-1][0].level == 1):
            groups.append([])
        groups[-1].append(section)
    return groups


def _minutes(day: str, group: Sequence[_Section], session: str | None) -> Iterator[Minute]:
    """A topic's subheadings are only its slides, unless one follows a conclusion or has its own
    presenters."""
    first = next((at for at, section in enumerate(group) if section.concludes), len(group))
    is_several = any(section.role == "topic" for section in group[first:]) or any(
        _PRESENTERS.search(section.title) for section in group[1:]
    )
    starts = [at for at, s in enumerate(group) if at == 0 or (is_several and s.role == "topic")]
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        title = group[start].title
        above = [each for each in (session, group[0].title) if each and each not in title]
        yield _minute(day, ": ".join([*above, title]), group[start:end])


def _minute(day: str, title: str, sections: Sequence[_Section]) -> Minute:
    head = sections[0]
    parts = (f"\n{'#' * s.level} {s.title}{s.body}" for s in sections[1:])
    text = (head.body + "".join(parts)).strip()
    concluding = [section for section in sections if section.concludes]
    conclusion = _recorded([section.body for section in concluding])
    if not concluding:
        conclusion = _recorded(_INLINE_CONCLUSION.findall(text))
    spoken = [said for s in concluding for said in remarks(s.body) if _REMARK.match(said)]
    opening = _REMARK.split(head.body[:_MOST_OPENING], maxsplit=1)[0]
    item = Item(
        day=day,
        line=head.line,
        title=title,
        anchors=tuple(section.anchor for section in sections),
        repositories=tuple(dict.fromkeys(_REPOSITORY.findall(opening.lower()))),
        conclusion=conclusion,
        with_summary=any(s.role == "both" and _recorded([s.body]) for s in concluding),
        summary=_recorded([section.body for section in sections if section.role == "summary"]),
        closing_remark=spoken[0] if spoken and not conclusion else None,
    )
    return Minute(item, text)


def _recorded(bodies: Sequence[str]) -> str | None:
    """What was written down under headings, up to where someone speaks again."""
    written = (_REMARK.split(body.strip(), maxsplit=1)[0] for body in bodies)
    lines = (line.rstrip() for text in written for line in _PLACEHOLDER.sub("", text).split("\n"))
    return "\n".join(filter(None, lines)) or None
