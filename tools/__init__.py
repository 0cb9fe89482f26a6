"""One package per toolset: argument and answer types, and thin handlers.

Invariants: nothing here imports `mcp` or `daemon`, and no toolset imports another. A tool is
declared once (`declaration`), and every call to it crosses one boundary (`boundary`).
"""
