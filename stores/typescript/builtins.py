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
    "Intl.SegmentIterator": "IntlSegmentIterator",
}
# Types with a prototype in the standard, though no global bears their name.
_UNNAMED = re.compile(r"(Async)?Generator(Function)?|(Array|Map|Set|String|RegExpString)Iterator")
# What the compiler knows without a declaration, and the title of its clause.
_UNDECLARED = {
    "arguments": "Arguments Exotic Objects",
    "globalThis": "globalThis",
    "undefined": "undefined",
}
_TYPED_ARRAYS = (
    *(f"{sign}{bits}Array" for sign in ("Int", "Uint") for bits in (8, 16, 32)),
    *(f"Float{bits}Array" for bits in (16, 32, 64)),
    *("Uint8ClampedArray", "BigInt64Array", "BigUint64Array"),
)
# Families that the standard describes once, under one name.
_FAMILIES = (
    (re.compile("|".join(_TYPED_ARRAYS)), "TypedArray"),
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
        return "ecmascript" if origin.name in _UNDECLARED else "project"
    if any(map(_is_standard, origin.declarations)):
        return "ecmascript" if origin.is_value else "typescript"
    first = origin.declarations[0]
    if first.in_library:
        return "dom"
    if "node_modules/@types/node/" in first.file:
        return "node"
    return "package" if "node_modules/" in first.file else "project"


def name_of(origin: Origin) -> str:
    return ".".join(_path(origin.declarations[0])) if origin.declarations else origin.name


def builtins_of(origin: Origin) -> list[Builtin]:
    """What a symbol that ECMAScript provides may be: several things, if it is of a union."""
    if not origin.declarations:
        return [Builtin(origin.name, "262", [_UNDECLARED[origin.name]], [])]
    found = [_builtin(declared) for declared in origin.declarations if _is_standard(declared)]
    return list({builtin.name: builtin for builtin in found}.values())


def overrides_of(origin: Origin) -> list[Builtin]:
    """Where the receiver may have a member of its own, which the library has it inherit.

    The library declares one `next` for all iterators, and no `toString` for errors.
    """
    receiver = origin.receiver
    if not (receiver and _is_standard(receiver) and origin.declarations[0].member_of):
        return []
    owner = ".".join(_path(receiver))
    owners = [owner, "Error"] if owner.endswith("Error") else [owner]
    return [_of_instances(each, origin.name, has_prototype=True) for each in owners]


def _builtin(declared: Declared) -> Builtin:
    *outer, member = _path(declared)
    owner = ".".join(outer)
    if not declared.member_of:
        name = ".".join([*outer, member])
        titles = [f"The {name} Object", *_with_family(owner, member), f"The {name} Constructor"]
        return Builtin(name, _spec_of(name), titles, [])
    if owner.endswith("Constructor") or owner in ("Atomics", "JSON", "Math"):
        owner = owner.removesuffix("Constructor")
        return Builtin(f"{owner}.{member}", _spec_of(owner), _with_family(owner, member), [])
    named = owner in _INSTANCES_OF or _UNNAMED.fullmatch(owner) is not None
    return _of_instances(owner, member, has_prototype=named or declared.member_of == "value")


def _of_instances(interface: str, member: str, *, has_prototype: bool) -> Builtin:
    owner = _INSTANCES_OF.get(interface, interface)
    joints = (".prototype.", "Prototype.")
    titles = [f"{each}{joint}{member}" for each in family_of(owner) for joint in joints]
    instances = [f"{before}{owner} Instances" for before in ("Properties of ", "")]
    name = f"{owner}.prototype.{member}" if has_prototype else f"{owner}.{member}"
    return Builtin(name, _spec_of(interface), titles, instances)


def _spec_of(name: str) -> Literal["262", "402"]:
    return "402" if name.partition(".")[0] == "Intl" else "262"


def _path(declared: Declared) -> list[str]:
    *outer, name = declared.path
    return [*(part for part in outer if part != "global"), name]


def _is_standard(declared: Declared) -> bool:
    return declared.in_library and _ECMASCRIPT_LIBRARY.search(declared.file) is not None


def family_of(name: str) -> list[str]:
    return [name, *(family for members, family in _FAMILIES if members.fullmatch(name))]


def interfaces_of(owner: str) -> list[str]:
    """The interfaces that the library has for what the standard calls `owner`."""
    aliases = [interface for interface, meant in _INSTANCES_OF.items() if meant == owner]
    return [owner, *aliases, *(_TYPED_ARRAYS if owner == "TypedArray" else ())]


def _with_family(owner: str, member: str) -> list[str]:
    return [f"{each}.{member}" for each in family_of(owner)] if owner else family_of(member)
