"""What a τjs app declared and what it did, read from the files that its dev server writes.

    scrub, records, graph, matching, compare, stacks    pure: bytes in, frozen values out
    substrate, contracts, place, apps                   read the project
    liveness                                            asks the kernel about processes
    archive, history, traffic, recorder                 keep and query what the files forget
    view, news, app                                     one app as it is now, and what just changed

Invariants: only files are read; the app is never contacted and its config never loaded. The boot
token and query values are removed as a line is parsed, so nothing downstream can leak them. Every
record is filed under the boot that it names, never under the boot that happens to be live.
Detection imports this package, so importing it loads nothing.
"""
