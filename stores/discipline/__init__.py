"""The gates of the AI-Native TypeScript discipline, over a project's own files and compiler.

Each gate is one async function from a `Project` to a report. Tools and `groundwire ts` call the
same function and differ only in how they show its report.

Invariants:
- A file that was not parsed makes its gate red until someone accepts it by name, and what a
  baseline or an index records about that file is kept.
- Policies, baselines, indexes and registries keep the formats of typescript-ai-native.
- Every write is atomic and lies inside the root. One that records anything holds the lock.
"""
