"""Wiring groundwire into the hosts that run MCP servers.

Invariants: an edit touches groundwire's own entries and no other byte of the file, and is checked
by parsing its result; a file that cannot be edited so is refused. Nothing here starts a daemon.
"""
