"""Finding the values that follow a secret's name: in a pair, a header, a flag, JSON or prose."""

import re
from collections.abc import Iterator

from . import rules
from .rules import Secrecy
from .spans import Span
from .words import is_opaque, is_placeholder, is_random, is_readable, is_word, secrecy_of

# A value is judged by its beginning, so that one that is passed over costs a bounded time.
_JUDGED = 128

_COLOUR = r"(?:(?:\x1b|\\u001b)\[[\d;]{1,12}m)"
_NAME = re.compile(
    rf"{_COLOUR}|\\[nrt]|(?P<name>(?:(?i:api|access|secret|private|license|card|verification) "
    r"(?=(?i:key|number|code)\b))?[A-Za-z_][\w.-]*+)",
    re.ASCII,
)
_LINK = re.compile(
    rf"""(?P<closed>\\{{0,3}}["'`]\]?|\])?{_COLOUR}?"""
    r"""(?:(?P<sign> {0,8}(?:=>|:=|=(?![=>])|:(?!:))[ \t]{0,8})"""
    r"""|(?P<pair>(?<=["']), ?(?:\\?["']?value\\?["']?: ?)?(?=\\?["'])|(?<=") value=|>(?=[^\s<]))"""
    r"""|(?P<prose> (?:(?:is|was|of|to):? )?))"""
    rf"{_COLOUR}?"
)
_QUOTE = re.compile(r"""\\{0,3}["'`]""")
_SCHEME = re.compile(rf"(?:{rules.SCHEMES}) +(?=\S)", re.IGNORECASE)
# It ends at a space, or where the next pair begins. A password may hold any punctuation.
_BARE = re.compile(
    r"""(?:[^\s,;&"<\x1b\\]|[,;&](?![\w.-]{1,40}[=:]|["'\s]|$)|<(?!/)|\\(?![nr"]|u001b))*+"""
)
_LINE = re.compile(r"""[^\n"]*+""")
_EMPTY = re.compile(r"\[(?:redacted|withheld|depth|circular|object|array)|\[\]|\{[{}]", re.I)
_BRACKET = re.compile(r"[\[\]{}]")
_COOKIE = re.compile(r"""(?:; ?)?([^\s;="']{1,128})=("[^"\s;]*+"|[^\s;"']*+)|; ?[\w-]++(?!=)""")
_COOKIE_SETTINGS = ("path", "domain", "expires", "max-age", "samesite", "priority")
# A call, a member, the start of a function, or a type that is named after what it holds.
_EXPRESSION = re.compile(
    r"!*[A-Za-z_$]+(?:(?:\??\.#?[A-Za-z_$]+)++!?$|(?:\??\.#?[\w$]+)*+[(\[<])|[(<][A-Za-z]*\??$"
    r"|(?=[A-Z])(?:[A-Z][a-z]+)*(?:Token|Key|Signature|Cookie)$"
)
_DECLARED = re.compile(r"\b(?:const|let|var|type) $")
_SENTENCE = re.compile(r" [a-z]+\b(?![=:])")
_PATH = re.compile(r"(?:~|\.\.?)?/(?:$|[a-z:*._-][\w.@:*-]*(?:/|$)|Users/)|[A-Z]:\\")


def find_named(text: str) -> Iterator[Span]:
    done = 0
    for found in _NAME.finditer(text):
        secrecy = secrecy_of(found["name"]) if found["name"] and found.start() >= done else None
        if secrecy in (None, Secrecy.PUBLIC):
            continue
        if link := _LINK.match(text, found.end()):
            for span in _values(text, found, link, secrecy):
                done = span[1]
                yield span


