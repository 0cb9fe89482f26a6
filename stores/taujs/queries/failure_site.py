"""Where in the app's code a failure happened, and how precisely that is known.

Stack traces are the app's data. A file is opened only if it lies inside the project.
"""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from ....watchers.footprint import Reader, read_file
from ...base.text import clip, decode
from ..files.contracts import OWNERS
from ..files.graph import Graph
from ..files.records import ServiceCall, seconds
from ..history.schema import Boot
from .definitions import SCRIPT, SourceLine, SourceText
from .results import Result
from .stacks import Frame

_MOST_CANDIDATES = 5
_MOST_DIRECTORIES = 200


class FailureSite(Result, frozen=True, kw_only=True):
    precision: Literal["line", "file", "none"]
    file: str | None = None
    """Relative to the project, where it lies inside."""
    line: int | None = None
    column: int | None = None
    function: str | None = None
    basis: Literal["stack", "cut_stack", "definitionLocation", "service", "route"] | None = None
    defined_at: int | None = None
    """The line on which the method is defined or the route declared. The fault may be elsewhere."""
    code: str | None = None
    """The line as it is now."""
    candidates: tuple[str, ...] = ()
    """The files that it could be, where they are few."""
    note: str | None = None


class SiteFinder:
    """An app's files, and the other names that its folder has had."""

    def __init__(self, root: Path, app: Path, boot: Boot, graph: Graph | None) -> None:
        self._graph = graph
        self._root = root if app.is_relative_to(root) else app
        self._app = app
        self._boot = boot
        # A service may be in another package of the workspace.
        self._sources = [SourceText(folder) for folder in dict.fromkeys((app, self._root))]
        # A linked package's frames show its real path, with no `node_modules` in it.
        self._framework = [f"{(app / 'node_modules' / owner).resolve()}/" for owner in OWNERS]

    def by_stack(
        self, stacks: Sequence[Sequence[Frame]], at: str, call: ServiceCall | None = None
    ) -> FailureSite:
        """The best place that a request's stacks, or else the failed call's definition, give."""
        origin = self._boot.origin or _origin_shown_by(stacks)
        frames = [own[0] for stack in stacks if (own := list(filter(self._is_own, stack)))]
        file: FailureSite | None = None
        candidates: tuple[str, ...] = ()
        for frame in frames:
            path = self._here(frame.path, origin)
            # A later stack is a caller's, and its line is no better than the thrower's file.
            if frame.line is not None and (file is None or file.file == self._shown(path)):
                return self._line(frame, path, at)
            found = [path] if frame.path_is_whole else self._completions(path)
            if len(found) == 1:
                file = file or self._file(frame, found[0])
            candidates = candidates or tuple(map(self._shown, found))
        if file:
            return file
        defined = (
            self.by_method(call.service, call.method) if call else FailureSite(precision="none")
        )
        if defined.file:
            note = "No stack reaches the app's code. This is where the service is defined."
            return replace(defined, note=note)
        note = "No logged stack names one of the app's files in its first 200 characters."
        note = note if stacks else "No stack was logged for this failure."
        return FailureSite(precision="none", candidates=defined.candidates or candidates, note=note)

    def by_method(self, service: str, method: str) -> FailureSite:
        """Where a service is defined: on a newer server's word, or else as its source shows."""
        known = self._graph.services.get(service) if self._graph else None
        if known and known.location and known.location.path:
            file = self._app / known.location.path
            return FailureSite(
                precision="file",
                file=self._shown(str(file)),
                basis="definitionLocation",
                defined_at=self._sources[-1].method_in(file, method),
            )
        return self._sole(source.method(service, method) for source in self._sources)

    def by_route(self, path: str) -> FailureSite | None:
        found = self._sole([self._sources[0].route(path)])
        return replace(found, basis="route") if found.file else None

    def _sole(self, searches: Iterable[Sequence[SourceLine]]) -> FailureSite:
        found = next(filter(None, searches), ())
        files = tuple(dict.fromkeys(self._shown(str(each.file)) for each in found))
        if len(files) != 1:
            return FailureSite(
                precision="none", candidates=files if len(files) <= _MOST_CANDIDATES else ()
            )
        line = found[0].number if len(found) == 1 else None
        return FailureSite(precision="file", file=files[0], basis="service", defined_at=line)

    def _is_own(self, frame: Frame) -> bool:
        path = frame.path
        return "/node_modules/" not in path and not path.startswith(tuple(self._framework))

    def _here(self, path: str, origin: str | None) -> str:
        """A path as it is now, if the project has been moved or is mounted elsewhere."""
        if origin and path.startswith(f"{origin}/") and not path.startswith(f"{self._app}/"):
            return f"{self._app}{path.removeprefix(origin)}"
        return path

    def _contains(self, path: str) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._root)

    def _shown(self, path: str) -> str:
        return path.removeprefix(f"{self._root}/")

    def _file(self, frame: Frame, path: str) -> FailureSite:
        return FailureSite(
            precision="file",
            file=self._shown(path),
            function=frame.function,
            basis="cut_stack",
            note="The server cut the stack inside this frame, so the line is not known.",
        )

    def _line(self, frame: Frame, path: str, at: str) -> FailureSite:
        assert frame.line is not None
        code, note = None, "That file is not in the project now."
        if self._contains(path) and os.path.isfile(path):
            try:
                lines = decode(read_file(path)).split("\n")
                code = "".join(lines[frame.line - 1 : frame.line]).strip()
                note = self._edit_since(os.stat(path).st_mtime, at)
            except OSError as error:
                note = f"That file cannot be read: {error.strerror}."
        return FailureSite(
            precision="line",
            file=self._shown(path),
            line=frame.line,
            column=frame.column,
            function=frame.function,
            basis="stack",
            code=clip(code, 200) if code else None,
            note=note,
        )

    def _edit_since(self, modified: float, at: str) -> str | None:
        if modified > seconds(at):
            return "The file has changed since the request: the line may have moved."
        if modified > seconds(self._boot.started_at):
            # Vite reloads what it renders, but Node loads services and the config once.
            return (
                "The file has changed since the server started. Unless the server reloads it, "
                "the request ran the older code, and the line may have moved."
            )
        return None

    def _completions(self, start: str) -> list[str]:
        """The project's scripts whose path begins so; none unless they are few and all known."""
        folder, _, stem = start.rpartition("/")
        # The frame could be a dependency's.
        if not self._contains(folder or "/") or "node_modules".startswith(stem):
            return []
        found = list(itertools.islice(_files_under(folder, stem), _MOST_CANDIDATES + 1))
        if None in found or len(found) > _MOST_CANDIDATES:
            return []
        return [path for path in found if path]


def _files_under(folder: str, stem: str) -> Iterator[str | None]:
    """The scripts below `folder` whose first name begins with `stem`; None for an unknown rest."""
    waiting = [(folder, stem)]
    for visited, (directory, start) in enumerate(waiting):
        if visited > _MOST_DIRECTORIES:
            yield None
            return
        for name, kind, link in Reader().listing(directory):
            path = f"{directory}/{name}"
            if name == "node_modules" and name.startswith(start):
                yield None
            elif name.startswith(start) and kind == "file" and SCRIPT.search(name):
                yield path
            elif name.startswith(start) and kind == "directory" and not link:
                waiting.append((path, ""))


def _origin_shown_by(stacks: Sequence[Sequence[Frame]]) -> str | None:
    """Where the project was, to judge by the frames of its dependencies."""
    paths = (frame.path for stack in stacks for frame in stack)
    return next((p.partition("/node_modules/")[0] for p in paths if "/node_modules/" in p), None)
