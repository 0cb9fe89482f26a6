"""What a host starts: it finds or starts the daemon, and carries lines to it and back.

Invariant: it runs on every attach, so it imports only modules that are built into Python.
"""
