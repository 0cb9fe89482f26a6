"""The ecmarkup parser.

`tags` finds the clause tags, `scan` cuts a document into each clause's own source, and `draft`
parses each such piece.

Invariants: nothing here does I/O, and a draft depends on its own source alone. Whatever depends on
the rest of the document (numbers, the labels of cross-references) is left as a mark for the
snapshot to fill in, which is what lets a draft outlive edits to other clauses.
"""
