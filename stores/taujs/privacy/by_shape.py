"""Finding the secrets that show themselves, whatever stands around them."""

import base64
import re
from collections.abc import Callable, Iterator, Mapping

from . import rules
from .rules import Check
from .spans import Span
from .words import is_opaque, is_placeholder, is_word


def find_shaped(text: str) -> Iterator[Span]:
    for shape in rules.SHAPES:
        for found in shape.pattern.finditer(text) if shape.hint in text else ():
            value = found[shape.pattern.groups]
            if _CHECKS[shape.check](value) and not is_placeholder(value):
                start, end = found.span(1)
                ends_sentence = text[end - 1 : end + 1] in (".", ". ")
                yield start, end - ends_sentence


def _is_card(value: str) -> bool:
    digits = re.sub("[ -]", "", value)
    luhn = sum(sum(divmod(int(d) * (1 + at % 2), 10)) for at, d in enumerate(reversed(digits)))
    return luhn % 10 == 0 and bool(rules.CARD_NUMBERS.fullmatch(digits))


def _is_basic(value: str) -> bool:
    decoded = base64.b64decode(value.rstrip("=")[: len(value.rstrip("=")) // 4 * 4])
    return (b":" in decoded and decoded.isascii()) or is_opaque(value)


_CHECKS: Mapping[Check, Callable[[str], bool]] = {
    "any": bool,
    "opaque": is_opaque,
    "not_prose": lambda value: not is_word(value) or is_opaque(value),
    "card": _is_card,
    # Other JSON in base 64, such as a cursor, begins as a JWT does.
    "jwt": lambda value: "." in value or value.startswith(("eyJhbGci", "eyJ0eXAi", "eyJraWQi")),
    "basic": _is_basic,
}
