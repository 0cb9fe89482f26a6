"""The minutes of TC39's meetings: agenda items and their conclusions, in an index on disk.

`minutes` cuts a day into items, `layout` writes them, and `index` finds them for a `question` or a
proposal.

Invariants: a conclusion is only what the minutes record under that name. A speaker's summary and a
remark are kept apart from it, and nothing is inferred from the discussion.
"""
