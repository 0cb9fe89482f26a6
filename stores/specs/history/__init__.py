"""A clause's past: the commits that changed it, and the edition that it first appeared in.

`versions` and `edits` say what one commit did to which clauses, `trail` follows a clause back
through the `log`, `store` runs that in the worker and caches it, and `first_edition` reads
summaries.

Invariants: nothing here fetches. What a shallow checkout or a missing edition hides is never
reported as not having happened.
"""
