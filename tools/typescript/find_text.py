"""The four answers of `tcg_find`, each with its text."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, takewhile

from ...stores.base.page import Page
from ...stores.base.text import counted
from ...stores.typescript.navigation import Declaration, Export, Module, Reexport
from ..declaration import Answer
from ..text.lines import Lines, Part, Styled, block, extent, line, nested, place
from .gaps import GapsByName, caveat_lines, gap_lines

_LONGEST_BRIEF = 160
_LONGEST_SIGNATURE = 600
_LONGEST_COMMENT = 500
_MOST_OVERLOADS = 12
_MOST_SUBPATHS = 40
_FIELDS = ("property", "enum member")
_MEMBERS = (*_FIELDS, "method", "constructor")


class Searched(Answer, frozen=True, kw_only=True):
    complete: bool
    not_searched: GapsByName | None = None


class Matched(Searched, frozen=True, kw_only=True):
    declarations: Page[Declaration]
    total: int
    exact: int
    imported_from: str | None = None
    suggestions: tuple[str, ...] = ()

    def text(self) -> Lines:
        if self.total != 1 or not self.exact or not self.declarations:
            yield line(_tally(self.declarations, self.exact, "declaration"))
        for each in self.declarations:
            # Where the very name was found, the others are only named.
            told = _signed(each) if each.exact or not self.exact else f"{each.kind} {each.name}"
            yield line(place(f"{each.file}:{line_range(each)}"), " ", told, *_marks(each))
        if self.imported_from:
            yield line("It is imported from ", Styled(self.imported_from, "name"))
        yield from _suggestion_lines(self.suggestions)
        yield from gap_lines("not searched", self.not_searched)


class Outlined(Searched, frozen=True, kw_only=True):
    file: str
    lines: int
    declarations: Page[Declaration]
    total: int
    reexports: Sequence[Reexport]

    def text(self) -> Lines:
        yield line(extent(self.declarations, "declaration"), f" in {counted(self.lines, 'line')}")
        yield from _outline_lines(self.declarations.items)
        for (number, module), passed in groupby(self.reexports, lambda it: (it.line, it.module)):
            names = ", ".join(each.name for each in passed)
            yield line(Styled(f"{number} ", "label"), f"export {names} from {module}")
        yield from gap_lines("not read in full", self.not_searched)


class Mapped(Searched, frozen=True, kw_only=True):
    modules: Page[Module]
    files: int
    tests: int

    def text(self) -> Lines:
        tests = f", and {counted(self.tests, 'file')} of tests" if self.tests else None
        paths = [module.path for module in self.modules]
        common = posixpath.commonprefix(paths) if len(paths) > 1 else ""
        top = common[: common.rfind("/") + 1]
        yield line(counted(self.files, "module"), top and " in ", top and place(top), tests)
        by_folder: dict[str, list[Module]] = {}
        for module in self.modules:
            by_folder.setdefault(_folder_of(module.path), []).append(module)
        shared = {it: rows for it, rows in by_folder.items() if it != top and len(rows) > 1}
        loose = [module for module in self.modules if _folder_of(module.path) not in shared]
        yield from _module_lines(loose, top)
        for folder, rows in shared.items():
            yield line(place(folder.removeprefix(top)))
            yield from nested(_module_lines(rows, folder))
        yield from gap_lines("not read", self.not_searched)


class Api(Answer, frozen=True, kw_only=True):
    package: str
    version: str | None = None
    types: str | None = None
    exports: Page[Export]
    total: int
    exact: int
    others: tuple[str, ...] = ()
    """The names on the later pages, or all of them where there are too many to describe."""
    deprecated: tuple[str, ...] = ()
    """Those among `others`."""
    suggestions: tuple[str, ...] = ()
    subpaths: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()

    def text(self) -> Lines:
        yield line(
            Styled(" ".join(filter(None, (self.package, self.version))), "name"),
            self.types and f", typed by {self.types}",
            f": {_tally(self.exports, self.exact, 'export', always=False)}",
            " of that name" if self.suggestions and not self.total else None,
        )
        exact = max(0, self.exact - self.exports.start)
        for each in self.exports.items[:exact]:
            yield from _export_lines(each)
        rest = self.exports.items[exact:]
        if not exact:
            yield from (line(*_brief(each)) for each in rest)
        deprecated = {*self.deprecated, *(it.name for it in rest if it.deprecated is not None)}
        if others := [*(each.name for each in rest if exact), *self.others]:
            marked = [f"{name} (deprecated)" if name in deprecated else name for name in others]
            unnamed = self.total - len(self.exports) - len(self.others) if self.others else 0
            yield line(
                Styled("also: " if self.exports else "as `name`: ", "label"),
                _listed(marked, unnamed),
            )
        if self.subpaths:
            unnamed = len(self.subpaths) - _MOST_SUBPATHS
            listed = _listed(self.subpaths[:_MOST_SUBPATHS], unnamed)
            yield line(Styled(f"also as `package`, below {self.package}/: ", "label"), listed)
        yield from _suggestion_lines(self.suggestions)
        yield from caveat_lines(self.caveats)


def line_range(declaration: Declaration) -> str:
    first, last = declaration.line, declaration.end_line
    return f"{first}-{last}" if last > first else str(first)


def _tally(page: Page[object], exact: int, noun: str, *, always: bool = True) -> str:
    if not page.total:
        return f"no {noun}s"
    is_told = exact != page.total and (always or exact)
    return extent(page, noun) + (f", {exact:,} exact" if is_told else "")


def _signed(declaration: Declaration) -> str:
    """`Cart.total(): number`, with the name that `symbol` takes in place of the bare one."""
    owner, _, own = declaration.name.rpartition(".")
    signature = declaration.signature
    if owner:
        bare = re.compile(rf"(?<![\w$.]){re.escape(own)}(?![\w$])")
        signature = bare.sub(lambda _: declaration.name, signature, count=1)
    is_implied = not declaration.exported or signature.startswith(("export", "module.", "@"))
    return signature if is_implied else f"export {signature}"


def _marks(declaration: Declaration) -> Iterator[Part]:
    if declaration.overloads:
        yield f" ({declaration.overloads} overloads)"
    if declaration.deprecated:
        yield Styled(" (deprecated)", "warning")


def _outline_lines(declarations: Sequence[Declaration]) -> Lines:
    """Fields take no lines of their own, and parameters go by their names."""
    told: set[int] = set()
    for at, each in enumerate(declarations):
        if at in told:
            continue
        below = range(at + 1, len(declarations))
        inside = list(takewhile(lambda it: declarations[it].depth > each.depth, below))  # noqa: B023
        fields = [it for it in inside if _is_field(declarations, it, each.depth + 1)]
        told.update(fields)
        names = ", ".join(dict.fromkeys(_own_name(declarations[it]) for it in fields))
        yield line(
            Styled(f"{line_range(each)} ", "label"),
            _outlined(each),
            names and f" {{ {names} }}",
            *_marks(each),
            depth=each.depth,
        )


def _is_field(declarations: Sequence[Declaration], at: int, depth: int) -> bool:
    each = declarations[at]
    has_members = any(after.depth > depth for after in declarations[at + 1 : at + 2])
    is_plain = each.parameters is None and not (has_members or each.deprecated)
    return each.depth == depth and each.kind in _FIELDS and is_plain


def _own_name(declaration: Declaration) -> str:
    name = declaration.name
    is_computed = name.endswith("]")
    return name[name.rfind("[") :] if is_computed else name.rpartition(".")[2]


def _outlined(declaration: Declaration) -> str:
    kind, parameters = declaration.kind, declaration.parameters
    if kind == "test":
        return f"{declaration.signature} {declaration.name}"
    if kind == "module":
        return f"{'export ' if declaration.exported else ''}{declaration.signature}"
    words = ["export"] if declaration.exported else []
    words += re.findall(r"^(?:private |protected )?(static)\b", declaration.signature)
    words += [] if kind in _MEMBERS else [kind.removesuffix("ter")]
    words.append(_own_name(declaration) if declaration.depth else declaration.name)
    return " ".join(words) + ("" if parameters is None else f"({', '.join(parameters)})")


def _folder_of(path: str) -> str:
    folder = posixpath.dirname(path.removesuffix("/"))
    return folder and f"{folder}/"


def _module_lines(modules: Iterable[Module], folder: str) -> Lines:
    for module in modules:
        more = f" +{module.more_exports}" if module.more_exports else ""
        yield line(
            place(module.path.removeprefix(folder)),
            f" ({module.files})" if module.files > 1 else None,
            f": {', '.join(module.exports)}{more}" if module.exports else None,
        )


def _named(export: Export, *, in_owner: bool = False) -> str:
    """Its signature, with the name that it is exported by where that is not the one declared."""
    own = export.name.rpartition(".")[2]
    signature = export.signature.removeprefix("function ")
    bare = re.compile(rf"^((?:\w+ )*){re.escape(own)}(?![\w$])")
    name = own if in_owner else export.name
    if found := bare.match(signature):
        return f"{found[1]}{name}{signature[found.end() :]}"
    return signature if signature.startswith("export default") else f"{name} = {signature}"


def _brief(export: Export, *, in_owner: bool = False) -> Iterator[Part]:
    yield Styled(_cut(_named(export, in_owner=in_owner), _LONGEST_BRIEF), "code")
    if export.overloads:
        yield f" ({len(export.overloads)} overloads)"
    yield from _remark(export.deprecated, "" if in_owner else export.documentation)


def _remark(deprecated: str | None, documentation: str) -> Iterator[Part]:
    if deprecated is not None:
        advice = _cut(" ".join(deprecated.split()), _LONGEST_BRIEF)
        yield Styled(f" // @deprecated {advice}", "warning")
    elif documentation:
        yield Styled(f" // {_cut(documentation, _LONGEST_BRIEF)}", "dim")


def _export_lines(export: Export) -> Lines:
    is_overloaded = export.kind in ("function", "method") and export.overloads
    head = f"{export.name}, {len(export.overloads)} overloads" if is_overloaded else _named(export)
    yield line(Styled(_cut(head, _LONGEST_SIGNATURE), "code"))
    if export.deprecated is not None:
        yield from block(f"@deprecated {export.deprecated}", "warning")
    yield from block(_opening(export.documentation))
    for tag in export.tags:
        yield from block(_opening(f"@{tag.name} {tag.text}"), "dim")
    for each in export.overloads[:_MOST_OVERLOADS]:
        is_news = each.documentation not in " ".join(export.documentation.split())
        deprecated = None if each.deprecated == export.deprecated else each.deprecated
        signature = _cut(each.signature.removeprefix("function "), _LONGEST_SIGNATURE)
        remark = _remark(deprecated, each.documentation if is_news else "")
        yield line(Styled(signature, "code"), *remark, depth=1)
    if (unshown := len(export.overloads) - _MOST_OVERLOADS) > 0:
        yield line(f"and {counted(unshown, 'more overload')}", depth=1)
    yield from (line(*_brief(each, in_owner=True), depth=1) for each in export.members)
    if export.more_members:
        yield line(f"and {counted(export.more_members, 'more member')}", depth=1)
    if export.file:
        yield line("at ", place(export.file, export.line), depth=1)


def _opening(documentation: str) -> str:
    """The first paragraphs of a long comment. The place that follows has the rest."""
    if len(documentation) <= _LONGEST_COMMENT:
        return documentation
    start = documentation[:_LONGEST_COMMENT]
    if start.count("```") % 2:
        start = start[: start.rindex("```")]
    paragraphs, _, _ = start.rpartition("\n\n")
    return f"{(paragraphs or start).rstrip()} …"


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def _listed(names: Sequence[str], unnamed: int) -> str:
    return ", ".join(names) + (f" and {unnamed:,} more" if unnamed > 0 else "")


def _suggestion_lines(suggestions: Sequence[str]) -> Lines:
    if suggestions:
        yield line("Did you mean: ", Styled(", ".join(suggestions), "name"))
