"""`groundwire hook HOST`: telling an agent what its edit broke, without being asked.

`client` is the command, and only carries the host's message to the daemon and the reply back.
`dialects` knows each host's format; the client knows only what to say when no daemon answers.
No module knows a source: they get standing problems from `Source.inspect`, and other failures
from the feed.

Invariants: the hook never denies a call, and ends with status 0 within five seconds. A problem
that the agent may not have caused is never called new, and one that it may have caused is never
passed over in silence.
"""
