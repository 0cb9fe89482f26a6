"""test262, the conformance suite: its tests' front matter, in an index on disk.

Invariants: this package never fetches, and knows nothing of the specs: it is given ids, not
clauses. `vendor.index` keeps the index in step with the checkout.
"""
