"""A project's own ecmarkup, run on its documents: `run` runs it once, and `store` follows saves.

Invariants: nothing is written into the project, and none of its code runs until a call asks for it.
"""
