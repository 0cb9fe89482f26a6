"""The specifications, as a person reads them: `show`, `search` and `diff`.

Invariants: everything here works from a tool's answer, never from a store. Text from a source
reaches the terminal through `views.marks.plain`, so it stays text. Without colour nothing is lost.
"""
