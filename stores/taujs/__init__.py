"""What a τjs app declared and what it did, read from the files that its dev server writes.

    apps, project     which folders of a project are apps, and which one a call means
    files/            the server's files, parsed; and whether its process lives
    privacy/          taking secrets out of what they hold
    history/          keeping in SQLite what the files forget
    app, view         one app, watched; and as it is at one moment
    events            what changed between two views
    reading, waiting  a question's use of a view, and of writes that are still to come
    queries/          routes, edges, statistics and diagnosis

Invariants: only files are read; the app is never contacted and its config never loaded. Secrets and
query values are removed as a line is parsed, and again as it is filed with the rest of its request,
so nothing that comes from the history can leak them. Every record is filed under the boot that it
names, never under the boot that happens to be live.
Detection imports this package, so importing it loads nothing.
"""
