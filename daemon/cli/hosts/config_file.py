"""A host's config on disk: adding to it, and putting it back as it was.

Taking our entries out also takes the containers, the file and the folders that they leave empty.
Where that would not give back the original, as when the user had an empty `"hooks": {}`, a receipt
in groundwire's home keeps the difference. That is layout and empty members, never a secret.
"""

import contextlib
import difflib
import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path

import msgspec

from ....stores.base.files import write_atomically
from ...paths import home_of
from .config import Config, read_text

Edit = Callable[[Config], None]

_TOKEN = re.compile(r"\w+|.", re.DOTALL)


class _Receipt(msgspec.Struct, frozen=True):
    digest: str
    """Of the text with our entries taken out. The splices hold for that text alone."""
    splices: list[tuple[int, int, str]] | None
    """What makes the original of it. None where there was no file."""
    empty_folder: str | None
    """The nearest folder above the file that was there already, if it was empty."""


class ConfigFile:
    """A ValueError or an OSError says why it was left alone."""

    def __init__(self, path: Path, top: Path, take_out: Edit) -> None:
        """`take_out` removes all that is ours. No folder is removed from `top` upwards."""
        self.path = path
        self._top = top
        self._take_out = take_out
        self._target = Path(os.path.realpath(path))
        home = Path(home_of(os.environ, os.getcwd()))
        self._receipt_file = home / "installs" / f"{_digest(str(self._target))}.json"

    def change(self, edit: Edit) -> bool:
        """Whether the file had to change. A link, as into a dotfiles repository, stays a link."""
        if self.path.is_symlink() and not self._target.exists():
            raise ValueError(f"it is a link to {self._target}, which does not exist")
        before = read_text(self._target)
        after = self._edited(before or "", edit).text
        if after == before:
            return False
        earlier = self._receipt()
        folder = self._empty_folder() if before is None else earlier and earlier.empty_folder
        self._write(after)
        with contextlib.suppress(OSError, ValueError):  # Without it, only some layout is lost.
            self._keep_receipt(self._original(before), self._stripped(after), folder)
        return True

    def restore(self) -> bool:
        """Whether it held anything of ours."""
        before = read_text(self._target)
        original, receipt = self._original(before), self._receipt()
        if before is None or original == before:
            return False
        if original is None and not self.path.is_symlink():
            self._require_writable()
            self.path.unlink()
            self._remove_empty_folders(receipt and receipt.empty_folder)
        else:
            self._write(self._edited(before, self._take_out).text if original is None else original)
        with contextlib.suppress(OSError):
            self._receipt_file.unlink()
        return True

    def _original(self, text: str | None) -> str | None:
        if text is None or self._edited(text, self._take_out).text == text:
            return text
        stripped, receipt = self._stripped(text), self._receipt()
        if not receipt or receipt.splices is None or receipt.digest != _digest(stripped or ""):
            return stripped
        original = stripped or ""
        for start, end, replacement in reversed(receipt.splices):
            original = original[:start] + replacement + original[end:]
        return original

    def _stripped(self, text: str) -> str | None:
        config = self._edited(text, self._take_out)
        return None if config.is_vacant else config.text

    def _edited(self, text: str, edit: Edit) -> Config:
        config = Config(text, self.path.suffix)
        edit(config)
        return config

    def _receipt(self) -> _Receipt | None:
        try:
            return msgspec.json.decode(self._receipt_file.read_bytes(), type=_Receipt)
        except (OSError, msgspec.DecodeError):
            return None

    def _keep_receipt(self, original: str | None, stripped: str | None, folder: str | None) -> None:
        self._receipt_file.unlink(missing_ok=True)
        if stripped != original or folder:
            self._receipt_file.parent.parent.mkdir(0o700, parents=True, exist_ok=True)
            splices = None if original is None else _splices(stripped or "", original)
            receipt = _Receipt(_digest(stripped or ""), splices, folder)
            write_atomically(self._receipt_file, msgspec.json.encode(receipt))

    def _write(self, text: str) -> None:
        self._require_writable()
        write_atomically(self._target, text.encode())

    def _require_writable(self) -> None:
        target = self._target
        if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
            raise ValueError("it is read-only")

    def _folders(self) -> list[Path]:
        return [folder for folder in self.path.parents if not self._top.is_relative_to(folder)]

    def _empty_folder(self) -> str | None:
        nearest = next(filter(Path.is_dir, self._folders()), None)
        return str(nearest) if nearest and not os.listdir(nearest) else None

    def _remove_empty_folders(self, kept: str | None) -> None:
        with contextlib.suppress(OSError):  # The first that is not empty ends it.
            for folder in self._folders():
                if str(folder) == kept:
                    break
                folder.rmdir()


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]


def _splices(old: str, new: str) -> list[tuple[int, int, str]]:
    """Only the part between the first difference and the last is compared."""
    start = _agreeing(old, new)
    tail = _agreeing(old[start:][::-1], new[start:][::-1])
    olds, news = (_TOKEN.findall(text[start : len(text) - tail]) for text in (old, new))

    def offset(index: int) -> int:
        return start + sum(map(len, olds[:index]))

    return [
        (offset(a), offset(b), "".join(news[c:d]))
        for how, a, b, c, d in difflib.SequenceMatcher(None, olds, news).get_opcodes()
        if how != "equal"
    ]


def _agreeing(one: str, other: str) -> int:
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071 (they are not paths)
