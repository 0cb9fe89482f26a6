"""ECMA-262, ECMA-402 and proposals: from ecmarkup source to answers.

`ecmarkup` reads the source, `parsing` makes a `snapshot` of what it read, `model` holds the types,
and each other module answers one kind of question about a snapshot.

Invariants: a snapshot never changes; reparsing after an edit gives the snapshot that a parse from
scratch would; neither the parser nor a query does any I/O.
"""
