"""The daemon itself: its process, and the MCP server that it runs for each connection.

Invariant: it knows tools only by their declarations, and never looks inside an answer.
"""
