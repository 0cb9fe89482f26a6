"""Read the YAML between `/*---` and `---*/` at the head of a test."""

from typing import Any

import msgspec

from ..base.limits import MAX_NESTING

_OPEN, _CLOSE = "/*---", "---*/"


class Negative(msgspec.Struct, frozen=True, omit_defaults=True):
    """The error that a test must throw, and when: `parse`, `resolution` or `runtime`."""

    phase: str | None = None
    type: str | None = None


class FrontMatter(msgspec.Struct, frozen=True, omit_defaults=True):
    esid: str | None = None
    description: str | None = None
    info: str | None = None
    features: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()
    negative: Negative | None = None
    raw: dict[str, Any] = {}
    """Every other key: `es5id`, `es6id`, `author`, `locale`, a harness file's `defines`."""


class MalformedFrontMatter(ValueError):
    """The block is there but cannot be read. The message starts with its line in the file."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


_LISTS = ("features", "flags", "includes")
_NAMED = frozenset(FrontMatter.__struct_fields__) - {"raw"}


def parse_front_matter(source: str) -> FrontMatter | None:
    """Give the file's front matter, or None if it has none."""
    import yaml  # A daemon that reads no test does not pay for it.

    start = source.find(_OPEN)
    if start < 0:
        return None
    line = len(source[: start + 1].splitlines())
    end = source.find(_CLOSE, start + len(_OPEN))
    if end < 0:
        raise MalformedFrontMatter(line, f"the front matter is not closed by {_CLOSE}")
    try:
        return _typed(_load(source[start + len(_OPEN) : end]))
    except yaml.MarkedYAMLError as error:
        below = error.problem_mark.line if error.problem_mark else 0
        raise MalformedFrontMatter(line + below, f"invalid YAML: {error.problem}") from error
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise MalformedFrontMatter(line, f"invalid front matter: {error}") from error


def _load(text: str) -> object:
    """Build plain values from YAML's events.

    `yaml.load` would read `es6id: 22.10` as the number 22.1, follow aliases to any size, and
    overflow the C stack on deep nesting. Here every scalar is a string and both are refused.
    """
    import yaml

    stack: list[list[Any]] = [[]]
    # Not `yaml.parse` and `match`, which double the cost of the suite's million events.
    loader: Any = yaml.CBaseLoader(text)
    for event in iter(loader.get_event, None):
        kind = event.__class__
        if kind is yaml.ScalarEvent:
            stack[-1].append(event.value.strip("\n "))
        elif kind is yaml.SequenceStartEvent or kind is yaml.MappingStartEvent:
            if len(stack) > MAX_NESTING:
                raise yaml.YAMLError(f"it nests more than {MAX_NESTING} levels deep")
            stack.append([])
        elif kind is yaml.SequenceEndEvent:
            items = stack.pop()
            stack[-1].append(items)
        elif kind is yaml.MappingEndEvent:
            items = stack.pop()
            stack[-1].append(dict(zip(map(str, items[::2]), items[1::2], strict=True)))
        elif kind is yaml.AliasEvent:
            raise yaml.YAMLError("it uses an alias; quote a value that starts with *")
    return stack[0][0] if stack[0] else {}


def _typed(document: object) -> FrontMatter:
    fields = msgspec.convert(document, dict[str, Any])
    named = {key: value for key, value in fields.items() if key in _NAMED and value != ""}
    for key in _LISTS:
        if isinstance(named.get(key), str):
            named[key] = [named[key]]
    raw = {key: value for key, value in fields.items() if key not in _NAMED}
    return msgspec.convert(named | {"raw": raw}, FrontMatter)
