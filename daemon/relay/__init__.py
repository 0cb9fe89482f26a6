"""What a host starts: it finds or starts the daemon, and carries lines to it and back.

Invariant: it runs on every attach, so it imports only modules that are built into Python.
The stand-in is loaded only while the daemon is not there, and loads neither trio nor the SDK.
"""
