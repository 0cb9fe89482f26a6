"""The text form of the gates' reports, for tools and for `groundwire ts`.

A green report opens with its message. A red one's message is put first by whoever shows it.
"""
