"""What differs between two states of a document.

`counterparts` says which clause became which, `tree` turns a clause's text into nodes that can be
compared, `align` matches two such trees, and `compare` puts these together.

A proposal is not compared so, since it quotes only part of a spec. `sides` reads its changes from
its own marks, `drift` compares the rest with the spec, and `proposal` puts those together.

Invariants: markup, white space and the numbers that references display are never a change. A clause
is listed as modified exactly when comparing it alone gives changes.
"""
