"""The team server: the `specs` toolset over Streamable HTTP.

Invariant: its callers are not trusted, so they reach no project and choose no fetch.
"""
