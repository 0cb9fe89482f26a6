"""Reading arguments as people and models type them."""

import functools
from collections.abc import Mapping
from typing import Any, TypeVar, cast

import msgspec
from msgspec import inspect

from ..stores.base.limits import MAX_LIST_ITEMS, MAX_QUERY_CHARACTERS
from ..stores.base.refusal import Refusal
from ..stores.base.text import clip, nearest, quoted
from .declaration import Arguments

A = TypeVar("A", bound=Arguments)


def read_arguments(tool: str, kind: type[A], given: Mapping[str, Any]) -> A:
    """A null counts as absent. A value of the wrong type is taken where its meaning is plain."""
    fields = _fields(kind)
    values: dict[str, Any] = {}
    for name, value in given.items():
        if name not in fields:
            takes = ", ".join(fields) or "no arguments"
            raise Refusal(
                "unknown_argument",
                f"{tool} has no argument {quoted(name)}. It takes: {takes}.",
                suggestions=nearest(name, fields, 3) or list(fields),
            )
        if value is not None:
            values[name] = _as_meant(name, value, fields[name])
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        problem = clip(str(error).replace("`$.", "`"), 300)
        problem = problem.replace("Object missing required field", "Give the argument")
        raise Refusal("invalid_argument", f"{tool}: {problem}.") from None


@functools.cache
def _fields(kind: type[Arguments]) -> dict[str, list[inspect.Type]]:
    struct = cast(inspect.StructType, inspect.type_info(kind))
    return {field.encode_name: _alternatives(field.type) for field in struct.fields}


def _alternatives(kind: inspect.Type) -> list[inspect.Type]:
    if isinstance(kind, inspect.Metadata):
        return _alternatives(kind.type)
    if isinstance(kind, inspect.UnionType):
        return [plain for member in kind.types for plain in _alternatives(member)]
    return [] if isinstance(kind, inspect.NoneType) else [kind]


def _as_meant(name: str, value: Any, kinds: list[inspect.Type]) -> Any:
    if type(value) is str:
        value = _encodable(value)
    for kind in kinds:
        if isinstance(kind, inspect.StructType | inspect.CollectionType) and type(value) is str:
            value = _unquoted(value)
        if isinstance(kind, inspect.StructType):
            value = _members_as_meant(value, kind)
        items = _as_items(value, wrap=len(kinds) == 1)
        if isinstance(kind, inspect.CollectionType) and items is not None:
            if len(items) > MAX_LIST_ITEMS:
                message = f"`{name}` has {len(items):,} items. The limit is {MAX_LIST_ITEMS}."
                raise Refusal("argument_too_long", message)
            return [_as_meant(name, item, _alternatives(kind.item_type)) for item in items]
    takes_numbers = any(isinstance(kind, inspect.IntType | inspect.FloatType) for kind in kinds)
    for kind in kinds:
        if isinstance(kind, inspect.LiteralType):
            return _choice(name, value, [str(choice) for choice in kind.values], kind.values)
        if isinstance(kind, inspect.StrType):
            if type(value) in (int, float) and not takes_numbers:
                return str(value)
            if type(value) is str and len(value) > (
                most := kind.max_length or MAX_QUERY_CHARACTERS
            ):
                raise Refusal(
                    "argument_too_long",
                    f"`{name}` has {len(value):,} characters. The limit is {most:,}.",
                )
    return value


def _encodable(text: str) -> str:
    """JSON allows lone surrogates."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _as_items(value: Any, *, wrap: bool) -> list[Any] | None:
    """Where only a list will do, one item may stand for it."""
    if isinstance(value, list):
        return cast(list[Any], value)
    return [value] if wrap else None


def _members_as_meant(value: Any, kind: inspect.StructType) -> Any:
    if not isinstance(value, dict):
        return value
    members = {field.encode_name: _alternatives(field.type) for field in kind.fields}
    pairs = cast(dict[str, Any], value).items()
    return {_encodable(n): _as_meant(n, v, members.get(n, [])) for n, v in pairs if v is not None}


def _unquoted(text: str) -> Any:
    """Some hosts send a list or an object as its JSON text."""
    if text.startswith(("[", "{")):
        try:
            return msgspec.json.decode(text)
        except (msgspec.DecodeError, RecursionError):
            pass
    return text


def _choice(name: str, value: Any, spellings: list[str], choices: tuple[Any, ...]) -> Any:
    wanted = str(value).strip().casefold()
    for spelling, choice in zip(spellings, choices, strict=True):
        if spelling.casefold() == wanted:
            return choice
    raise Refusal(
        "invalid_argument",
        f"`{name}` cannot be {quoted(str(value))}. Choose from: {', '.join(spellings)}.",
        suggestions=nearest(wanted, spellings, 3) or spellings,
    )
