"""Finding a feature by any name that people use for it."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from ..base.code_names import api_key, phrase_key, words_of
from ..base.text import nearest
from ..typescript.builtins import family_of
from .model import Feature

# Where several objects have a member of one name, people most likely mean one of these.
_LIKELIEST = ("Array", "Object", "String", "Promise", "Map", "Set", "Document", "Element")
# Syntax that the data has, though none of its descriptions spells it.
_UNDESCRIBED = {
    "javascript.operators.import": ("import()", "dynamic import"),
    "javascript.functions.arrow_functions": ("=>",),
    "javascript.classes.private_class_fields": ("#x", "private fields"),
    "javascript.classes.private_class_fields_in": ("#x in",),
    "javascript.classes.static.initialization_blocks": ("static {}", "static blocks"),
    "javascript.classes.public_class_fields": ("class fields",),
    "javascript.classes.static.class_fields": ("static public class fields",),
    "javascript.operators.destructuring.rest_in_objects": ("object rest",),
    "javascript.operators.spread.spread_in_object_literals": ("object spread",),
    "javascript.builtins.RegExp.hasIndices": ("/d", "d flag", "regexp d flag"),
    "javascript.builtins.RegExp.dotAll": ("/s", "s flag", "regexp s flag"),
    "javascript.builtins.RegExp.unicode": ("/u", "u flag", "regexp u flag"),
    "javascript.builtins.RegExp.unicodeSets": ("/v", "v flag", "regexp v flag"),
}
_OF_PROTOTYPE = re.compile(r"#.*prototype%?[.-]", re.IGNORECASE)
_CODE = re.compile(r"`([^`]+)`")
_MOST_SUGGESTIONS = 6


class Features:
    """The features of one part of the data."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self.by_id = {feature.id: feature for feature in features}

    def parent(self, feature: Feature) -> Feature | None:
        return self.by_id.get(feature.id.rpartition(".")[0])

    def name_of(self, feature: Feature) -> str:
        """As a programmer writes it. `find` accepts it."""
        if feature.is_syntax:
            title = _title(feature).replace("`", "") or feature.path[-1].replace("_", " ")
            is_enough = len(feature.path) <= 3 and self.find(title)[:1] == [feature]
            return title if is_enough else feature.id.removeprefix("javascript.")
        if api_key(feature.id) is None:
            return feature.id
        if not feature.is_api:
            return ".".join(feature.path)
        *owners, last = feature.path
        if owners[-1:] == [last]:
            return f"new {'.'.join(owners)}()"
        if feature.is_web:
            is_inherited = owners not in ([], ["Window"]) and not last.endswith("_static")
        else:
            is_inherited = bool(owners) and any(map(_OF_PROTOTYPE.search, feature.spec_urls[:1]))
        owner = ".".join([*owners, "prototype"] if is_inherited else owners)
        if last.startswith("@@"):
            return f"{owner}[Symbol.{last[2:]}]"
        return f"{owner}.{last.removesuffix('_static')}".removeprefix(".")

    def phrases_of(self, feature: Feature) -> list[str]:
        """What a piece of syntax, or a behaviour, is called."""
        if not feature.is_syntax:
            return [" ".join(feature.path), *_UNDESCRIBED.get(feature.id, ())]
        _, kind, *steps = feature.id.split(".")
        title, own = _title(feature), steps[-1] if steps else kind
        # A lesser feature such as `rest_parameters.destructuring` is not what one word names.
        phrases = [it for it in (own, title) if len(steps) <= 1 or len(words_of(it)) > 1]
        phrases += [f"{own} {steps[0]}"] if len(steps) == 2 else []
        examples = _CODE.findall(feature.description.removeprefix(title))
        phrases += [it for it in examples if not it.isalpha()]
        phrases += re.findall(r"\(([^\w`]+)\)$", feature.description)
        if kind == "regular_expressions":
            phrases += [f"regexp {own}", own.removesuffix("_assertion")]
        return [it for it in (*phrases, *_UNDESCRIBED.get(feature.id, ())) if phrase_key(it)]

    def find(self, name: str) -> list[Feature]:
        """Those that bear exactly this name, likeliest first."""
        name = name.strip()
        if feature := self.by_id.get(name) or self.by_id.get(f"javascript.{name}"):
            return [feature]
        return self._by_path(name, self._paths, str) or self._phrases.get(phrase_key(name), [])

    def members(self, name: str) -> list[Feature]:
        """The methods and properties of that name, whoever has them."""
        return self.by_member.get(api_key(name) or "", [])

    def in_any_case(self, name: str) -> list[Feature]:
        return self._by_path(name, self._folded, str.lower)

    def loosely(self, name: str) -> list[Feature]:
        """Those that bear the name in another case, or that a group of that name begins with."""
        key = (api_key(name) or "").lower()
        members = [
            each for it, found in self.by_member.items() if it.lower() == key for each in found
        ]
        # `Buffer` is nobody's `buffer`.
        members = members if name[:1].islower() else []
        return self.in_any_case(name) or members or self._groups.get(phrase_key(name), [])

    def with_words(self, name: str) -> list[Feature]:
        """The syntax whose names have every word of this one."""
        wanted = set(words_of(name))
        found = (them for key, them in self._phrases.items() if wanted <= set(key.split()))
        return _unique(each for them in found for each in them) if wanted else []

    def suggestions(self, name: str) -> list[str]:
        member = (api_key(name) or "").rpartition(".")[2]
        code = f" {phrase_key(name)} "
        within = sorted((key for key in self._phrases if f" {key} " in code), key=len, reverse=True)
        alike = [*self.members(member), *self.with_words(name)]
        alike += [self._phrases[key][0] for key in within[:1] if not member]
        keys = [*(key for key, them in self._paths.items() if them[0].is_api), *self._phrases]
        wanted = api_key(name) or name
        # A name that is a small part of this one, or holds it as one, is not like it.
        near = nearest(wanted, (key for key in keys if 0.7 < len(key) / len(wanted or "?") < 1.4))
        alike += [(self._paths.get(key) or self._phrases[key])[0] for key in near[:3]]
        return [self.name_of(feature) for feature in _unique(alike)[:_MOST_SUGGESTIONS]]

    def _by_path(
        self, name: str, table: dict[str, list[Feature]], fold: Callable[[str], str]
    ) -> list[Feature]:
        key = api_key(name)
        if key is None or name.lstrip("`").startswith("."):
            return []
        if name.startswith("new "):
            keys = [f"{key}.{key.rpartition('.')[2]}", key]
        else:
            owner, dot, member = key.partition(".")
            keys = [*(f"{each}{dot}{member}" for each in family_of(owner)), f"Window.{key}"]
        found = next((table[each] for each in map(fold, keys) if each in table), ())
        # `Response.json` is one method, and `Response.prototype.json` another.
        is_inherited = "prototype." in name or "#" in name or name[0].islower()
        return sorted(found, key=lambda feature: feature.id.endswith("_static") == is_inherited)

    @cached_property
    def _paths(self) -> dict[str, list[Feature]]:
        named = (feature for feature in self.by_id.values() if not feature.is_syntax)
        return _table((".".join(each.path).removesuffix("_static"), each) for each in named)

    @cached_property
    def _folded(self) -> dict[str, list[Feature]]:
        return _table((key.lower(), each) for key, them in self._paths.items() for each in them)

    @cached_property
    def by_member(self) -> dict[str, list[Feature]]:
        def rank(feature: Feature) -> tuple[int, int]:
            owner = feature.path[0]
            return _LIKELIEST.index(owner) if owner in _LIKELIEST else 99, len(feature.path)

        members = [each for each in self.by_id.values() if each.path[1:] and each.is_api]
        members = [each for each in members if each.path[-1] != each.path[-2]]
        return _table((it.path[-1].removesuffix("_static"), it) for it in sorted(members, key=rank))

    @cached_property
    def _phrases(self) -> dict[str, list[Feature]]:
        def rank(feature: Feature) -> tuple[int, bool, bool]:
            kind = feature.id.split(".")[1]
            return feature.id.count("."), kind == "regular_expressions", kind != "statements"

        called = (it for it in self.by_id.values() if it.is_syntax or it.id in _UNDESCRIBED)
        syntax = sorted(called, key=rank)
        return _table((phrase_key(it), each) for each in syntax for it in self.phrases_of(each))

    @cached_property
    def _groups(self) -> dict[str, list[Feature]]:
        shallow_first = sorted(self.by_id.values(), key=lambda feature: feature.id.count("."))
        return _table((phrase_key(group), each) for each in shallow_first for group in each.groups)


def _title(feature: Feature) -> str:
    """Its description, less the example."""
    return re.split(r" \(|: (?=`)", feature.description)[0]


def _table(rows: Iterable[tuple[str, Feature]]) -> dict[str, list[Feature]]:
    table: dict[str, list[Feature]] = {}
    for key, feature in rows:
        if feature not in table.setdefault(key, [])[-1:]:
            table[key].append(feature)
    return table


def _unique(features: Iterable[Feature]) -> list[Feature]:
    return list({feature.id: feature for feature in features}.values())
