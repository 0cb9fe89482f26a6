"""The globs of tripwires and `spec_exclude`: case-sensitive, no braces, and `*` crosses `/`."""

import fnmatch
import re
from collections.abc import Callable
from itertools import product

_TOKEN = re.compile(r"\[!?.[^\]]*\]|\*+|.", re.DOTALL)
_MAX_RECURSIVE = 8


def compile_glob(pattern: str) -> Callable[[str], bool]:
    """A test of whole paths. Raises ValueError for a malformed pattern."""
    choices: list[tuple[str, ...]] = []
    tokens = _TOKEN.findall(pattern)
    for before, token, after in zip(["/", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token == "[":
            raise ValueError("a `[` is never closed")
        if token.startswith("**") and (token != "**" or before != "/" or after not in ("/", "")):
            raise ValueError("`**` must be a whole path segment")
        if token == "**" and after:
            choices.append(("*/", ""))
        elif (before, token) != ("**", "/"):
            choices.append((token,))
    if sum(len(choice) > 1 for choice in choices) > _MAX_RECURSIVE:
        raise ValueError(f"it has more than {_MAX_RECURSIVE} `**` segments")
    # fnmatch never backtracks exponentially, but has no way to say that `**/` may match nothing.
    spellings = (fnmatch.translate("".join(parts)) for parts in product(*choices))
    expression = re.compile("|".join(spellings))
    return lambda path: expression.match(path) is not None
