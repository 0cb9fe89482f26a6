"""A source file as a compiler reads it, and its bytes after some of that text is replaced."""

import codecs
import hashlib
import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"": "utf-8",
}
_LINE_END = re.compile(r"\r?\n")


class Splice(Struct, frozen=True):
    """Text in place of a range, whose offsets count UTF-16 units."""

    start: int
    end: int
    text: str


class SavedText:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._mark = next(mark for mark in _MARKS if data.startswith(mark))
        self._encoding = _MARKS[self._mark]
        self._body = data[len(self._mark) :]
        self.text = self._body.decode(self._encoding, errors="replace")

    @property
    def digest(self) -> str:
        """As `digestOf` in oracle/refactor/changes.mjs gives it."""
        return hashlib.sha256(self.text.encode()).hexdigest()

    def with_own_line_ends(self, text: str) -> str:
        """With those that most of the file's lines have."""
        is_crlf = 2 * self.text.count("\r\n") > self.text.count("\n")
        return _LINE_END.sub("\r\n" if is_crlf else "\n", text)

    def lines_at(self, offsets: Iterable[int]) -> list[int]:
        """The numbers of the lines that hold these offsets, each once."""
        units = self.text.encode("utf-16-le")
        numbers: dict[int, None] = {}
        number, reached = 1, 0
        for offset in sorted(offsets):
            number += units[2 * reached : 2 * offset].decode("utf-16-le").count("\n")
            numbers[number], reached = None, offset
        return list(numbers)

    def spliced(self, splices: Iterable[Splice]) -> bytes:
        """No byte outside the splices changes, even one that is not valid in the encoding.

        Raises UnicodeError for text beyond ASCII where the file's real encoding is unknown.
        """
        ordered = sorted(splices, key=lambda splice: (splice.start, splice.end))
        offsets = self._byte_offsets(at for it in ordered for at in (it.start, it.end))
        is_known = self.text.encode(self._encoding) == self._body
        encoding = "ascii" if self._encoding == "utf-8" and not is_known else self._encoding
        parts, copied = [self._mark], 0
        for splice in ordered:
            parts.append(self._body[copied : next(offsets)])
            parts.append(self.with_own_line_ends(splice.text).encode(encoding))
            copied = next(offsets)
        return b"".join([*parts, self._body[copied:]])

    def _byte_offsets(self, ascending: Iterable[int]) -> Iterator[int]:
        if self._encoding != "utf-8":
            yield from (2 * offset for offset in ascending)
            return
        units = self.text.encode("utf-16-le")
        reached = at = 0
        for offset in ascending:
            first, *after_replacements = (
                units[2 * reached : 2 * offset].decode("utf-16-le").split("\ufffd")
            )
            at += len(first.encode())
            for stretch in after_replacements:
                at += _replaced_length(self._body[at : at + 4]) + len(stretch.encode())
            reached = offset
            yield at


def _replaced_length(data: bytes) -> int:
    """How many of these bytes the U+FFFD that they begin with stands for."""
    try:
        data.decode()
    except UnicodeDecodeError as error:
        if error.start == 0:
            return error.end
    return len("\ufffd".encode())
