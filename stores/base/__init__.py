"""What every store shares: refusals, stamps, settings, events, children, git and safe files.

Invariant: nothing here knows any one source. Workers import this package, so importing it loads
nothing; each module is imported by name.
"""
