"""The process: command line, relay, socket, MCP and HTTP serving, logging.

Invariants: only this package imports `mcp`, and only it reads the environment. The relay runs on
every attach, so importing this package loads nothing.
"""

VERSION = "0.1.0"
