"""Finding clause and import tags in raw source, where an HTML parser would find them."""

import posixpath
import re
from html import unescape

#: A clause or import tag (`rest` is missing if it never ends), the start of something in which a
#: tag is no tag, or the marker of a merge conflict. As in HTML, a quote opens a value only
#: after `=`.
TOKEN = re.compile(
    rb"""<(?: (?P<slash>/?) emu-(?P<element>clause|annex|intro|import) (?![\w-])
                  (?P<rest> (?: [^<>=]++ | =\s*+ (?: "[^"]*+" | '[^']*+' | (?!["']) ) )*+ > )?
            | (?P<opaque> !-- | (?:script|style)(?![\w-]) )
            | (?<![^\n]<) <{6}[ ] )""",
    re.VERBOSE | re.IGNORECASE,
)
_OPAQUE_ENDS = {
    b"!--": re.compile(rb"-->"),
    b"script": re.compile(rb"</script", re.IGNORECASE),
    b"style": re.compile(rb"</style", re.IGNORECASE),
}
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]++)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_IMPORT = re.compile(rb"<emu-import\s[^<>]*+>", re.IGNORECASE)


def next_token(data: bytes, at: int) -> re.Match[bytes] | None:
    """Comments, scripts and styles are stepped over. One that never ends is itself the token."""
    while (token := TOKEN.search(data, at)) and (opaque := token["opaque"]):
        end = _OPAQUE_ENDS[opaque.lower()].search(data, token.start() + 2)
        if end is None:
            break
        at = end.end()
    return token


def attributes(tag: bytes) -> dict[str, str]:
    """Of two with one name the first counts, as in HTML."""
    found = _ATTRIBUTE.findall(tag.decode(errors="replace"))
    return {name.lower(): unescape("".join(value)) for name, *value in reversed(found)}


def imported_path(importer: str, href: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer), href))


def imports_in(path: str, text: bytes) -> list[str]:
    """The files that some text of the file `path` may import. Comments are not stepped over."""
    hrefs = (attributes(tag).get("href") for tag in _IMPORT.findall(text))
    return [imported_path(path, href) for href in hrefs if href]
