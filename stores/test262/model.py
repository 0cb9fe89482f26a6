"""A test as the index holds it."""

import msgspec

from .front_matter import MalformedFrontMatter, Negative, parse_front_matter

TESTS_FOLDER = "test"
#: Beneath these, a folder has the name of the built-in that it tests.
BUILT_IN_FOLDERS = ("test/built-ins/", "test/annexB/built-ins/", "test/intl402/")


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """A test's front matter, less the long `info`."""

    path: str
    esid: str | None = None
    description: str | None = None
    features: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()
    negative: Negative | None = None
    es5id: str | None = None
    es6id: str | None = None
    problem: str | None = None
    """Why the front matter could not be read. Such a test is found by its path alone."""


def is_test(path: str) -> bool:
    """INTERPRETING.md: a file with `_FIXTURE` in its name is imported by tests, and is not one."""
    plain = path.isprintable() and "/." not in path
    return plain and path.endswith(".js") and "_FIXTURE" not in path.rpartition("/")[2]


def parse_entry(path: str, source: str) -> Entry:
    try:
        front = parse_front_matter(source)
    except MalformedFrontMatter as error:
        return Entry(path, problem=str(error))
    if front is None:
        return Entry(path)
    es5id, es6id = front.raw.get("es5id"), front.raw.get("es6id")
    return Entry(
        path,
        front.esid,
        front.description,
        front.features,
        front.flags,
        front.includes,
        front.negative,
        es5id if isinstance(es5id, str) else None,
        es6id if isinstance(es6id, str) else None,
    )
