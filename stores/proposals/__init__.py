"""TC39's proposals, as the tables of the tc39/proposals repository list them.

Invariants: every row of every table becomes a proposal, whatever its markup; no field holds
markup. This package never fetches, and knows nothing of the specs or of test262.
"""
