"""Conform, the linter for structure: rules over facts, and the baseline that ratchets them.

`scope`, `context` and `survey` read the tree, `gate` and `sarif` write, and the rest is pure. A
fingerprint is part of the baseline's format and never depends on a message's wording.
"""
