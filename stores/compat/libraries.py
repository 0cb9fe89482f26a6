"""Which of TypeScript's `lib` files declares a name. No compiler is started for this.

Those files are laid out regularly, four spaces to a level, so their lines are enough to go by.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import anyio.to_thread
import msgspec

from ...watchers.footprint import Reader
from ...watchers.live import Live
from ..base.repository import lies_in
from ..base.runtime import Runtime, Store
from ..base.text import decode
from ..base.workspace import manifest, visible

_FILE = re.compile(r"lib\.((?:es|dom|webworker|decorators)[\w.]*)\.d\.ts")
_DECLARATION = re.compile(
    r"^(?P<indent> *)(?:(?:declare|export|abstract) )*(?:"
    r"(?P<kind>interface|namespace|class|var|const|function) (?P<name>[\w$]+)"
    r"(?:(?:<.*>)? extends (?P<bases>[\w$, ]+))?"
    r"|(?P<top>global) \{"
    r"|(?:readonly |get |static )?(?:(?P<member>[\w$]+)|\[Symbol\.(?P<symbol>\w+)\])\??[(<:])",
    re.MULTILINE,
)


class Libraries(msgspec.Struct, frozen=True):
    version: str
    first: dict[str, str]
    """The oldest library that has each spelling."""
    bases: dict[str, list[str]]

    def declaring(self, spellings: Iterable[str]) -> str | None:
        """A web interface has some of its members from mixins."""
        found: list[str] = []
        for spelling in spellings:
            owner, _, member = spelling.partition("#")
            mixed_in = (f"{base}#{member}" for base in self.bases.get(owner, ()) if member)
            found += [self.first[it] for it in (spelling, *mixed_in) if it in self.first]
        return min(found, key=_age, default=None)


class InstalledLibraries(Store):
    def __init__(self, runtime: Runtime, root: Path) -> None:
        self._root = root
        self._live: Live[Libraries | None] = runtime.live(self._load, watchable=None)

    @classmethod
    async def of(cls, runtime: Runtime, root: Path) -> Libraries | None:
        """Those of the project's own TypeScript, if it has one."""
        store = runtime.store((cls, root), lambda: cls(runtime, root))
        return (await store._live.current()).value

    def is_wanted(self, projects: Collection[Path]) -> bool:
        return lies_in(self._root, projects)

    async def _load(self, reader: Reader, _: Libraries | None) -> Libraries | None:
        """A package's files change with its manifest, so only that is checked on each call."""
        homes = (above / "node_modules/typescript" for above in (self._root, *self._root.parents))
        home = next((it for it in homes if reader.note(it / "package.json")), None)
        if home is None:
            return None
        version, real = str(manifest(reader, home).version), home.resolve()
        # From 7 on, they come with the compiler for the platform.
        scopes = [above / "node_modules/@typescript" for above in (real, *real.parents)]
        natives = (scope / it.name for scope in scopes for it in visible(Reader(), scope))
        for package in (real, *(it for it in natives if it.name.startswith("typescript-"))):
            if (package / "lib/lib.es5.d.ts").is_file():
                return await anyio.to_thread.run_sync(_read, version, package / "lib")
        return None


def _read(version: str, folder: Path) -> Libraries:
    reader, found = Reader(), Libraries(version, {}, {})
    names = (_FILE.fullmatch(entry.name) for entry in reader.listing(folder))
    for name in sorted((it[1] for it in names if it), key=_age):
        for spelling, bases in declarations(decode(reader.read(folder / f"lib.{name}.d.ts"))):
            if bases:
                found.bases.setdefault(spelling, []).extend(bases)
            else:
                found.first.setdefault(spelling, name)
    return found


def declarations(text: str) -> Iterator[tuple[str, list[str]]]:
    """The spelling of each value and member; and each interface that has bases, with them."""
    around: list[tuple[int, str]] = []
    for found in _DECLARATION.finditer(text):
        depth = len(found["indent"])
        while around and around[-1][0] >= depth:
            around.pop()
        prefix = around[-1][1] if around else ""
        name = prefix + (found["name"] or found["member"] or f"@@{found['symbol']}")
        if found["bases"]:
            yield name, found["bases"].replace(",", " ").split()
        if not found["top"] and found["kind"] != "interface":
            yield name, []
        joint = "#" if found["kind"] in ("interface", "class") else "."
        around.append((depth, "" if found["top"] else name + joint))


def _age(library: str) -> tuple[int, str]:
    year = re.match(r"es(\d+)", library)
    return int(year[1]) if year else 9998 if library.startswith("es") else 9999, library