def _values(
    text: str, name: re.Match[str], link: re.Match[str], secrecy: Secrecy
) -> Iterator[Span]:
    """What is secret of the value that follows a name."""
    before, start = text[max(0, name.start() - 8) : name.start()], link.end()
    if link["pair"] == ">" and not before.endswith("<"):
        return
    if link["pair"] and link["pair"].strip() == "," and not re.search(r"""\[ ?\\?["']$""", before):
        return
    if quote := _QUOTE.match(text, start):
        start = quote.end()
    elif _DECLARED.search(before) and not text[start : start + 1].isdigit():
        return  # In source code, only a literal is a value.
    if secrecy is Secrecy.COOKIES and (cookies := list(find_cookies(text, start))):
        yield from cookies
        return
    if scheme := _SCHEME.match(text, start):
        start = scheme.end() if secrecy is Secrecy.TOKEN and not link["prose"] else start
    if not quote and text.startswith(("[", "{"), start):
        is_list = text.startswith(("['", '["', "[ '", '[\\"'), start)
        is_whole = secrecy is not Secrecy.POSSIBLE and (is_list or secrecy is not Secrecy.TOKEN)
        if is_whole and link["sign"] and not _EMPTY.match(text, start):
            yield start, _closing(text, start)
        return

    def end(limit: int) -> int:
        if quote:
            return _closing_quote(text, start, quote[0], limit)
        return _end_of_bare(text, start, secrecy is Secrecy.PHRASE, limit)

    value = text[start : end(start + _JUDGED)]
    if is_placeholder(value):
        return
    if link["prose"] and not before.endswith("--"):
        is_secret = _is_secret_in_prose(value, secrecy, quoted=bool(quote))
    elif quote or link["pair"] or link["prose"] or link["sign"] == "=" or scheme:
        is_secret = is_secret_value(value, secrecy) and not value.startswith("--")
    else:
        is_secret = is_secret_value(value, secrecy) and not _is_prose_or_code(
            text, start, value, secrecy, tight=link["sign"] == ":" and not link["closed"]
        )
    if is_secret:
        yield start, end(len(text))


def is_secret_value(value: str, secrecy: Secrecy | None) -> bool:
    """Whether a value is secret, given what its name announces."""
    if secrecy in (None, Secrecy.PUBLIC) or is_placeholder(value):
        return False
    if _PATH.match(value) and (value.count("/") > 1 or is_readable(value)) and not is_random(value):
        return False
    return is_opaque(value) if secrecy is Secrecy.POSSIBLE else True


def _is_secret_in_prose(value: str, secrecy: Secrecy, *, quoted: bool) -> bool:
    """After `invalid token` or `the password is`, most words are only the rest of the sentence."""
    if secrecy is Secrecy.POSSIBLE or re.match(r"[(/]|[\w.-]+[=(:]", value):
        return False
    if secrecy is not Secrecy.TOKEN and re.fullmatch(r"\d{4,}|[A-Za-z]{3,}[\d!@#$%*]+", value):
        return True
    return is_opaque(value, 6) or (quoted and secrecy in (Secrecy.PASSWORD, Secrecy.PHRASE))


def _is_prose_or_code(text: str, start: int, value: str, secrecy: Secrecy, *, tight: bool) -> bool:
    """After `token: ` or `token = `, a value may be a sentence, a type or an expression."""
    if (expression := _EXPRESSION.match(value)) and is_readable(expression[0]):
        return True
    if tight and re.fullmatch(r"\d+:\d+", value):  # A line and a column.
        return True
    if secrecy is not Secrecy.TOKEN or not is_word(value):
        return False
    return tight or bool(_SENTENCE.match(text, start + len(value), start + _JUDGED))


def _end_of_bare(text: str, start: int, whole_line: bool, limit: int) -> int:
    found = (_LINE if whole_line else _BARE).match(text, start, limit)
    return start + len(found[0].rstrip(".,;:)]}'`") if found else "")


def _closing_quote(text: str, start: int, quote: str, limit: int) -> int:
    """Where a quoted value ends, which is the end of the text if that was cut."""
    end = text.find(quote, start, limit)
    while end > start and text[end - 1] == "\\" and text[end - 2] != "\\":
        end = text.find(quote, end + 1, limit)
    return min(limit, len(text)) if end < 0 else end


def _closing(text: str, start: int) -> int:
    depth = 0
    for bracket in _BRACKET.finditer(text, start):
        depth += 1 if bracket[0] in "[{" else -1
        if depth == 0:
            return bracket.end()
    return len(text)


def find_cookies(text: str, start: int = 0) -> Iterator[Span]:
    """The values of a `Cookie` or `Set-Cookie` header that begins at `start`."""
    while found := _COOKIE.match(text, start):
        start = found.end()
        if found[2] and found[1].lower() not in _COOKIE_SETTINGS:
            yield found.span(2)
