"""A project, as its own TypeScript compiler sees it.

`oracle/` is the Node program that holds the compiler. `child` keeps one such process in step with
the disk, and `supervisor` starts, replaces and releases it. `queries`, `checker`, `references` and
`navigation` are what can be asked of it, and `store` joins them into the tools' source.

Invariants: the compiler is the project's own, and starts only when a call asks for it. Before each
request, all that it has read or looked for is checked against the disk. Unsaved text holds for one
call. What was not checked is never reported as clean.
"""
