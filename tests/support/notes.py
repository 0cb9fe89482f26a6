"""Minutes written for the tests, in the forms that the real ones have had."""

EARLY = """\
# May 22, 2012 Meeting Notes

Ann Other (AO), Bo Peep (BP)

## 4.1 Boxes (Ann Other)

AO:
- Boxes should nest.

Resolution: Boxes nest

## Upserting maps

BP: The resolution of a crate's name is slow.
"""

MIDDLE = """\
# March 22, 2017 Meeting Notes

## Needs-consensus PRs

### [#12 Seal boxes](https://github.com/tc39/ecma262/pull/12)

AO: Sealed boxes are safer.

```sh
# Conclusion
## Not an item
```

#### Conclusion/Resolution

- Merge it

BP: I still have doubts.

### #13 Paint boxes

AO: Use `??=` to paint them once.

#### Conclusion/Resolution

- ?

## Map defaults for Stage 1

- [proposal](https://github.com/tc39/proposal-getorinsert)

### Slide: motivation

AO: Everyone writes this by hand.

## Conclusion

- Stage 1
"""

RECENT = """\
# 99th TC39 Meeting

## Map#upsert: a new name

Presenter: Ann Other (AO)

AO: Good morning.

AO: We are renaming `putIfMissing`, because an old library on many sites defines it otherwise.

BP: A pity.

### Speaker's Summary of Key Points

- The name is taken.

### Conclusion

- The method is now `getOrInsert`.

## Map#upsert for boxes

- [proposal](https://github.com/tc39/proposal-pipe)

BP: This only borrows the word.

### Summary / Conclusion

Nothing moved.

## Map#upsert: a new name

AO: One more thing about the library.

### Speaker's Summary of Key Points

- Tests are needed.

### Conclusion

- List
- of
- things

## Lids

BP: Lids are hard.

### Conclusion

AO: Thanks, everyone.
"""

NOTES = {
    "meetings/2012-05/may-22.md": EARLY,
    "meetings/2017-03/mar-22.md": MIDDLE,
    "meetings/2023-11/december-01.md": RECENT,
    "meetings/2023-11/README.md": "# Summary\n\n## Map#upsert\n\nAO: A digest.\n",
    "meetings/2023-11/slides.pdf": "%PDF",
}
