"""Which declared path a concrete URL would reach, by the rules of Fastify's default router.

This is an inference. The graph records neither router options nor a mount prefix, and a
parameter's regular expression is JavaScript's and the app's, so it is not run here.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote

import msgspec

# `::` is a literal colon. A name ends at `-`, `.` or the bracket that opens its expression.
_PIECE = re.compile(r"::|:([^-.(]+)(\(.*?\)(?=$|[-.]))?|[^:]+|:")
_END_OF_LITERAL = re.compile(r"/?[:*]")
_LITERAL, _MIXED, _PARAMETER, _WILDCARD = range(4)


class Match(msgspec.Struct, frozen=True):
    path: str
    params: dict[str, str]
    unchecked: bool
    """Whether a parameter has a regular expression that the value may fail."""


class _Segment(msgspec.Struct, frozen=True):
    """Literal text around parameters: `literals` has one more entry than `names`."""

    literals: tuple[str, ...]
    names: tuple[str, ...]
    constrained: bool
    kind: int

    @property
    def rank(self) -> tuple[bool, int, int]:
        """The router tries literal text first, so the longer opening wins, and then the kind."""
        return self.kind != _LITERAL, -len(self.literals[0]), self.kind

    def bind(self, text: str) -> dict[str, str] | None:
        if not self.names:
            return {} if text == self.literals[0] else None
        first, *between, last = self.literals
        if not (text.startswith(first) and text[len(first) :].endswith(last)):
            return None
        rest = text[len(first) : len(text) - len(last)]
        values: list[str] = []
        for separator in reversed(between):
            rest, found, value = rest.rpartition(separator or "/")
            if not found:
                return None
            values.insert(0, value)
        return dict(zip(self.names, [rest, *values], strict=True))


def match(url: str, paths: Iterable[str]) -> list[Match]:
    """The path that wins. Before it come any that would win if their expressions held."""
    texts = [unquote(text) for text in pathname(url).split("/")]
    start = "/".join(texts)
    found = [
        ([segment.rank for segment in form], Match(path, params, any(s.constrained for s in form)))
        for path in paths
        if start.startswith(_END_OF_LITERAL.split(path, maxsplit=1)[0])
        for form in _forms(path)
        if (params := _bind(form, texts)) is not None
    ]
    matches: list[Match] = []
    for _, candidate in sorted(found, key=lambda entry: entry[0]):
        matches.append(candidate)
        if not candidate.unchecked:
            break
    return matches


def pathname(url: str) -> str:
    """The path of a URL as a person pastes it, with or without its origin."""
    path = re.sub(r"^(\w+://[^/?#]*|[\w.-]+:\d+(?=/|$))", "", url.strip())
    return "/" + re.split(r"[?#]", path, maxsplit=1)[0].removeprefix("/")


def _forms(path: str) -> Iterator[list[_Segment]]:
    """A path's segments. One whose last parameter is optional has a second, shorter form."""
    texts = ("/*" if path == "*" else path).split("/")
    if texts[-1].startswith(":") and texts[-1].endswith("?"):
        texts[-1] = texts[-1][:-1]
        yield list(map(_segment, texts[:-1] if len(texts) > 2 else ["", ""]))
    yield list(map(_segment, texts))


def _segment(text: str) -> _Segment:
    if text.endswith("*"):
        return _Segment((text[:-1], ""), ("*",), False, _WILDCARD)
    literals, names, constrained = [""], list[str](), False
    for piece in _PIECE.finditer(text):
        if piece[1]:
            names.append(piece[1])
            literals.append("")
            constrained |= bool(piece[2])
        else:
            literals[-1] += ":" if piece[0] == "::" else piece[0]
    kind = _LITERAL if not names else _MIXED if constrained or any(literals) else _PARAMETER
    return _Segment(tuple(literals), tuple(names), constrained, kind)


def _bind(form: Sequence[_Segment], texts: list[str]) -> dict[str, str] | None:
    last = len(form) - 1
    if form[last].kind == _WILDCARD and len(texts) > last:
        texts = [*texts[:last], "/".join(texts[last:])]
    if len(texts) != len(form):
        return None
    params: dict[str, str] = {}
    for segment, text in zip(form, texts, strict=True):
        if (bound := segment.bind(text)) is None:
            return None
        params |= bound
    return params
