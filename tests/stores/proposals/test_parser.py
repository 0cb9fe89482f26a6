from groundwire.stores.proposals.model import PAGES
from groundwire.stores.proposals.parser import parse_page
from hypothesis import given
from hypothesis import strategies as st

PIECES = ["[", "]", "(", ")", "`", "<br />", "<sub>", "&nbsp;", " ", "\\|", "*", "a", "2020-01"]
CELLS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
COLUMNS = ["Author", "Champion(s)", "Test262 Feature Flag", "Meeting Notes", "Rationale", "Other"]


@given(st.permutations(COLUMNS), st.lists(st.lists(CELLS, min_size=1, max_size=8), max_size=5))
def test_no_markup_costs_a_row(columns, rows):
    lines = [
        ["Proposal", *columns],
        ["---"] * (len(columns) + 1),
        *([f"Row{number} {name}", *rest] for number, (name, *rest) in enumerate(rows)),
    ]
    text = "### Stage 2.7\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)

    proposals = parse_page(PAGES[0], text + "\n[a]: https://example.com/a\n")

    assert [(p.name[:4], p.stage) for p in proposals] == [
        (f"Row{n}", "2.7") for n in range(len(rows))
    ]
    assert all(proposal.slug for proposal in proposals)
