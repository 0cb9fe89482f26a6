"""A caller's edits, turned into the unsaved texts that the compiler is shown."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from ...watchers.footprint import MAX_FILE_BYTES
from ..base.refusal import Refusal
from ..base.text import clip, counted, quoted
from .saved_text import SavedText

#: What a compiler can take in. The other files of a folder mean nothing to it.
COMPILED = re.compile(r"\.([cm]?[jt]sx?|vue|svelte|astro|json)$", re.IGNORECASE)

_LINES_SHOWN = 8
_LONGEST_LINE = 200


class Quoted(Struct, frozen=True):
    line: int
    text: str


class Patch:
    """Each edit applies to what the earlier ones left. Paths are relative to the root."""

    def __init__(self, root: Path) -> None:
        self.texts: dict[str, str | None] = {}
        """None for a file that is gone."""
        self.origins: dict[str, str] = {}
        """Where each file that was moved is saved."""
        self._root = root

    def write(self, file: str, content: str) -> None:
        self.texts[file] = content

    def replace(self, file: str, old: str, new: str) -> None:
        """A line end in `old` matches either kind."""
        text = self.read(file)
        if not old:
            raise Refusal("invalid_argument", "`old` is empty. To write a file, give `content`.")
        pattern = re.compile(r"\r?\n".join(map(re.escape, re.split(r"\r?\n", old))))
        first = pattern.search(text)
        if first is None:
            message = f"`old` is nowhere in {file}. Copy it from the file, with its spacing."
            raise Refusal("no_match", message, nearest=_nearest_lines(text, old))
        if pattern.search(text, first.start() + 1):
            raise _ambiguous(file, text, pattern)
        self.texts[file] = text[: first.start()] + new + text[first.end() :]

    def delete(self, path: str) -> None:
        for file in self._files_at(path):
            self.texts[file] = None

    def move(self, path: str, to: str) -> None:
        for file in self._files_at(path):
            target = to + file.removeprefix(path)
            if self._is_taken(target, by_other_than=file):
                message = f"{quoted(target)} exists already. Delete it in an earlier edit."
                raise Refusal("file_exists", message)
            self.texts[file], self.texts[target] = None, self.read(file)
            self.origins[target] = self.origins.pop(file, file)

    def read(self, file: str) -> str:
        if (text := self.texts.get(file)) is not None:
            return text
        if file in self.texts:
            message = f"An earlier edit has moved or deleted {quoted(file)}."
            raise Refusal("no_such_file", message)
        return read_saved(self._root, file).text

    def _is_taken(self, target: str, by_other_than: str) -> bool:
        if target in self.texts:
            return self.texts[target] is not None
        return is_taken(self._root / target, self._root / by_other_than)

    def _files_at(self, path: str) -> list[str]:
        """A file, or the sources in a folder."""
        saved = (file for file in files_below(self._root, path) if COMPILED.search(file))
        unsaved = (file for file in self.texts if file.startswith(f"{path}/"))
        files = [
            it for it in dict.fromkeys((*saved, *unsaved)) if self.texts.get(it, "") is not None
        ]
        if files or (self._root / path).is_dir():
            return files
        self.read(path)
        return [path]


def read_saved(root: Path, file: str) -> SavedText:
    path = root / file
    if not path.is_file():
        raise Refusal("no_such_file", f"{quoted(file)} is not a file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        message = f"{quoted(file)} is over the limit of 64 MB for a source file."
        raise Refusal("file_too_large", message)
    return SavedText(path.read_bytes())


def is_taken(target: Path, source: Path) -> bool:
    """Where a disk ignores case, a file does not stand in the way of its own respelling."""
    if not os.path.lexists(target):
        return False
    is_respelt = target != source and str(target).casefold() == str(source).casefold()
    return not (is_respelt and target.exists() and source.exists() and target.samefile(source))


def files_below(root: Path, folder: str) -> Iterator[str]:
    """Ignored ones too, but no installed package's."""
    for parent, folders, names in os.walk(root / folder):
        folders[:] = sorted(set(folders) - {"node_modules", ".git"})
        yield from (os.path.relpath(os.path.join(parent, name), root) for name in sorted(names))


def _ambiguous(file: str, text: str, pattern: re.Pattern[str]) -> Refusal:
    starts = [found.start() for found in re.finditer(f"(?={pattern.pattern})", text)]
    numbers = dict.fromkeys(text.count("\n", 0, start) for start in starts[:_LINES_SHOWN])
    message = (
        f"`old` is in {file} {counted(len(starts), 'time')}. "
        "Give more of the text around the one that is meant."
    )
    return Refusal("ambiguous_match", message, nearest=_quote(text.split("\n"), list(numbers)))


def _nearest_lines(text: str, old: str) -> list[Quoted]:
    """The lines most like a single one. For several, those that differ in the likeliest stretch."""
    from rapidfuzz import fuzz, process  # Only misses pay for the import.

    lines, wanted = text.split("\n"), old.strip("\r\n").split("\n")
    bare = [each.strip()[:_LONGEST_LINE] for each in lines]
    sought = [each.strip()[:_LONGEST_LINE] for each in wanted]
    longest = max(range(len(sought)), key=lambda at: len(sought[at]))
    alike = process.extract(sought[longest], bare, scorer=fuzz.WRatio, limit=20, score_cutoff=50)
    if len(wanted) == 1 or not alike:
        return _quote(lines, [at for _, score, at in alike[:3] if score >= alike[0][1] - 5])

    def likeness(start: int) -> float:
        return sum(map(fuzz.ratio, sought, bare[start:]))

    start = max((max(0, at - longest) for _, _, at in alike), key=likeness)
    stretch = range(start, min(len(lines), start + len(wanted)))
    differing = [at for at in stretch if lines[at].rstrip("\r") != wanted[at - start].rstrip("\r")]
    return _quote(lines, (differing or stretch)[:_LINES_SHOWN])


def _quote(lines: Sequence[str], indexes: Sequence[int]) -> list[Quoted]:
    return [Quoted(at + 1, clip(lines[at].rstrip("\r"), _LONGEST_LINE)) for at in indexes]
