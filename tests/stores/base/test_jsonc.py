import json

import pytest
from groundwire.stores.base import jsonc
from hypothesis import given
from hypothesis import strategies as st

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a/*"\\é\n', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/", max_size=2), inner),
    max_leaves=8,
)
BLANKS = st.sampled_from(["", " ", "\n  ", "\r\n\t", "/* }, */", ' // "x": {\n', "/*\n*/"])


def spell(value, draw):
    """JSON as a person might have left it, with blanks, comments and trailing commas anywhere."""

    def padded(text):
        return draw(BLANKS) + text + draw(BLANKS)

    if isinstance(value, dict):
        items = [padded(json.dumps(k)) + ":" + padded(spell(v, draw)) for k, v in value.items()]
    elif isinstance(value, list):
        items = [padded(spell(item, draw)) for item in value]
    else:
        return json.dumps(value)
    inside = ",".join(items) + ("," if items and draw(st.booleans()) else "") + draw(BLANKS)
    return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"


@given(st.dictionaries(st.text("ab", max_size=2), VALUES, max_size=4), VALUES, st.data())
def test_adding_a_value_only_inserts(document, value, data):
    text = spell(document, data.draw) + data.draw(BLANKS)
    assert jsonc.loads(text) == document

    edited = jsonc.assign(text, ["servers", "new"], value)

    assert jsonc.loads(edited) == document | {"servers": {"new": value}}
    remaining = iter(edited)
    assert all(character in remaining for character in text)


@given(st.lists(VALUES, min_size=2, max_size=4), st.data())
def test_removing_a_value_only_deletes_and_keeps_the_others(items, data):
    text = f'{{"list": {spell(items, data.draw)}}}'
    at = data.draw(st.integers(0, len(items) - 1))

    edited = jsonc.remove(text, ["list", at])

    assert jsonc.loads(edited) == {"list": items[:at] + items[at + 1 :]}
    remaining = iter(text)
    assert all(character in remaining for character in edited)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '{\n  "k": 1\n}\n'),
        ("// mine", '// mine\n{\n  "k": 1\n}\n'),
        ('{"a": 0}', '{"a": 0,\n  "k": 1\n}'),
        ('{\n\t"a": 0 // why\n}\n', '{\n\t"a": 0, // why\n\t"k": 1\n}\n'),
        ('{\r\n    "a": 0,\r\n}', '{\r\n    "a": 0,\r\n    "k": 1,\r\n}'),
        ('{\n  "a": 0\n  // "b": 2\n}', '{\n  "a": 0,\n  "k": 1\n  // "b": 2\n}'),
        ('{ "k": /* old */ [0] }', '{ "k": /* old */ 1 }'),
    ],
)
def test_the_layout_follows_the_file(before, after):
    assert jsonc.assign(before, ["k"], 1) == after


@pytest.mark.parametrize(
    "text",
    ["{", '{"a" 1}', '{"a": 1 "b": 2}', "{a: 1}", "{,}", "{} {}", '{"a": /* 1}', "[" * 250],
)
def test_broken_text_is_refused_with_its_place(text):
    with pytest.raises(ValueError, match=r"expected .*line 1 column"):
        jsonc.loads(text)
