"""The text that the spec tools share: notation, a clause's content, changes, and names.

Invariant: a document's own words never open a line at the margin. They follow a number or a label
of ours, or are indented, so a project's proposal cannot pass for a heading, a warning or a stamp.
"""
