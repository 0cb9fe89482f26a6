"""Refactorings: the compiler works out a plan, which is checked and only then written.

Invariants: planning and checking write nothing. A plan holds the bytes that it was made from, and
is written only over those. It is written whole or not at all, inside the root, and never in
`node_modules`.
"""
