"""TOML and JSON as users save them, decoded into types, and JSON as the discipline commits it."""

import re
import tomllib
from codecs import BOM_UTF8
from typing import TypeVar

import msgspec

from ..base import jsonc
from ..base.refusal import Refusal

T = TypeVar("T")


def text_of(data: bytes) -> str:
    """Raises UnicodeDecodeError, which is a ValueError."""
    return data.decode("utf-8-sig")


def from_toml(name: str, data: bytes, shape: type[T]) -> T:
    try:
        return msgspec.convert(tomllib.loads(text_of(data)), shape)
    except (ValueError, RecursionError) as error:
        raise malformed(name, error) from error


def from_json(name: str, data: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(text_of(data), type=shape)
    except (ValueError, RecursionError) as error:
        if offset := re.search(r"\(byte (\d+)\)", str(error)):
            line = data.removeprefix(BOM_UTF8).count(b"\n", 0, int(offset[1])) + 1
            raise malformed(name, str(error).replace(offset[0], f"(line {line})")) from error
        raise malformed(name, error) from error


def from_jsonc(name: str, data: bytes, shape: type[T]) -> T:
    try:
        return msgspec.convert(jsonc.loads(text_of(data)), shape)
    except ValueError as error:
        raise malformed(name, error) from error


def malformed(name: str, cause: Exception | str, **details: object) -> Refusal:
    if isinstance(cause, UnicodeDecodeError):
        cause = f"it is not UTF-8 (byte {cause.start})"
    elif isinstance(cause, RecursionError):
        cause = "it is nested too deeply"
    message = f"{name}: {cause}. Correct the file and try again."
    return Refusal("bad_config", message, file=name, **details)


def pretty_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n"
