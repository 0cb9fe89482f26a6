"""Finding clauses by name, by their words, or by a plain question.

`entry` weighs one clause's terms, `index` inverts the entries, `query` reads what was typed, and
`ranking` brings the two together. `words` says what a term is, on both sides. `vocabulary.toml`
holds what programmers say where the specifications say otherwise.

Invariant: a term's weight in a clause depends on that clause and its parent's names alone. How
rare a term is counts only when a query is ranked, so a save reindexes only what it touched.
"""
