"""Change detection, supervised watches, and the publishing of snapshots.

Invariants: this package knows files and no file format, and imports nothing else of groundwire.
Correctness rests on `stat` at call time (`footprint`); file events (`watches`) only start work
early, so everything here stays right when watching is broken.
"""
