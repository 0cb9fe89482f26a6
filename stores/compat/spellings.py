"""How TypeScript's declarations, and code, spell a feature.

`Owner.member` is a path from the global object, or a member of a namespace or of a variable's own
type. `Owner#member` is a member of an interface. `new Owner` is a use of a constructor, and
`callee(option)` a property of an argument. `oracle/compat/names.mjs` spells uses in the same way.
"""

import re

from ..typescript.builtins import interfaces_of
from .lookup import Features
from .model import Feature

_OPTION = re.compile(r"options_([A-Za-z]+)_parameter|([A-Za-z]+)_option")


def used_as(feature: Feature, part: Features) -> list[str]:
    """None at all for syntax, and for a behaviour that no name shows."""
    *owners, last = feature.path
    if (option := _OPTION.fullmatch(last)) and (parent := part.parent(feature)):
        return [f"{callee}({option[1] or option[2]})" for callee in _spellings(parent)]
    # A global such as `fetch` has an entry of its own, which also knows of workers and servers.
    is_shadowed = owners == ["Window"] and f"api.{last}" in part.by_id
    return [] if is_shadowed or last.startswith("@@") else _spellings(feature)


def declared_as(feature: Feature) -> list[str]:
    return [spelling.removeprefix("new ") for spelling in _spellings(feature)]


def _spellings(feature: Feature) -> list[str]:
    *owners, last = feature.path
    owner = ".".join(owners)
    if not feature.is_api:
        return []
    if not owners:
        return [last]
    if owners[-1] == last:
        return [f"new {owner}"]
    if not feature.is_web:
        forms = ("{}.", "{}Constructor#", "{}#", "{}.prototype.")
        return [form.format(each) + last for each in interfaces_of(owner) for form in forms]
    if last.endswith("_static"):
        member = last.removesuffix("_static")
        return [f"{owner}.{member}", *([f"Console#{member}"] if owner == "console" else [])]
    return [f"{owner}#{last}", f"{owner}.prototype.{last}", *([last] if owner == "Window" else [])]
