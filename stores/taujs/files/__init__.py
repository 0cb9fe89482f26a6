"""Reading what τjs writes and ships: the graph, the records of a boot, and the contracts.

Invariant: nothing here writes, or knows of the history.
"""
