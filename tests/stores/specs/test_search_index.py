from groundwire.stores.specs.parsing import Parse
from groundwire.stores.specs.search.index import build_search_index
from groundwire.stores.specs.search.query import read_query
from groundwire.stores.specs.search.ranking import Ranking
from hypothesis import given
from hypothesis import strategies as st
from support.upstream import clause, steps

WORDS = ["sort", "stable", "Evaluation", "ToBoolean", "gadget", "remove"]

phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=2).map(" ".join)
rows = st.tuples(st.sampled_from("abcdef"), phrases, phrases, st.booleans(), st.booleans())
documents = st.lists(rows, min_size=1, max_size=6, unique_by=lambda row: row[0])


def source(rows):
    """Each row is a clause, which may take in the clauses after it."""
    text = ""
    for name, title, words, nests, renamed in reversed(rows):
        oldids = f"sec-gadget-{name}" if renamed else ""
        own = clause(f"sec-{name}", title, steps(words), text if nests else "", oldids=oldids)
        text = own if nests else f"{own}\n{text}"
    return text.encode()


def results(snapshot, index):
    found = []
    for text in [*WORDS, "delete gadgets", "stabel", "falsy", '"stable sort"']:
        query = read_query(text, [index])
        ranking = Ranking(snapshot, index, query, steps=False)
        best = [(c.id, ranking.explain(strength, c)) for strength, c in ranking.best(10)]
        found.append((query, best))
    return found


@given(st.lists(documents, min_size=2, max_size=4))
def test_an_index_that_follows_saves_is_as_one_built_anew(saves):
    snapshot, seen = None, []
    for rows in saves:
        snapshot = Parse("spec.html", lambda _, rows=rows: source(rows), snapshot).finish()
        seen.append((snapshot, snapshot.derived(build_search_index)))
    # The earlier ones are read last, to show that no update altered them.
    for snapshot, index in seen:
        assert results(snapshot, index) == results(snapshot, build_search_index(snapshot, None))


def test_a_save_reindexes_only_what_it_touched():
    rows = [(name, "sort", "gadget", False, False) for name in "abc"]
    first = Parse("spec.html", lambda _: source(rows)).finish()
    before = first.derived(build_search_index)
    rows[1] = ("b", "sort", "stable", False, False)
    after = Parse("spec.html", lambda _: source(rows), first).finish().derived(build_search_index)
    assert [a is b for a, b in zip(before.entries, after.entries, strict=True)] == [1, 0, 1]
