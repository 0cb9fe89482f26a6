"""A clause's title, aoid and kind, from its `<h1>` and `type`, as ecmarkup derives them."""

import re

from msgspec import Struct

from ..model import Kind

#: Each `type`: its kind, and whether a structured header of that type names an aoid.
TYPES: dict[str, tuple[Kind, bool]] = {
    "abstract operation": ("op", True),
    "host-defined abstract operation": ("op", True),
    "implementation-defined abstract operation": ("op", True),
    "numeric method": ("op", True),
    "sdo": ("sdo", True),
    "syntax-directed operation": ("sdo", True),
    "internal method": ("internal method", False),
    "concrete method": ("concrete method", False),
    "built-in function": ("built-in function", False),
}

_SEMANTICS = r"(?:Static|Runtime) Semantics:"
_NAME = re.compile(rf"\s*+(?P<prefix>{_SEMANTICS})?\s*+(?P<name>[^(\s]++)\s*+", re.IGNORECASE)
_TYPED_PARAMETER = re.compile(r"(optional *)?(\w+) *:.", re.IGNORECASE | re.ASCII)
_PLAIN_PARAMETERS = re.compile(r"\(([\w\s,\[\]]*+)\)", re.ASCII)
_NOTATION = re.compile(
    r"""`([^`]+)` | (?<!\w)_([^\W_]+)_ | (?<![\w*])\*([^\s*][^*]*)\* | (?<![\w~])~([^\s~][^~]*)~
      | (?<![\w|])\|(\w+)\| | \\([\\*_`|~])""",
    re.VERBOSE,
)
_BUILT_IN = r"%?[\w$]+%?(?:\.[\w$]+| ?\[ ?(?:@@|%)[\w.%]+ ?\])*"
_BUILT_IN_NAME = re.compile(rf"(?:[gs]et )?{_BUILT_IN}")
_SYMBOL_KEY = re.compile(r"\.?\[?(?:@@|%?Symbol\.)(\w+)%?\]?$")
_CALLABLE = re.compile(r"([^\s(]+(?: \[ ?[^\s\]]+ ?\])?) ?\([^()]*\)(?: Concrete Method)?")
_PARAMETER_LIST = re.compile(r"\((?:[\s,.…\[\]]|[^\W\d]\w*+)*+\)")
_LAST_COMMA = re.compile(r",(?=(?:\s|</(?:ins|del)>)*+\))")
_GLOBAL_FUNCTION = re.compile(
    r"eval|is(?:Finite|NaN)|parse(?:Float|Int)|\w+codeURI\w*|(?:un)?escape"
)
#: How the first paragraph of a constructor or a global function speaks of it.
_OF_A_FUNCTION = re.compile(
    r"^See |This (?:function|description)|`\w+` (?:function|is called)|constructor|intrinsic"
)


class Header(Struct, frozen=True):
    name: str
    title: str


def plain(text: str) -> str:
    """Text as it is displayed, without ecmarkdown's notation."""
    return " ".join(_NOTATION.sub(lambda found: found[found.lastindex or 0], text).split())


def without_last_comma(signature: str) -> str:
    """A structured header ends every parameter's line with a comma, which ecmarkup leaves out."""
    return _LAST_COMMA.sub("", signature)


def structured_header(text: str, is_sdo: bool) -> Header | None:
    """Read `Name ( _parameter_: type, … ): type`. None where ecmarkup could not either."""
    head = _NAME.match(text)
    if head is None:
        return None
    rest = text[head.end() :]
    parameters = _parameters(rest) if rest else (list[str](), list[str]())
    if parameters is None:
        return None
    title = f"{head['prefix'] or ''} {head['name']}"
    if not is_sdo:
        required, optional = parameters
        title += f" ( {', '.join(required)}"
        for at, name in enumerate(optional):
            title += f" [ , {name}" if at or required else f" [ {name}"
        title += " ]" * len(optional) + " )"
    return Header(head["name"], plain(title))


def _parameters(text: str) -> tuple[list[str], list[str]] | None:
    """The required and the optional parameters of `( … )`."""
    first, _, others = text.partition("\n")
    if first.strip() != "(":
        found = _PLAIN_PARAMETERS.match(text)
        if found is None:
            return None
        before, _, after = found[1].partition("[")
        return re.findall(r"\w+", before), re.findall(r"\w+", after)
    required: list[str] = []
    optional: list[str] = []
    for line in filter(None, map(str.strip, others.split("\n"))):
        if line.startswith(")"):
            return required, optional
        found = _TYPED_PARAMETER.match(line)
        if found is None:
            return None
        (optional if found[1] else required).append(found[2])
    return None


def name_in(title: str) -> str:
    """What a title names: `Array.prototype.at`, `get Map.prototype.size`, `BoundNames`."""
    if " Semantics:" in title:
        title = title.partition(" Semantics:")[2].lstrip()
    found = _CALLABLE.fullmatch(title)
    return found[1] if found else title


def spelling(name: str) -> str:
    """One spelling for `X [ @@iterator ]`, `X[Symbol.iterator]` and `X[%Symbol.iterator%]()`."""
    name = name_in(name).replace(" ", "").strip("`")
    if "@@" in name or "Symbol." in name[2:]:
        name = _SYMBOL_KEY.sub(r"[@@\1]", name)
    return name.replace("#", ".prototype.")


def infer_kind(
    title: str, aoid: str | None, opening: str, over_grammar: bool, content: bytes
) -> Kind:
    """The kind of a clause that has no `type`, given its first paragraph and all its text.

    No clause has a `type` before ES2021, and no built-in function before ES2026.
    """
    if over_grammar and " Semantics:" in title and "Early Error" not in title:
        return "sdo"
    if aoid:
        return "op"
    name = name_in(title)
    if title.startswith(("get ", "set ")) and _BUILT_IN_NAME.fullmatch(title):
        return "built-in function"
    if title.endswith(name) or not _PARAMETER_LIST.search(title):
        return "clause"
    if name.startswith("[["):
        return "internal method"
    if title.endswith("Concrete Method") or (" concrete " in opening and " method" in opening):
        return "concrete method"
    if " Semantics:" in title or "::" in name or f"abstract operation {name}" in opening:
        return "op"
    is_function = _GLOBAL_FUNCTION.fullmatch(name) or _OF_A_FUNCTION.search(opening)
    if name.isalnum() and not (is_function or b"NewTarget" in content):
        # An operation that takes nothing could only be a method, which has its record.
        is_method = b"Environment Record" in content or title.replace(" ", "") == f"{name}()"
        return "concrete method" if is_method else "op"
    return "built-in function" if _BUILT_IN_NAME.fullmatch(name) else "clause"
