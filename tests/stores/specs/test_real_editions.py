"""The parser on every real edition, against ecmarkup's own output and against the source."""

import json
import re
from collections import Counter
from html import unescape

import msgspec
import pytest
from groundwire.stores.specs.ecmarkup.scan import scan
from groundwire.stores.specs.parsing import Parse
from support.ecmarkup import real_edition

EDITIONS = [
    *(("262", f"es{year}") for year in (2016, 2019, 2022)),
    *(("402", f"es{year}") for year in range(2016, 2027)),
    ("262", "main"),
    ("402", "main"),
]
NOT_TEXT = re.compile(
    r"""<!--.*?--> | <(style|script).*?</\1> | </?[a-z](?:[^>"]|"[^"]*")*>
      | ^\s*\d+\.\ (?:\[[a-z][^\]\n]*\]\ )? | ^\s*//\ emu-format.*?$ | \ \#\w+$ | \bone\ of\b""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
WORD = re.compile(r"[A-Za-z]{4,}")


def strings(value):
    if isinstance(value, dict):
        return [text for item in value.values() for text in strings(item)]
    if isinstance(value, list | tuple):
        return [text for item in value for text in strings(item)]
    return [value] if isinstance(value, str) else []


@pytest.mark.parametrize(
    ("spec", "edition"),
    [("262", "es2016"), ("262", "es2025"), ("262", "main"), ("402", "es2025"), ("402", "main")],
)
def test_numbers_titles_and_aoids_are_those_of_ecmarkup(shared, corpus, spec, edition):
    truth = json.loads((shared / f"cases/specs/truth/{spec}-{edition}.json").read_bytes())[
        "clauses"
    ]
    snapshot = Parse(*real_edition(corpus, spec, edition)).finish()
    found = {c.id: {"number": c.number, "title": c.title, "aoid": c.aoid} for c in snapshot.clauses}
    if edition == "es2016":
        del found["sec-intro"]  # It has no id there, so ecmarkup leaves it out.
    assert found == truth


@pytest.mark.parametrize(("spec", "edition"), EDITIONS)
def test_no_word_of_any_clause_is_lost(corpus, spec, edition):
    entry, read = real_edition(corpus, spec, edition)
    snapshot = Parse(entry, read, tolerant=True).finish()
    assert len(snapshot.flaws) == ((spec, edition) == ("402", "es2017"))
    lost = {}
    for clause, piece in zip(snapshot.clauses, scan(entry, read)[1:], strict=True):
        source = Counter(WORD.findall(unescape(NOT_TEXT.sub(" ", piece.source.decode()))))
        kept = "\n".join(strings(msgspec.to_builtins(snapshot.content(clause))))
        missing = source - Counter(WORD.findall(kept))
        # Taking out a tag can join two words.
        if missing := [word for word in missing if kept.count(word) < source[word]]:
            lost[clause.id] = missing
    assert lost == {}
