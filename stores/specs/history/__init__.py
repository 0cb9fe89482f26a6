"""A document's past: the commits that changed a clause, and those between two editions.

`versions` and `edits` say what one commit did to which clauses, and `past` does so for the `log` of
a checkout. `trail` follows a clause back through that, and `changelog` lists what lies between two
editions. `store` runs both in the worker and caches them. `first_edition` reads summaries.

Invariants: nothing here fetches. What a shallow checkout or a missing edition hides is never
reported as not having happened.
"""
