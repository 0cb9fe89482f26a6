"""Declarations by name, outlines, maps and packages' exports, from `oracle/navigation`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from .child import OracleChild
from .foreign import ForeignCode, module_name
from .gaps import Gap, gathered
from .model import NO_TEXT, Overload, Place, Qualified, Tag
from .supervisor import Supervisor


class Declaration(Struct, frozen=True, omit_defaults=True):
    name: str
    """With the names of the declarations around it, as `symbol` takes it."""
    kind: str
    file: str
    line: int
    character: int
    end_line: int
    signature: str
    """As it is written, without its body."""
    exported: bool = False
    deprecated: bool = False
    local: bool = False
    overloads: int = 0
    exact: bool = False
    """In a search: whether it has the very name."""
    depth: int = 0
    """In an outline: how many of the listed declarations are around it."""
    parameters: tuple[str, ...] | None = None
    """In an outline: their names, if it is a function."""


class Matches(Struct, frozen=True):
    declarations: list[Declaration]
    total: int
    exact: int
    names: list[str]
    """Where nothing matched, the names from which to suggest one."""
    gaps: list[Gap]
    imported_from: str | None = None
    """Where nothing has the very name, a module from which it is imported."""


class Reexport(Struct, frozen=True):
    name: str
    module: str
    line: int


class Outline(Struct, frozen=True):
    lines: int
    declarations: list[Declaration]
    reexports: list[Reexport]
    gaps: list[Gap]


class Module(Struct, frozen=True):
    path: str
    """A folder's ends in a slash."""
    files: int
    exports: list[str]
    more_exports: int


class ModuleMap(Struct, frozen=True):
    modules: list[Module]
    files: int
    tests: int
    gaps: list[Gap]


class Export(Struct, frozen=True, omit_defaults=True):
    name: str
    kind: str
    signature: str
    file: str | None = None
    line: int | None = None
    documentation: str = ""
    tags: tuple[Tag, ...] = ()
    deprecated: str | None = None
    overloads: tuple[Overload, ...] = ()
    members: tuple["Export", ...] = ()
    more_members: int = 0


class PackageApi(Qualified, frozen=True):
    package: str
    exports: list[Export]
    total: int
    exact: int
    names: list[str]
    """Those of the later exports, or where nothing matched, of all."""
    deprecated: list[str]
    """Those among `names`."""
    subpaths: list[str]
    version: str | None = None
    types: str | None = None
    """The package that declares its types, if that is another."""


class Meaning(Struct, frozen=True):
    """The one thing that a name means in a workspace."""

    place: Place
    locals: int
    """How many local declarations have the name too, and were passed over."""
    gaps: list[Gap]
    """The files that may hold another declaration of it."""


class Importer(Struct, frozen=True, omit_defaults=True):
    file: str
    depth: int
    """How many imports lead from it to a changed file."""
    imports: str | None = None
    """The first of those."""


class Importers(Struct, frozen=True):
    modules: list[Importer]
    """The changed files are among them."""
    gaps: list[Gap]


class Navigator:
    def __init__(self, supervisor: Supervisor, root: Path) -> None:
        self._supervisor = supervisor
        self._root = root

    async def meaning(
        self, symbol: str, line: int | None = None, *, checked: bool = False
    ) -> Meaning:
        """Refuses, with the candidates, a name that several things have."""
        params = {"symbol": symbol, "line": line}
        return await self._ask("placeOfSymbol", params, Meaning, checked=checked)

    async def search(self, name: str, within: str | None, *, start: int, limit: int) -> Matches:
        params = {"name": name, "within": within, "start": start, "limit": limit}
        word = name.rpartition(".")[2]

        def may_declare(code: ForeignCode) -> bool:
            return code.unreadable or word in code.declared

        async def work(child: OracleChild) -> Matches:
            found: Matches = (
                await child.ask(self._root, "findSymbols", params, NO_TEXT, Matches)
            ).result
            folder = self._root / within if within else None
            unread = await child.inventory.unsearched(self._root, may_declare, folder)
            return replace(found, gaps=gathered([*found.gaps, *unread]))

        return await self._supervisor.call(work)

    async def outline(self, file: str) -> Outline:
        return await self._ask("outline", {"file": file}, Outline)

    async def map(self, folder: str, limit: int) -> ModuleMap:
        params = {"folder": folder, "limit": limit}

        async def work(child: OracleChild) -> ModuleMap:
            found: ModuleMap = (
                await child.ask(self._root, "moduleMap", params, NO_TEXT, ModuleMap)
            ).result
            unread = await child.inventory.unchecked(self._root, self._root / folder)
            return replace(found, gaps=gathered([*found.gaps, *unread]))

        return await self._supervisor.call(work)

    async def package(
        self, specifier: str, name: str | None, within: str | None, *, start: int, limit: int | None
    ) -> PackageApi:
        params = {"specifier": specifier, "name": name, "within": within}
        return await self._ask("packageApi", {**params, "start": start, "limit": limit}, PackageApi)

    async def importers(self, files: Sequence[str]) -> Importers:
        async def work(child: OracleChild) -> Importers:
            asked = await child.ask(self._root, "affected", {"files": files}, NO_TEXT, Importers)
            found: Importers = asked.result
            names = {module_name(each.file) for each in found.modules}
            unread = await child.inventory.unsearched(
                self._root, lambda code: code.unreadable or not names.isdisjoint(code.modules)
            )
            return replace(found, gaps=gathered([*found.gaps, *unread]))

        return await self._supervisor.call(work)

    async def _ask(self, op: str, params: object, into: Any, *, checked: bool = False) -> Any:
        answered = await self._supervisor.call(
            lambda child: child.ask(self._root, op, params, NO_TEXT, into, checked=checked)
        )
        return answered.result
