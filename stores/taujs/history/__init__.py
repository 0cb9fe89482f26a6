"""The SQLite record of an app's boots, requests and log lines, which outlives its server.

    archive, schema, database    where it lies, its tables, and reading and writing them
    rings, boots, ordering       filing what the server's files show, in the server's order
    retention, moves             holding it to its limits, and following an app that is renamed
    upgrade, salvage             redacting what schema version 1 stored, sound or damaged

Invariant: only redacted strings are written.
"""
