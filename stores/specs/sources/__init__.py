"""Everything between the disk or upstream and a parsed edition. `library` is the way in.

An edition comes from its checkout; else from the mirror; else from upstream, fetched on first use;
else from a snapshot bundled in the wheel.

Invariants:
- Opening an edition that is in memory costs a few `stat` calls, and a save costs no git process.
- Listing never fetches and never evicts.
- Only a checkout that groundwire made, that is clean and whose HEAD is where it was left, is ever
  written to. A checkout appears whole or not at all.
- Nothing is fetched for an offline client, and a fetch outlives the call that caused it.
- Editions are discovered. No list of them is in the code.
"""
