"""Everything between a checkout, a commit or an export and a parsed edition. Begin at `library`.

Invariants:
- Opening an edition that is in memory costs a few `stat` calls, and a save costs no git process.
- Listing never fetches and never evicts.
- Nothing here writes to a checkout. `stores/vendor` fetches them.
"""
