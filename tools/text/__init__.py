"""The text form of answers, written for a model to read and painted for a terminal.

A tool gives `lines`. `form` adds the stamps and the cursor, and `pages` cuts what is too long.

Invariants: a line is one line whatever its parts hold, and only our own notes begin with a bracket
at the margin, so text from an app or a project cannot pass for them.
"""
