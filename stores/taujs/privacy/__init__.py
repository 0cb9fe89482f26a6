"""Taking secrets out of an app's strings, before they are stored or served.

Invariants: nothing here does I/O, and redacting twice gives the same as redacting once.
"""
