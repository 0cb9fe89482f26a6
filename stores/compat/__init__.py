"""Which runtimes have a feature, by MDN's browser-compat-data (CC0), and what a project needs.

`store` follows the data, `support` reads it by its own rules, and `lookup` finds a feature by name.
`declared` gives the versions that a project says it runs on. `check` asks the compiler where the
project uses what those lack, and follows that.

Invariants: what the data does not record is unknown, never supported. Support under a flag, a
prefix or another name is no support. Only a call of `tcg_compat` or the hook starts a compiler.
"""
