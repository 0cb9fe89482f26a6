"""`groundwire ts`: the gates and the oracle, with typescript-ai-native's flags and exit codes.

Invariants: a command calls the function that its tool calls, in this process, and imports it only
once it runs. Logs go to stderr and answers to stdout.
"""

from .gates import ts
from .tcg import tcg

ts.add_command(tcg)
