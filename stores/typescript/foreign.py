"""Code in formats that no TypeScript compiler reads, and which words it holds. This reads no file.

Such code can use a project's names, so a search for one is incomplete where the word is there.
"""

import os
import re
from collections.abc import Callable

from msgspec import Struct

from ..base.text import decode

_WORD = re.compile(r"[\w$]+")
_IMPORTS = re.compile(r"\b(?:import|from|require)\s*\(?\s*[\"']([^\"'\n]+)[\"']")
_FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)|`[^`\n]*`", re.MULTILINE | re.DOTALL)
_IN_MARKDOWN = re.compile(
    r"^[ \t]*(?:import|export|<script)\b.*?(?=\n\n|\Z)|<\w[^<>]*|\{[^{}]*", re.MULTILINE | re.DOTALL
)
_SCRIPT = re.compile(r"<script\b[^<>]*>(.*?)(?:</script|\Z)", re.DOTALL | re.IGNORECASE)
_HANDLER = re.compile(r"\son[a-z]+\s*=\s*(?:\"[^\"]*\"|'[^']*')", re.IGNORECASE)


class ForeignCode(Struct, frozen=True):
    words: frozenset[str] = frozenset()
    modules: frozenset[str] = frozenset()
    """The last name in the path of each import, without its extension."""
    unreadable: bool = False


def module_name(path: str) -> str:
    """What an import of a file ends in."""
    name = os.path.basename(path).partition(".")[0]
    return os.path.basename(os.path.dirname(path)) if name == "index" else name


def _code(text: str) -> ForeignCode:
    modules = frozenset(map(module_name, _IMPORTS.findall(text)))
    return ForeignCode(frozenset(_WORD.findall(text)), modules)


def _whole(data: bytes) -> ForeignCode:
    return _code(decode(data))


def _markdown(data: bytes) -> ForeignCode:
    """Its prose, and what it quotes, do not run."""
    return _code("\n".join(_IN_MARKDOWN.findall(_FENCED.sub("", decode(data).replace("\r", "")))))


def _page(data: bytes) -> ForeignCode:
    text = decode(data)
    return _code("\n".join([*_SCRIPT.findall(text), *_HANDLER.findall(text)]))


_PARSERS: dict[str, Callable[[bytes], ForeignCode]] = {
    **dict.fromkeys((".mdx", ".svx"), _markdown),
    **dict.fromkeys((".html", ".htm"), _page),
    **dict.fromkeys((".gts", ".gjs", ".marko", ".riot", ".civet", ".coffee", ".imba"), _whole),
}
FOREIGN = tuple(_PARSERS)
#: A page is seldom code, and nobody expects its types to be checked.
CHECKABLE = frozenset(suffix for suffix, parse in _PARSERS.items() if parse is not _page)


def parser_for(file: str) -> Callable[[bytes], ForeignCode]:
    return _PARSERS[f".{file.rpartition('.')[2]}"]
