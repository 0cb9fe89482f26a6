"""Marks: what a draft's text says about links, until a snapshot writes it out.

A mark is `OPEN target BODY text CLOSE`, and marks nest. The three are Unicode noncharacters, which
are set aside for such use, and they pass through JSON unescaped, so that a whole encoded clause
can be written out with one substitution.
"""

import re
from collections.abc import Callable, Iterator

OPEN, BODY, CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
#: A line break that outlasts the collapsing of white space. It never reaches a draft.
BREAK = "\ufdd3"
#: Holds the place of a table within a step. It never reaches a draft.
TABLE = "\ufdd4"

# The first character of a target says what it is.
ID = "#"
TITLE_OF_ID = "^"
OPERATION = "!"
#: `Name`, or `Name label` for one alternative.
PRODUCTION = "&"
#: `table 1`: the clause's own first table.
OWN_LABEL = "@"
URL = ">"
GRAMMAR = "="
NO_LINK = "-"

#: The marks' characters as a source might spell them.
IN_SOURCE = re.compile(rb"\xef\xb7[\x90-\x94]|&#(?:[xX]0*[fF][dD][dD][0-4]|0*6497[6-9]|0*64980)")

_UNSAFE_IN_TARGET = re.compile(r'["\\\x00-\x1f]')
_MARK = re.compile(f'{OPEN}([^{BODY}"]*){BODY}({CLOSE})?|{CLOSE}')
_UNLABELLED = re.compile(f'{OPEN}[{ID}{TITLE_OF_ID}]([^{BODY}"]*){BODY}{CLOSE}')


def mark(target: str, text: str = "") -> str:
    return f"{OPEN}{_UNSAFE_IN_TARGET.sub('?', target)}{BODY}{text}{CLOSE}"


def write_out(text: str, label: Callable[[str], str] = lambda target: "") -> str:
    """Remove the marks, and put a label in place of each that has no text."""
    if OPEN not in text:
        return text
    return _MARK.sub(lambda found: label(found[1]) if found[2] else "", text)


def unlabelled_ids(text: str) -> list[str]:
    """The ids that the empty references point at."""
    return _UNLABELLED.findall(text)


def spans(text: str) -> Iterator[tuple[str | None, str]]:
    """Each mark's target with the text that it begins with, and None with unmarked text."""
    depth, at, target = 0, 0, None
    for found in _MARK.finditer(text):
        if target is not None or not depth:
            yield target, text[at : found.start()]
        at, target = found.end(), found[1]
        if found[2]:
            yield target, ""
            target = None
        else:
            depth = max(0, depth - 1) if target is None else depth + 1
    if not depth:
        yield None, text[at:]


def tidy(text: str) -> str:
    """Collapse white space as a browser does."""
    text = text.strip()
    if "  " in text or not text.isprintable():
        text = " ".join(text.split())
    if "</" in text:
        text = text.replace("</ins> <ins>", " ").replace("</del> <del>", " ")
    if BREAK in text:
        lines = (line.strip(" ") for line in text.split(BREAK))
        text = "\n".join(line for line in lines if line)
    return text
