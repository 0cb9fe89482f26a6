"""One run of ecmarkup, with the options of the project's script and no output file.

Without one, ecmarkup prints the page and writes nothing. Its warnings come through a formatter.
"""

import contextlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from ....watchers.footprint import Reader
from ...base import children
from ...base.node import find_node
from ...base.refusal import Refusal
from ...base.text import clip, decode
from ...base.workspace import manifest
from ..builds import LINT_OPTION, Build, read_builds
from ..ecmarkup.scan import Piece, scan
from ..ecmarkup.tags import attributes, imported_path
from ..editions.document import Files, reachable, reading
from ..editions.entry import find_entry

#: The rule of the one finding of a run that did not reach its end.
FATAL = "fatal"

_SECONDS = 600
_KEPT_BYTES = 32 * 1024 * 1024
_LONGEST = 500
_FORMATTER = Path(__file__).with_name("formatter.cjs")
_REPORT = re.compile(rb"^groundwire-warnings (.*)$", re.MULTILINE)
_BIBLIOS = ("@tc39/ecma262-biblio", "@tc39/ecma402-biblio")
_BIBLIO_TAG = re.compile(rb"<emu-biblio\s[^<>]*+>", re.IGNORECASE)
_BROKEN_REFERENCE = re.compile(r'with id "([^"]+)"')
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_ERROR = re.compile(r"^\[?\w*(?:Error|Exception)\b.*", re.MULTILINE)


class Finding(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One of ecmarkup's warnings."""

    file: str
    line: int | None = None
    column: int | None = None
    clause: str | None = None
    """The id of the innermost clause there."""
    rule: str | None = None
    message: str
    source: str = ""
    """Its line, without the indentation."""


class Ecmarkup(msgspec.Struct, frozen=True):
    program: Path
    version: str


def installed_ecmarkup(reader: Reader, root: Path) -> Ecmarkup:
    # ecmarkup's own repository builds its manual with itself.
    is_itself = manifest(reader, root).name == "ecmarkup"
    if folder := root if is_itself else _package(reader, root, "ecmarkup"):
        return Ecmarkup(folder / "bin" / "ecmarkup.js", str(manifest(reader, folder).version))
    declared = manifest(reader, root).depends_on("ecmarkup")
    command = "npm install" if declared else "npm install --save-dev ecmarkup"
    raise Refusal("no_ecmarkup", f"ecmarkup is not installed in {root}. Run `{command}` there.")


def builds_to_run(reader: Reader, root: Path) -> Sequence[Build]:
    """Those of its scripts, or else what the template for proposals runs."""
    if builds := read_builds(reader, root):
        return builds
    entry = find_entry(lambda path: reader.kind(root / path))
    if entry is None:
        raise Refusal("no_document", f"{root} has no ecmarkup source, and no script builds one.")
    biblios = [name for name in _BIBLIOS if _package(reader, root, name)]
    loads = [word for name in biblios for word in ("--load-biblio", name)]
    return [Build(source=entry, options=(LINT_OPTION, *loads))]


async def lint(
    reader: Reader, root: Path, ecmarkup: Ecmarkup, build: Build, env: Mapping[str, str]
) -> list[Finding]:
    """`reader` comes to depend on all that the run reads, before it reads it."""
    texts = reachable(build.source, Files(reader, root).read)
    program = root / build.wrapper if build.wrapper else ecmarkup.program
    for path in (program, *_biblio_files(reader, root, build, texts)):
        reader.note(path)
    folder = root / build.folder
    source = os.path.join(".", os.path.relpath(root / build.source, folder))
    ours = ("--verbose", "--assets", "none", "--error-formatter", _FORMATTER)
    argv = [find_node(env), program, source, *build.options, *ours]
    ran = await children.run(argv, cwd=folder, env=env, timeout=_SECONDS, keep=_KEPT_BYTES)
    if ran.timed_out or ran.code < 0:
        how = f"took over {_SECONDS} s" if ran.timed_out else f"was ended by signal {-ran.code}"
        raise Refusal("lint_failed", f"ecmarkup {how} on {build.source}.").for_now()
    report = _REPORT.search(ran.stderr)
    found = msgspec.json.decode(report[1], type=list[Finding]) if report else []
    places = _Places(build.source, texts)
    found = [places.placed(one, os.path.relpath(folder / one.file, root)) for one in found]
    # A run that warns and gives no report has an ecmarkup too old to use the formatter.
    if not ran.ok or (report is None and b"Warning: " in ran.stderr):
        found.append(places.fatal(_cause(ran.stderr)))
    return found


def _package(reader: Reader, root: Path, name: str) -> Path | None:
    """Where Node finds a package."""
    folders = (above / "node_modules" / name for above in (root, *root.parents))
    return next((folder for folder in folders if reader.kind(folder / "package.json")), None)


def _biblio_files(
    reader: Reader, root: Path, build: Build, texts: Mapping[str, bytes]
) -> list[Path]:
    files = [
        root / imported_path(build.source, attributes(tag).get("href", ""))
        for text in texts.values()
        for tag in _BIBLIO_TAG.findall(text)
    ]
    for name in build.biblios:
        if name.startswith((".", "/")):
            files.append(root / build.folder / name)
        elif package := _package(reader, root, name):
            files += (package / "package.json", package / "biblio.json")
    return files


def _cause(stderr: bytes) -> str:
    text = _COLOUR.sub("", stderr.decode(errors="replace")).strip()
    found = _ERROR.search(text)
    return found[0] if found else text.rpartition("\n")[2] or "it printed nothing"


class _Places:
    """Which clause a line is in, by the texts that were linted, even if they do not parse."""

    def __init__(self, entry: str, texts: Mapping[str, bytes]) -> None:
        self._entry = entry
        self._lines = {path: re.split(r"\r\n?|\n", decode(text)) for path, text in texts.items()}
        self._pieces: Sequence[Piece] = ()
        self._unreadable: Refusal | None = None
        with contextlib.suppress(OSError):
            try:
                self._pieces = scan(entry, reading(texts))[1:]
            except Refusal as refusal:
                self._unreadable = refusal

    def placed(self, finding: Finding, file: str) -> Finding:
        line = finding.line or self._line_of_reference(finding.message, file)
        around = [p for p in self._pieces if p.file == file and p.line <= line <= p.end_line]
        source = self._lines.get(file, [])[line - 1 : line] if line else []
        return msgspec.structs.replace(
            finding,
            file=file,
            line=line or None,
            clause=attributes(around[-1].opening).get("id") if around else None,
            message=clip(" ".join(finding.message.split()), _LONGEST),
            source=clip("".join(source).strip(), _LONGEST),
        )

    def _line_of_reference(self, message: str, file: str) -> int:
        """Older versions give no place for a broken reference within a step."""
        target = _BROKEN_REFERENCE.search(message)
        lines = enumerate(self._lines.get(file, []), 1)
        return next((at for at, text in lines if f'"#{target[1]}"' in text), 0) if target else 0

    def fatal(self, cause: str) -> Finding:
        """ecmarkup does not say where it stopped, but our own scan may."""
        where = self._unreadable.details if self._unreadable else {}
        message = f"ecmarkup stopped: {cause}"
        finding = Finding(file="", line=where.get("line"), rule=FATAL, message=message)
        return self.placed(finding, where.get("file", self._entry))
