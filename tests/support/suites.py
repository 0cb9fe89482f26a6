"""Small checkouts of test262 and of the proposals, written for the tests."""

import subprocess
import textwrap


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def commit(root):
    """Commit everything, in a new repository if need be, and give the commit's id."""
    git = ["git", "-C", root, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "Change"]):
        subprocess.run([*git, *step], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def script(front_matter, body="assert(true);\n"):
    return f"// A test.\n/*---\n{textwrap.dedent(front_matter).strip()}\n---*/\n{body}"


SPEC = """\
<emu-clause id="sec-islooselyequal" oldids="sec-abstract-equality" aoid="IsLooselyEqual">
  <h1>IsLooselyEqual ( _x_, _y_ )</h1>
</emu-clause>
<emu-clause id="sec-array.prototype.find"><h1>Array.prototype.find ( _predicate_ )</h1></emu-clause>
"""

FIND = "test/built-ins/Array/prototype/find"
TEST262 = {
    f"{FIND}/length.js": script("""
        esid: sec-array.prototype.find
        es6id: 22.10
        description: '`length` property'
        info: |
          The value is 1.
            It is not writable.
        includes: [propertyHelper.js]
        """),
    "test/built-ins/Array/a-findIndex.js": script("""
        esid: sec-array.prototype.findindex
        description: >
          Calls IsDetachedBuffer
          first
        features: [TypedArray, resizable-arraybuffer]
        """),
    "test/built-ins/ArrayBuffer/detached.js": script("""
        description: Throws on a buffer that is gone
        features:
          - TypedArray
        flags: [onlyStrict]
        """),
    "test/built-ins/RegExp/about.js": script("description: Unlike regexp-v-flag, this is old"),
    "test/built-ins/RegExp/sets.js": script("description: Sets\nfeatures: [regexp-v-flag]"),
    "test/language/equals/new.js": script("esid: sec-IsLooselyEqual\ndescription: x == y"),
    "test/language/equals/old.js": script(
        "esid: sec-abstract-equality\nes5id: 11.9.3\ndescription: Café au lait"
    ).replace("\n", "\r"),
    "test/language/nullish.js": script("""
        description: The `??=` operator needs a target
        flags: [module, onlyStrict]
        negative:
          phase: parse
          type: SyntaxError
        """),
    "test/language/imported_FIXTURE.js": "export default 1;\n",
    "harness/propertyHelper.js": script("description: Checks\ndefines: [verifyProperty]"),
    "package.json": "{}",
}

PROPOSALS = {
    "README.md": """\
# Proposals

### Stage 3

| Proposal | Author | Champion | <sub>Test262 Feature Flag</sub> | Meeting Notes |
| --- | --- | --- | --- | --- |
| [`Map#upsert`][upsert] | Ann Author | Chloé Champion<br />Bo Backer | <sub>[upsert]\
[upsert-tests] \
[plan][plan]</sub> | \
<sub>&nbsp;-2026-01<br />&nbsp;-[2025&#8209;07][notes]&nbsp;[[2]][more]</sub> |
| [The `a \\| b` operator] [pipe] | Ann Author | Bo Backer | :question: | [2020-01][undefined] |

### Stage 2

| Proposal | Author | Champion | Stage 2.7 reviewers | Meeting Notes |
| --- | --- | --- | --- | --- |
| [Named Alike][] | Ann Author | Bo Backer, Cy Second | Rae Reviewer | |

[upsert]: https://github.com/tc39/proposal-getorinsert
[upsert-tests]: https://example.com/tests
[plan]: https://example.com/plan
[notes]: https://example.com/notes
[more]: https://example.com/more
[pipe]: https://github.com/someone/proposal-pipe
[named alike]: https://github.com/tc39/proposal-named-alike
""",
    "finished-proposals.md": """\
| Proposal | Author | Champion(s) | Meeting Notes | Expected Publication Year |
| --- | --- | --- | --- | --- |
| Fields ([Private methods][a], [Static fields][b]) | Ann Author | Bo Backer | | 2022 |

[a]: https://github.com/tc39/proposal-private-methods
[b]: https://github.com/tc39/proposal-static-fields
""",
    "inactive-proposals.md": """\
| Proposal | Champion | Rationale | Meeting Notes |
| --- | --- | --- | --- |
| [Named alike][first-try] | Bo Backer | Withdrawn: see [`Map#upsert`][upsert] | Never presented |
| Unlinked (no repository) | Bo Backer (previously Cy Second) | Rejected | |

[first-try]: https://example.com/first-try
""",
    "ecma402/README.md": """\
### Stage 1

| Proposal | Author | Champion | Meeting Notes |
| --- | --- | --- | --- |
| [Intl.Units][units] | Ann Author | Cy Second | |

[units]: https://github.com/tc39/proposal-units
""",
}
