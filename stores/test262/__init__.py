"""test262, the conformance suite: its tests' front matter, in an index on disk.

Invariants: the index is written only by the worker process, one transaction at a time, so a query
sees one revision whole; an index brought up to date answers exactly as one built afresh. This
package never fetches, and knows nothing of the specs: it is given ids, not clauses.
"""
