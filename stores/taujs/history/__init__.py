"""The SQLite record of an app's boots, requests and log lines, which outlives its server.

Invariant: only redacted strings are written.
"""
