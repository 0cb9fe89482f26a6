"""Conform, the linter for structure: rules over facts, and the baseline that ratchets them.

`scope` and `survey` read the tree, `gate` writes, and the rest is pure. A fingerprint is part of
the baseline's format and never depends on a message's wording.
"""
