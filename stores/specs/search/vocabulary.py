"""The words of programmers, as `vocabulary.toml` relates them to those of the specifications."""

import functools
import tomllib
from pathlib import Path

import msgspec

from ..ecmarkup.header import name_in
from ..model import Clause
from .words import stem


class _File(msgspec.Struct, frozen=True):
    synonyms: list[str]
    glossary: dict[str, str]


class Vocabulary(msgspec.Struct, frozen=True):
    #: For a stem, the terms that stand for each group of synonyms that it is in.
    senses: dict[str, tuple[str, ...]]
    glossary: dict[str, str]

    def gloss(self, clause: Clause) -> list[str]:
        """The phrases that programmers use for what a clause defines."""
        names = (clause.aoid, name_in(clause.title), clause.id, *clause.oldids)
        entries = [self.glossary[name] for name in dict.fromkeys(names) if name in self.glossary]
        return [phrase for entry in entries for phrase in entry.split(",")]


@functools.cache
def vocabulary() -> Vocabulary:
    text = Path(__file__).with_name("vocabulary.toml").read_text("utf-8")
    file = msgspec.convert(tomllib.loads(text), _File)
    senses: dict[str, tuple[str, ...]] = {}
    for group in map(str.split, file.synonyms):
        for member in dict.fromkeys(map(stem, group)):
            senses[member] = (*senses.get(member, ()), f"~{group[0]}")
    return Vocabulary(senses, file.glossary)
