"""The patterns of a .gitignore file, as gitignore(5) defines them. This reads no file."""

import os
import re
from collections.abc import Sequence

from msgspec import Struct

_PARTS = re.compile(
    r"(?P<folders>(?:^|(?<=/))(?:\*{2,}/)+)|(?P<all>(?:^|(?<=/))\*{2,}$)|(?P<star>\*+)"
    r"|\[(?P<negated>[!^]?+)(?P<members>\]?+(?:\[:[a-z]+:\]|\\.|[^]\\])*+)\]|\\?.",
    re.DOTALL,
)
_MEMBERS = re.compile(r"\[:(?P<named>[a-z]+):\]|\\?(?P<first>.)(?:-\\?(?P<last>.))?", re.DOTALL)
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "digit": "0-9",
    "lower": "a-z",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_NOTHING = "(?!)"


class IgnoreRule(Struct, frozen=True):
    pattern: re.Pattern[str]
    anchored: bool
    """Whether it is matched against the path from the rule's folder, rather than the last name."""
    folders_only: bool
    ignores: bool


def parse_gitignore(data: bytes) -> tuple[IgnoreRule, ...]:
    """The rules, the one that prevails first."""
    lines = os.fsdecode(data.removeprefix(b"\xef\xbb\xbf")).replace("\r\n", "\n").split("\n")
    return tuple(_rule(line) for line in reversed(lines) if line.strip(" ") and line[0] != "#")


def verdict_of(rules: Sequence[IgnoreRule], path: str, *, is_folder: bool) -> bool | None:
    """Whether the rules ignore a path below their folder; None where none of them speaks of it."""
    name = path.rpartition("/")[2]
    for rule in rules:
        applies = is_folder or not rule.folders_only
        if applies and rule.pattern.fullmatch(path if rule.anchored else name):
            return rule.ignores
    return None


def _rule(line: str) -> IgnoreRule:
    bare = line.rstrip(" ")
    if bare != line and (len(bare) - len(bare.rstrip("\\"))) % 2:
        bare += " "
    glob = bare.removeprefix("!").removesuffix("/")
    return IgnoreRule(
        pattern=re.compile(_translate(glob.removeprefix("/")), re.DOTALL),
        anchored="/" in glob,
        folders_only=bare.endswith("/"),
        ignores=not bare.startswith("!"),
    )


def _translate(glob: str) -> str:
    """A star that has another after it in the same name takes the least that it can, for good, so
    that a run of stars costs no backtracking."""
    regex = ""
    after_star: str | None = None
    for part in _PARTS.finditer(glob):
        if part["star"]:
            regex += "" if after_star is None else f"(?>[^/]*?{after_star})"
            after_star = ""
        elif after_star is None:
            regex += _translate_part(part)
        elif part[0] in ("/", "\\/"):
            regex += f"[^/]*{after_star}/"
            after_star = None
        else:
            after_star += _translate_part(part)
    return regex if after_star is None else f"{regex}[^/]*{after_star}"


def _translate_part(part: re.Match[str]) -> str:
    if part["folders"]:
        return "(?:[^/]+/)*"
    if part["all"]:
        return ".+"
    if part["members"] is not None:
        members = "".join(map(_translate_member, _MEMBERS.finditer(part["members"])))
        return f"(?!/)[{'^' if part['negated'] else ''}{members}]" if members else _NOTHING
    return {"?": "[^/]", "[": _NOTHING, "\\": _NOTHING}.get(part[0], re.escape(part[0][-1]))


def _translate_member(member: re.Match[str]) -> str:
    if member["named"]:
        return _CLASSES.get(member["named"], "")
    first, last = member["first"], member["last"] or member["first"]
    return f"{re.escape(first)}-{re.escape(max(first, last))}"
