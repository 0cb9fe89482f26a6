"""Running a project's tests, and judging them by its tests baseline.

Invariant: a run is green only when every failure has a baseline entry of its own and the runner's
exit status is explained by those failures.
"""
