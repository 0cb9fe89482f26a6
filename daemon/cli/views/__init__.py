"""What a person sees: the specifications, the daemon's state and feed, and the gates' verdicts.

Invariants: without colour nothing is lost, and text from a source reaches the terminal
through `marks.plain`, so it stays text.
"""
