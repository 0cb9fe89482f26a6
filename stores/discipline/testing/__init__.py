"""Running a project's tests as its own `test` script does, and judging them by its baseline.

`script` reads the command, `runners` knows each runner's flags, `suite` finds the test files,
`plan` decides what to run, and `run` runs it and subtracts what ran from what is there.

Invariant: a run is green only when a test ran, every test file ran or is excluded with a reason,
every failure has a baseline entry of its own, and those failures explain each exit status.
"""
