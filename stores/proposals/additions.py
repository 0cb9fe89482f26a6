"""What each proposal adds: the APIs that its title spells, and what `additions.toml` says."""

import functools
import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..base.code_names import api_key, phrase_key
from .model import Proposal, Stage

_BY_PROGRESS: tuple[Stage, ...] = ("finished", "3", "2.7", "2", "1", "0", "inactive")
_BRACES = re.compile(r"([\w.]*)\{([\w, ]+)\}")
_DOTTED = re.compile(r"(?<![\w.])[A-Z]\w*(?:\.\w+)+")
# A title with one of these is about an API that is there already.
_REVISES = re.compile(r"\b(v\d|revision|well-formed|accessible|unified|option|in|for|access)\b")


class Additions:
    def __init__(self, proposals: Sequence[Proposal]) -> None:
        self._by_key: dict[str, list[Proposal]] = {}
        self._by_member: dict[str, list[Proposal]] = {}
        for proposal in proposals:
            for name in names_added(proposal):
                self._by_key.setdefault(_key(name), []).append(proposal)
                if "." in (key := api_key(name) or ""):
                    self._by_member.setdefault(key.rpartition(".")[2], []).append(proposal)
            self._by_key.setdefault(phrase_key(proposal.name), []).append(proposal)

    def adding(self, name: str) -> list[Proposal]:
        """Those that add this very API or syntax, or the whole object that it is a member of."""
        key = _key(name)
        owners = [key.rsplit(".", cut)[0] for cut in range(1, key.count(".") + 1)]
        keys = (key, *(f"{owner}.*" for owner in (key, *owners)))
        return next((self._by_key[it] for it in keys if it in self._by_key), list[Proposal]())

    def called(self, phrase: str) -> list[Proposal]:
        """Those that add the syntax, or bear its name: `optional chaining`."""
        return self._by_key.get(phrase_key(phrase), [])

    def adding_member(self, name: str) -> list[Proposal]:
        return self._by_member.get(api_key(name) or "", [])


def names_added(proposal: Proposal) -> list[str]:
    listed = (name for it in proposal.repositories for name in _listed().get(it.lower(), ()))
    return list(dict.fromkeys([*listed, *_spelt(proposal.name)]))


def furthest(proposals: Iterable[Proposal]) -> list[Proposal]:
    unique = list(dict.fromkeys(proposals))
    best = min((_BY_PROGRESS.index(it.stage) for it in unique), default=0)
    return [it for it in unique if it.stage == _BY_PROGRESS[best]]


def _spelt(title: str) -> Iterator[str]:
    """`Array.prototype.{flat,flatMap}` spells two."""
    if not _REVISES.search(title.lower().replace(".", "_")):
        yield from _DOTTED.findall(_BRACES.sub(lambda it: " ".join(_spread(it[0])), title))


def _key(name: str) -> str:
    """A lone word is taken for a global, and so keeps its case."""
    return name if name.endswith(".*") else api_key(name) or phrase_key(name)


@functools.cache
def _listed() -> dict[str, list[str]]:
    table = tomllib.loads(Path(__file__).with_name("additions.toml").read_text("utf-8"))
    return {
        f"proposal-{repository}".lower(): [each for name in names for each in _spread(name)]
        for repository, names in table.items()
    }


def _spread(name: str) -> list[str]:
    braces = _BRACES.fullmatch(name)
    return [braces[1] + it.strip() for it in braces[2].split(",")] if braces else [name]
