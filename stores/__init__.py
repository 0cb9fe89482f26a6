"""One package per source of truth: pure parsers, immutable snapshots, queries and gates.

Invariants: nothing here imports `mcp`, `tools` or `daemon`. A store imports no other source's
store, except that `discipline` stands on `typescript`. Settings are passed in, never read from
the process.
"""
