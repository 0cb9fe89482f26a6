"""What the exported indexes of test262 and of the proposals have in common."""

from typing import TypeVar

import msgspec

from .refusal import Refusal
from .text import clip

T = TypeVar("T")


class Summary(msgspec.Struct, frozen=True):
    revision: str | None
    generated_at: str
    count: int


def decode_export(data: bytes, kind: type[T], name: str) -> T:
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Refusal(
            "bad_snapshot",
            f"{name} is not an index that this version reads ({clip(str(error), 200)}). "
            "Write it again with `groundwire export`.",
        ) from None
