"""The command line: its commands, the demo, the hosts that it installs into, and terminal views.

Invariant: a command imports what it needs only when it runs, so that `--help` is quick.
"""
