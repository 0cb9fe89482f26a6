"""The productions of an `<emu-grammar>`, which is written in grammarkdown."""

import re
from collections.abc import Iterator

from ..model import Edit, Production

_EDIT_TAG = re.compile(r"</?(?:ins|del)>")
_TAGS = r"(?:</?(?:ins|del)>[ \t]*)*+"
_HEAD = re.compile(
    rf"""(?:<(?P<edit>ins|del)>)? (?P<name>[^\W\d]\w*+) [ \t]*+ (?P<after_name>{_TAGS})
         (?:\[(?P<parameters>[^\]]*+)\])? [ \t]*+ {_TAGS}
         (?P<separator>:{{1,3}}) (?!:) [ \t]*+ (?P<one_of>one[ \t]+of\b)? (?P<rest>.*)""",
    re.VERBOSE,
)
_LABEL = re.compile(r" #([\w-]+)(?=(?:</ins>|</del>)?$)")


def without_edits(text: str) -> str:
    """The text with its `<ins>` and `<del>` tags removed, and all that they hold kept."""
    return _EDIT_TAG.sub("", text) if "<" in text else text


def parse_grammar(text: str) -> tuple[Production, ...]:
    """Lines before any production's head, as in a quoted right side, get an empty nonterminal."""
    groups: list[tuple[re.Match[str] | None, list[str]]] = []
    for line in text.split("\n"):
        line = " ".join(line.split())
        line = line.partition(" //")[0]
        if not line or line.startswith("//"):
            continue
        if head := _HEAD.match(line):
            rest = head["rest"].strip()
            if head["edit"]:
                rest = rest.removesuffix(f"</{head['edit']}>").strip()
            groups.append((head, [rest] if rest else []))
        elif groups:
            groups[-1][1].append(line)
        else:
            groups.append((None, [line]))
    return tuple(_production(head, lines) for head, lines in groups)


def _production(head: re.Match[str] | None, rhs: list[str]) -> Production:
    if head is None:
        return Production("", (), "", tuple(rhs))
    edit: Edit | None = None
    if head["edit"]:
        edit = "ins" if head["edit"] == "ins" else "del"
        rhs = [line.removeprefix(f"<{edit}>").removesuffix(f"</{edit}>") for line in rhs]
    labels = ()
    if head["one_of"]:
        rhs = [terminal for line in rhs for terminal in _terminals(line)]
    elif any(" #" in line for line in rhs):
        labels = tuple(found[1] if (found := _LABEL.search(line)) else "" for line in rhs)
        rhs = [_LABEL.sub("", line) for line in rhs]
    parameters = [name.strip() for name in (head["parameters"] or "").split(",") if name.strip()]
    if head["after_name"].strip() in ("<ins>", "<del>"):
        tag = head["after_name"].strip()
        parameters = [f"{tag}{name}</{tag[1:]}" for name in parameters]
    return Production(
        head["name"],
        tuple(parameters),
        head["separator"],
        tuple(rhs),
        bool(head["one_of"]),
        labels if any(labels) else (),
        edit,
    )


def _terminals(line: str) -> Iterator[str]:
    """The terminals of a `one of` line, each within the edit that holds it."""
    tag = None
    for word in line.split():
        tag = word[1:4] if word.startswith(("<ins>", "<del>")) else tag
        yield f"<{tag}>{without_edits(word)}</{tag}>" if tag else word
        tag = None if word.endswith(("</ins>", "</del>")) else tag


def alternatives(production: Production) -> list[str]:
    """The production written out, one whole line for each alternative."""
    parameters = f"[{', '.join(production.parameters)}]" if production.parameters else ""
    head = f"{production.nonterminal}{parameters} {production.separator}"
    sides = [" ".join(("one of", *production.rhs))] if production.one_of else production.rhs
    lines = [f"{head} {side}".strip() for side in sides or ("",)]
    if edit := production.edit:
        return [f"<{edit}>{line}</{edit}>" for line in lines]
    return lines


def nonterminal_of(alternative: str) -> str:
    head = _HEAD.match(alternative)
    return head["name"] if head else ""
