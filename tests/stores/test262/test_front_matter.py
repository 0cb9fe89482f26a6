import msgspec
import pytest
import yaml
from groundwire.stores.test262.front_matter import MalformedFrontMatter, parse_front_matter
from hypothesis import given
from hypothesis import strategies as st
from support.suites import script

TEXT = st.text("ab :'\"#>[],é\n", min_size=1).map(lambda text: f"x{text}x")


@given(TEXT, st.lists(TEXT, min_size=1, max_size=3), st.sampled_from([None, '"', "|", ">"]))
def test_whatever_yaml_writes_is_read_back(description, features, style):
    values = {"description": description, "features": tuple(features)}
    text = yaml.safe_dump(values, default_style=style, allow_unicode=True, width=20)
    assert msgspec.to_builtins(parse_front_matter(f"/*---\n{text}---*/")) == values


@pytest.mark.parametrize(
    ("source", "values"),
    [
        ("no front matter", None),
        ("/*---\n---*/", {}),
        (script("description: " + "long " * 99), {"description": ("long " * 99).strip()}),
        (script("description: null\nesid:"), {"description": "null"}),
        (script("flags: raw").replace("\n", "\r"), {"flags": ("raw",)}),
        ("\ufeff" + script("flags: [raw]").replace("\n", "\r\n"), {"flags": ("raw",)}),
        (script("locale: [no]"), {"raw": {"locale": ["no"]}}),
    ],
)
def test_values(source, values):
    assert msgspec.to_builtins(parse_front_matter(source)) == values


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("\n\n/*---\nesid: a", "line 3: .* not closed"),
        (script("esid: a\ndescription: b: c"), "line 4: invalid YAML"),
        (script("just prose"), "Expected `object`"),
        (script("features: {a: b}"), r"\$.features"),
        (script("a: &a [x]\nb: [*a, *a]"), "alias"),
        pytest.param(script("a: " + "[" * 100_000), "nest", id="deep"),
    ],
)
def test_problems_name_their_line_and_cause(source, problem):
    with pytest.raises(MalformedFrontMatter, match=problem):
        parse_front_matter(source)
