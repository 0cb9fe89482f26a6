"""Questions about an app: what it declares, what its requests did, and why one failed.

Invariant: what was declared and what was observed are labelled, and never mixed.
"""
