"""From where the compiler says a symbol is declared, to what the standard calls it.

TypeScript's library describes `Array.from` as a member of `ArrayConstructor`, and
`Array.prototype.at` as one of `Array` and again of `ReadonlyArray`. The tables here undo that.
Nothing here reads a specification: it only proposes names, likeliest first.
"""

import re
from typing import Literal

from msgspec import Struct

from .model import Declared, Origin

Provider = Literal["ecmascript", "typescript", "dom", "node", "package", "project"]

# Interfaces that describe the instances of something with another name.
_INSTANCES_OF = {
    "CallableFunction": "Function",
    "NewableFunction": "Function",
    "ConcatArray": "Array",
    "ReadonlyArray": "Array",
    "ReadonlyMap": "Map",
    "ReadonlySet": "Set",
    "IteratorObject": "Iterator",
    "Intl.Segments": "IntlSegments",
}
# Families that the standard describes once, under one name.
_FAMILIES = (
    (re.compile(r"(Big)?(Int|Uint|Float)\d+(Clamped)?Array"), "TypedArray"),
    (re.compile(r"(Eval|Range|Reference|Syntax|Type|URI)Error"), "NativeError"),
)
_ECMASCRIPT_LIBRARY = re.compile(r"/lib\.(es|decorators)[^/]*$")


class Builtin(Struct, frozen=True):
    name: str
    """As a programmer writes it: `Array.prototype.toSorted`."""
    spec: Literal["262", "402"]
    titles: list[str]
    """Names that its clause may bear."""
    instances: list[str]
    """For a property that each instance has: names that the clause above its own may bear."""


def provider_of(origin: Origin) -> Provider:
    """Who defines a symbol. A polyfill's second declaration leaves a built-in a built-in."""
    if not origin.declarations:
        return "ecmascript" if origin.name in ("undefined", "globalThis") else "project"
    if _standard_declaration(origin):
        return "ecmascript" if origin.is_value else "typescript"
    first = origin.declarations[0]
    if first.in_library:
        return "dom"
    if "node_modules/@types/node/" in first.file:
        return "node"
    return "package" if "node_modules/" in first.file else "project"


def name_of(origin: Origin) -> str:
    return ".".join(origin.declarations[0].path) if origin.declarations else origin.name


def builtin_of(origin: Origin) -> Builtin:
    """For a symbol that ECMAScript provides."""
    declared = _standard_declaration(origin)
    *outer, member = [
        part for part in (declared.path if declared else [origin.name]) if part != "global"
    ]
    spec = "402" if [*outer, member][0] == "Intl" else "262"
    owner = ".".join(outer)
    if not (declared and declared.in_interface):
        name = ".".join([*outer, member])
        titles = [f"The {name} Object", *_with_family(owner, member), f"The {name} Constructor"]
        return Builtin(name, spec, titles, [])
    if owner.endswith("Constructor") or owner in ("Atomics", "JSON", "Math"):
        owner = owner.removesuffix("Constructor")
        return Builtin(f"{owner}.{member}", spec, _with_family(owner, member), [])
    owner = _INSTANCES_OF.get(owner, owner)
    owners = _family(owner)
    titles = [
        f"{each}{joint}{member}" for each in owners for joint in (".prototype.", "Prototype.")
    ]
    instances = [f"{before}{owner} Instances" for before in ("Properties of ", "")]
    return Builtin(f"{owner}.prototype.{member}", spec, titles, instances)


def _standard_declaration(origin: Origin) -> Declared | None:
    standard = (
        d for d in origin.declarations if d.in_library and _ECMASCRIPT_LIBRARY.search(d.file)
    )
    return next(standard, None)


def _family(name: str) -> list[str]:
    return [name, *(family for members, family in _FAMILIES if members.fullmatch(name))]


def _with_family(owner: str, member: str) -> list[str]:
    return [f"{each}.{member}" for each in _family(owner)] if owner else _family(member)
