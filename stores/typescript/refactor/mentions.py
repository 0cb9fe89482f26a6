"""An old name or path in what no compiler follows: configs, documents, strings and comments."""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import anyio.to_thread

from ...base.text import clip
from ..child import OracleChild
from ..inventory import Sources
from ..saved_text import SavedText
from ..store import Oracle
from .model import Mention, Move, Plan

#: A larger file is data, or something generated.
_MOST_BYTES = 2**20
_CONTEXT = 60
_SOURCE = re.compile(r"\.([cm]?[jt]sx?|vue|svelte|astro)$")
_DOCUMENT = re.compile(r"\.(mdx?|txt|rst|adoc)$")
_RECORD = re.compile(r"(^|/)(CHANGELOG[^/]*|[^/]*[.-]lock(\.json|\.yaml|b)?)$|\.(map|tsbuildinfo)$")
_PATH = re.compile(r"[\w@$~#./+-]+")
_JOINED = re.compile(r"""(__|import\.meta\.)dirname\s*[,+}]\s*["'`]?/?(?P<step>[\w.-]+)""")
_ENDING = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_TRIED = ("", ".ts", ".tsx", ".mts", ".js", ".jsx", ".mjs", "/index.ts", "/index.tsx", "/index.js")


async def mentions_of_name(oracle: Oracle, name: str) -> list[Mention]:
    """Outside the sources, whose mentions the compiler tells from other things of the same name."""
    word = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
    files = [file for file in await _files(oracle) if not _SOURCE.search(file)]

    def search() -> list[Mention]:
        return [
            mention
            for file, text in _texts(oracle.root, files, name)
            for mention in _mentions(file, text, [found.start() for found in word.finditer(text)])
        ]

    return await anyio.to_thread.run_sync(search)


async def mentions_of_path(oracle: Oracle, plan: Plan, move: Move) -> list[Mention]:
    """The paths that would lead nowhere after a move, and those that end as the old one does."""
    root, files = oracle.root, await _files(oracle)
    rewritten = {each.file: each.after.text for each in plan.rewrites}
    old, new = (_without_ending(path).split("/") for path in (move.path, move.to))
    tail = "/".join(old[-2:])
    whole_name = posixpath.basename(move.path) if "." in posixpath.basename(move.path) else None
    word = old[-2] if old[-1] == "index" and old[1:] else old[-1]

    built = set(map(_module, plan.worked.built))
    words = {word, *(posixpath.basename(it) for it in built if f"/{word}/" not in it)}

    def found_at(folder: str, path: str) -> str | None:
        stem = posixpath.normpath(posixpath.join(folder, path))
        tried = (stem, *(_without_ending(stem) + ending for ending in _TRIED[1:]))
        return next((each for each in tried if os.path.exists(root / each)), None)

    def is_left_behind(file: str, path: str) -> bool:
        home = plan.destination(file)
        is_relative = path.startswith(("./", "../"))
        if _module(posixpath.normpath(posixpath.join(posixpath.dirname(home), path))) in built:
            return is_relative or "/" in path
        if (is_relative or word in path) and (target := found_at(posixpath.dirname(file), path)):
            reached = posixpath.normpath(posixpath.join(posixpath.dirname(home), path))
            wanted = plan.destination(target)
            is_path = is_relative or "/" in path or path == whole_name
            return is_path and _module(reached) != _module(wanted)
        stem = f"/{_without_ending(path)}/"
        is_old = f"/{tail}/" in stem and "/" in path
        return (
            is_old and "/".join(["", *new[-2:], ""]) not in stem
        ) or path == whole_name != posixpath.basename(move.to)

    def search() -> list[Mention]:
        mentions: list[Mention] = []
        for file in files:
            is_moved = plan.destination(file) != file
            for _, saved in _texts(root, [file], *words, *(("./", "dirname") if is_moved else ())):
                text = rewritten.get(file, saved)
                written = set(_PATH.findall(saved))
                offsets = [
                    found.start()
                    for found in _PATH.finditer(text)
                    if (any(it in found[0] for it in words) or (is_moved and "./" in found[0]))
                    and found[0] in written
                    and len(found[0]) < 500
                    and is_left_behind(file, found[0].rstrip("."))
                ]
                if is_moved:
                    offsets += _joined_paths(text, move, is_alone=file == move.path)
                mentions += _mentions(file, text, sorted(offsets))
        return [*mentions, *_snapshots(root, move)]

    return await anyio.to_thread.run_sync(search)


def _joined_paths(text: str, move: Move, *, is_alone: bool) -> list[int]:
    """Those that start from a moved file's folder, step by step, and will end elsewhere."""
    if posixpath.dirname(move.path) == posixpath.dirname(move.to):
        return []
    return [it.start() for it in _JOINED.finditer(text) if is_alone or it["step"] == ".."]


def _snapshots(root: Path, move: Move) -> list[Mention]:
    """Jest and Vitest find a test's snapshots by its path, and would take none for a first run."""
    folder, name = posixpath.split(move.path)
    file = posixpath.join(folder, "__snapshots__", f"{name}.snap")
    return [Mention(file, 1, "config", "this test's snapshots")] if (root / file).is_file() else []


async def _files(oracle: Oracle) -> list[str]:
    """The workspace's, as answers name them. Lock files and changelogs are records, and stay."""

    async def listed(child: OracleChild) -> Sources:
        return child.inventory.latest() if child.versions else await child.inventory.current()

    sources = await oracle.supervisor.call(listed)
    top, root = oracle.supervisor.top, oracle.root
    return [
        f"{top}/{file}".removeprefix(f"{root}/")
        for file in sources.every
        if not _RECORD.search(file)
    ]


def _texts(root: Path, files: Sequence[str], *words: str) -> Iterator[tuple[str, str]]:
    """Those of the text files that hold any of these words."""
    for file in files:
        path = os.path.join(root, file)
        with contextlib.suppress(OSError):
            if not os.path.isfile(path) or os.path.getsize(path) > _MOST_BYTES:
                continue
            with open(path, "rb") as opened:
                data = opened.read()
            if data.startswith((b"\xff\xfe", b"\xfe\xff")) or any(
                it.encode() in data for it in words
            ):
                text = SavedText(data).text
                if "\0" not in text:
                    yield file, text


def _mentions(file: str, text: str, offsets: Sequence[int]) -> list[Mention]:
    """One for each line."""
    mentions: dict[int, Mention] = {}
    number, counted = 1, 0
    for offset in offsets:
        number, counted = number + text.count("\n", counted, offset), offset
        before = text[max(0, offset - _CONTEXT) : offset].rpartition("\n")[2]
        quote = clip((before + text[offset : offset + _CONTEXT].partition("\n")[0]).strip(), 200)
        if _SOURCE.search(file):
            kind = "comment" if re.search(r"^\s*\*|(^|\s)/[/*]", before) else "string"
        else:
            kind = "document" if _DOCUMENT.search(file) else "config"
        mentions.setdefault(number, Mention(clip(file, 4096), number, kind, quote))
    return list(mentions.values())


def _without_ending(path: str) -> str:
    return _ENDING.sub("", path)


def _module(path: str) -> str:
    return _without_ending(path).removesuffix("/index")
