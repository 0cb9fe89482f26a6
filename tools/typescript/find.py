"""`tcg_find`: declarations by name, a file's outline, a folder's map, or a package's API."""

import re
from collections.abc import Sequence
from typing import Annotated

import msgspec

from ...stores.base.refusal import Refusal
from ...stores.base.text import nearest, quoted
from ...stores.typescript.navigation import Navigator
from ..call import Call
from ..declaration import Arguments, about, tool
from ..text.lines import Lines
from .arguments import consulting
from .find_text import Api, Mapped, Matched, Outlined
from .gaps import by_name
from .paths import path_in_root

_SPECIFIER = re.compile(r"(node:)?(@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*(/(?!\.\.?(/|$))[\w.~+@-]+)*")
_MATCHES = 10
_MAP_ROWS = 40

Found = Matched | Outlined | Mapped | Api


class Find(Arguments, frozen=True, kw_only=True):
    name: str | None = None
    file: Annotated[str | None, about("Or a folder")] = None
    package: str | None = None
    limit: Annotated[int, msgspec.Meta(ge=0)] | None = None


def found_text(answer: Found, _: Find) -> Lines:
    return answer.text()


@tool("Find declarations", text=found_text)
async def tcg_find(call: Call, arguments: Find) -> Found:
    """Declarations by `name` or part of it, a `file`'s outline, a folder's map (default), or an
    installed `package`'s API. Arguments combine."""
    name = (arguments.name or "").strip()
    within = path_in_root(call, arguments.file) if arguments.file else None
    with consulting(call) as oracle:
        navigator = oracle.navigator
        if arguments.package:
            return await _api(call, navigator, arguments.package, name, within, arguments.limit)
        if name:
            return await _matches(call, navigator, name, within, arguments.limit)
        if within is None or (oracle.root / within).is_dir():
            return await _map(call, navigator, within or ".", arguments.limit)
        found = await navigator.outline(within)
    limit = len(found.declarations) if arguments.limit is None else arguments.limit
    return Outlined(
        file=within,
        lines=found.lines,
        declarations=call.page(found.declarations, limit),
        total=len(found.declarations),
        reexports=found.reexports,
        complete=not found.gaps,
        not_searched=by_name(found.gaps),
    )


async def _matches(
    call: Call, navigator: Navigator, name: str, within: str | None, limit: int | None
) -> Matched:
    limit = _MATCHES if limit is None else limit
    found = await navigator.search(name, within, start=call.page_number * limit, limit=limit)
    return Matched(
        declarations=call.page(range(found.total), limit).holding(found.declarations),
        total=found.total,
        exact=found.exact,
        complete=not found.gaps,
        imported_from=found.imported_from,
        suggestions=_suggestions(name, found.names),
        not_searched=by_name(found.gaps),
    )


async def _map(call: Call, navigator: Navigator, folder: str, limit: int | None) -> Mapped:
    limit = _MAP_ROWS if limit is None else limit
    found = await navigator.map(folder, limit)
    return Mapped(
        modules=call.page(found.modules, limit),
        files=found.files,
        tests=found.tests,
        complete=not found.gaps,
        not_searched=by_name(found.gaps),
    )


async def _api(
    call: Call, navigator: Navigator, package: str, name: str, within: str | None, limit: int | None
) -> Api:
    if not _SPECIFIER.fullmatch(package := package.strip()):
        message = f"{quoted(package)} is not a package's name, such as zod or hono/cors."
        raise Refusal("invalid_argument", message)
    if limit is None and name:
        limit = _MATCHES
    start = call.page_number * (limit or 0)
    found = await navigator.package(package, name or None, within, start=start, limit=limit)
    page = call.page(range(found.total), len(found.exports) if limit is None else limit)
    names_others = found.total and limit != 0 and not (start or name)
    return Api(
        package=found.package,
        version=found.version,
        types=found.types,
        exports=page.holding(found.exports),
        total=found.total,
        exact=found.exact,
        others=tuple(found.names) if names_others else (),
        deprecated=tuple(found.deprecated) if names_others else (),
        suggestions=() if found.total else _suggestions(name, found.names),
        subpaths=() if start else tuple(found.subpaths),
        caveats=found.caveats,
    )


def _suggestions(name: str, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(nearest(name, names, 3)) if names else ()
