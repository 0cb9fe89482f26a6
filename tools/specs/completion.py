"""Completing the arguments of prompts and resources, from what is on this machine."""

from collections.abc import Iterable, Mapping

from ...stores.base.refusal import Refusal
from ...stores.specs.editions.names import (
    SPECS,
    Spec,
    edition_named,
    spec_named,
)
from ...stores.vendor.edition_names import LATEST, in_order, newest
from ..call import Call
from .editions import library, summaries

_CHOICES = {
    "spec": SPECS,
    "direction": ("both", "in", "out"),
    "stage": ("0", "1", "2", "2.7", "3", "finished", "active", "inactive"),
    "search_steps": ("false", "true"),
    "include_cross_spec": ("false", "true"),
}


async def complete(call: Call, name: str, typed: str, others: Mapping[str, str]) -> list[str]:
    """It runs at each keystroke, so it fetches nothing and evicts nothing."""
    try:
        spec = spec_named(others.get("spec") or SPECS[0])
    except Refusal:
        spec = SPECS[0]  # It may be half typed.
    if name in ("id", "esid"):
        edition = others.get("edition") or others.get("to") or LATEST
        return _matching(await _ids(call, spec, edition_named(edition)), typed)
    if name in ("edition", "from", "to"):
        return _matching(await _editions(call, spec), typed)
    return _matching(_CHOICES.get(name, ()), typed)


async def _editions(call: Call, spec: Spec) -> Iterable[str]:
    known = await library(call, fetch=False).editions(spec)
    here = [summary.edition for summary in await summaries(call) if summary.spec == spec]
    return dict.fromkeys([LATEST, *reversed(known), *here])


async def _ids(call: Call, spec: Spec, edition: str) -> Iterable[str]:
    """Of that edition, or of the nearest thing to it that is here: ids seldom change."""
    here = {summary.edition: summary for summary in await summaries(call) if summary.spec == spec}
    for candidate in (edition, newest(here), *in_order(here)):
        if candidate in here:
            return here[candidate].contents.names
    return ()


def _matching(values: Iterable[str], typed: str) -> list[str]:
    """Those that begin with what was typed, `sec-` aside, and then those that have it within."""
    wanted = typed.strip().lower()
    found = [value for value in values if wanted in value.lower()]
    return sorted(found, key=lambda v: not v.lower().startswith((wanted, f"sec-{wanted}")))
