"""The built-ins that some targets fall short of, which are all that the compiler need look for."""

import re
from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct

from ..typescript.foreign import ForeignCode
from .model import Feature
from .spellings import used_as
from .store import Data
from .support import Shortfall
from .targets import Target

#: Globals that tell one runtime from the others. A test for one guards what that runtime has.
MARKERS = {"Deno": "deno", "Bun": "bun"}
# The data has a server's global only under its interface.
_STAND_INS = {"api.Window.navigator": "api.Navigator"}
_COMPOUND = re.compile("[a-z][A-Z]")


class Needs(Struct, frozen=True):
    features: Mapping[str, Feature]
    """By each of their spellings."""
    shortfalls: Mapping[Target, Mapping[str, Shortfall]]
    """By the id of the feature."""
    words: frozenset[str]
    """The names of those that are missing, where a name can hardly be anything else."""

    @property
    def spellings(self) -> list[str]:
        return [*self.features, *MARKERS]

    def may_be_in(self, code: ForeignCode) -> bool:
        return code.unreadable or not self.words.isdisjoint(code.words | code.members)

    def paths_near(self, spellings: Iterable[str]) -> list[str]:
        """The spellings that a polyfill of one of these could assign to."""
        owners = {self.features[it].path[0].lower() for it in spellings if it in self.features}
        kin = (it for it, feature in self.features.items() if feature.path[0].lower() in owners)
        return [spelling for spelling in kin if "#" not in spelling]

    def lacking(self, spelling: str, target: Target) -> Shortfall | None:
        feature = self.features.get(spelling)
        return self.shortfalls[target].get(feature.id) if feature else None

    def keeps_out(self, guard: str, target: Target, shortfall: Shortfall) -> bool:
        """Whether a test for `guard` fails wherever the target falls so short."""
        if guard in MARKERS:
            return MARKERS[guard] != target.runtime
        tested = self.lacking(guard, target)
        if tested is None or tested.level == "partial":
            return False
        return tested.level == "unknown" or tested.ends >= shortfall.ends


def needs_of(data: Data, targets: Collection[Target]) -> Needs:
    shortfalls: dict[Target, dict[str, Shortfall]] = {target: {} for target in targets}
    features: dict[str, Feature] = {}
    judged: dict[str, dict[Target, Shortfall]] = {}
    for part in (data.language, data.web):
        for feature in sorted(part.by_id.values(), key=lambda feature: feature.id):
            if not (spellings := used_as(feature, part)):
                continue
            own = judged[feature.id] = _shortfalls(data, feature, targets)
            owner = {} if feature.path[0] == "Window" else judged.get(feature.id.rpartition(".")[0])
            if _says_more(own, owner or {}):
                features |= dict.fromkeys(spellings, feature)
                for target, shortfall in own.items():
                    shortfalls[target][feature.id] = shortfall

    lacked = {key for each in shortfalls.values() for key, it in each.items() if it.since}
    # On a value with no type, only a method that every object came by lately is worth a doubt.
    for name, bearers in data.language.by_member.items():
        is_recent = bearers[0].id in lacked and all(judged.get(it.id) for it in bearers)
        if is_recent and (_COMPOUND.search(name) or name == "at"):
            features[f"?#{name}"] = bearers[0]
    names = {key.rpartition(".")[2].removesuffix("_static") for key in lacked}
    return Needs(features, shortfalls, frozenset(filter(_COMPOUND.search, names)))


def _shortfalls(data: Data, feature: Feature, targets: Iterable[Target]) -> dict[Target, Shortfall]:
    support, found = data.support(feature), dict[Target, Shortfall]()
    stand_in = data.web.by_id.get(_STAND_INS.get(feature.id, ""))
    for target in targets:
        shortfall = support.shortfall(target)
        if shortfall and shortfall.level == "unknown" and stand_in:
            shortfall = data.support(stand_in).shortfall(target)
        # That Node's `setTimeout` differs from a browser's is no matter of versions.
        if shortfall and (shortfall.level != "partial" or shortfall.since):
            found[target] = shortfall
    return found


def _says_more(own: Mapping[Target, Shortfall], owner: Mapping[Target, Shortfall]) -> bool:
    """Where there is no `Headers`, that it has no `get` goes without saying."""

    def is_implied(shortfall: Shortfall, outer: Shortfall | None) -> bool:
        if outer is None:
            return False
        return shortfall.level == "unknown" or (
            shortfall.level == outer.level and shortfall.ends <= outer.ends
        )

    return not all(is_implied(shortfall, owner.get(target)) for target, shortfall in own.items())
