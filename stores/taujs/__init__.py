"""What a τjs app declared and what it did, read from the files that its dev server writes.

    records, graph, matching, compare, stacks           pure: bytes in, frozen values out
    scrub, redaction                                    pure: take out tokens and query values
    substrate, contracts, place, apps                   read the project
    liveness                                            asks the kernel about processes
    rings, boots                                        file what was read in the history
    archive, schema, history, retention, traffic        keep and query what the files forget
    view, news, app                                     one app as it is now, and what just changed

Invariants: only files are read; the app is never contacted and its config never loaded. The boot
token and the query values in URLs are removed as a line is parsed, and those in log fields as it
is filed, so nothing downstream can leak them. Every record is filed under the boot that it names,
never under the boot that happens to be live.
Detection imports this package, so importing it loads nothing.
"""
