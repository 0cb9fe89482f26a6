"""Benchmarks that drive groundwire and any other stdio MCP server side by side.

Each area is a module with `TITLE`, `METHOD`, `OPTIONS` (flag names, with their help) and
`measure(bench)`, which yields rows. Only ratios within one run mean anything.
"""
