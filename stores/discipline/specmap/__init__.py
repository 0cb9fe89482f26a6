"""The specmap: anchored passages of a project's written spec, and the code that cites them.

`survey` reads the tree, `gate` writes, and the rest is pure. Spans, hashes and sort orders are part
of the committed index's format, so Markdown is split by that format's line rules, not CommonMark's.
"""
