"""The daemon, as a person sees it: `status` and `watch`.

Invariant: text from a source reaches the terminal through `marks.plain`, so it stays text.
"""
