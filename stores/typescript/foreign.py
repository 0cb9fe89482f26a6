"""Code in formats that no TypeScript compiler reads, and which words it holds. This reads no file.

Such code can use a project's names, so a search for one is incomplete where the word is there.
"""

import os
import re
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from ..base.text import decode

_WORD = re.compile(r"[\w$]+")
_IMPORTS = re.compile(r"\b(?:import|from|require)\s*\(?\s*[\"']([^\"'\n]+)[\"']")
_DECLARED = re.compile(r"\b(?:function|class|const|let|var|type|interface|enum)[\s*]+([\w$]+)")
_FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)|`[^`\n]*`", re.MULTILINE | re.DOTALL)
_IN_MARKDOWN = re.compile(
    r"^[ \t]*(?:import|export|<script)\b.*?(?=\n\n|\Z)|<\w[^<>]*|\{[^{}]*", re.MULTILINE | re.DOTALL
)
_SCRIPT = re.compile(r"<script\b[^<>]*>(.*?)(?:</script|\Z)", re.DOTALL | re.IGNORECASE)
_HANDLER = re.compile(r"\son[a-z]+\s*=\s*(?:\"[^\"]*\"|'[^']*')", re.IGNORECASE)
# How a template reads a member: `{{ a }}`, `[b]="c"`, `@if (d) {`, and `<my-tag e="">`.
_BINDING = re.compile(
    r"\{\{[^{}]*|<%[^%]*|\s[\[(*][\w.()\[\]@%-]*\s*=\s*(?:\"[^\"]*\"|'[^']*')"
    r"|@(?:if|else if|for|switch|case|defer|let)\b[^{@]*|<\w+-[^<>]*"
)
_RUNS_ON_NODE = re.compile(rb"#!.*\b(node|tsx|bun|deno|zx)\b")


class ForeignCode(Struct, frozen=True):
    words: frozenset[str] = frozenset()
    modules: frozenset[str] = frozenset()
    """The last name in the path of each import, without its extension."""
    members: frozenset[str] = frozenset()
    """The words of a template's bindings, which need no import to read any object's member."""
    declared: frozenset[str] = frozenset()
    unreadable: bool = False


def module_name(path: str) -> str:
    """What an import of a file ends in."""
    name = os.path.basename(path).partition(".")[0]
    return os.path.basename(os.path.dirname(path)) if name == "index" else name


def _code(text: str) -> ForeignCode:
    modules = frozenset(map(module_name, _IMPORTS.findall(text)))
    return ForeignCode(
        frozenset(_WORD.findall(text)), modules, declared=frozenset(_DECLARED.findall(text))
    )


def _whole(data: bytes) -> ForeignCode:
    return _code(decode(data))


def _markdown(data: bytes) -> ForeignCode:
    """Its prose, and what it quotes, do not run."""
    return _code("\n".join(_IN_MARKDOWN.findall(_FENCED.sub("", decode(data).replace("\r", "")))))


def _page(data: bytes) -> ForeignCode:
    text = decode(data)
    code = _code("\n".join([*_SCRIPT.findall(text), *_HANDLER.findall(text)]))
    return replace(code, members=frozenset(_WORD.findall(" ".join(_BINDING.findall(text)))))


def _command(data: bytes) -> ForeignCode:
    """A file with no extension, such as `bin/www`."""
    return _whole(data) if _RUNS_ON_NODE.match(data) else ForeignCode()


_PARSERS: dict[str, Callable[[bytes], ForeignCode]] = {
    **dict.fromkeys((".mdx", ".svx"), _markdown),
    **dict.fromkeys((".html", ".htm", ".hbs", ".ejs", ".njk"), _page),
    **dict.fromkeys((".gts", ".gjs", ".marko", ".riot", ".civet", ".coffee", ".imba"), _whole),
}
_FOREIGN = tuple(_PARSERS)
#: A page is seldom code, and nobody expects its types to be checked.
CHECKABLE = frozenset(suffix for suffix, parse in _PARSERS.items() if parse is not _page)


def is_foreign(file: str) -> bool:
    return file.endswith(_FOREIGN) or has_no_extension(file)


def has_no_extension(file: str) -> bool:
    return "." not in file.rpartition("/")[2]


def parser_for(file: str) -> Callable[[bytes], ForeignCode]:
    return _command if has_no_extension(file) else _PARSERS[f".{file.rpartition('.')[2]}"]
