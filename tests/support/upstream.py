"""A small upstream of our own writing: real git repositories, reached through `file://`.

ecma262 has the branches es2023, es2024, es2025 and main. ecma402 has es2025, es2026 and main, and
is made of imports. proposal-shuffle has main.
"""

import os
import subprocess
from pathlib import Path

from . import git, write


def clause(id, title, *body, **attributes):
    """A clause's source. Each item of `body` is markup: prose, `steps(...)` or a subclause."""
    extra = "".join(f' {name}="{value}"' for name, value in attributes.items())
    inner = "\n".join([f"<h1>{title}</h1>", *body]).replace("\n", "\n  ")
    return f'<emu-clause id="{id}"{extra}>\n  {inner}\n</emu-clause>'


def steps(*lines):
    return "<emu-alg>\n" + "".join(f"  1. {line}\n" for line in lines) + "</emu-alg>"


def document(metadata, *body):
    fields = "".join(f"  {name}: {value}\n" for name, value in metadata.items())
    return f'<!DOCTYPE html>\n<pre class="metadata">\n{fields}</pre>\n' + "\n".join(body) + "\n"


def language(*methods, number="Return _argument_.", flag=("sec-toflag", "ToFlag"), **flag_has):
    """The small ECMA-262, with some methods of arrays."""
    conversions = [
        clause("sec-tonumber", "ToNumber ( _argument_ )", steps(number), aoid="ToNumber"),
        clause(flag[0], f"{flag[1]} ( _x_ )", steps("Return *true*."), aoid=flag[1], **flag_has),
    ]
    return document(
        {"title": "A Small Language", "shortname": "ECMA-262"},
        clause("sec-scope", "Scope", "<p>This is a small language.</p>"),
        clause("sec-conversions", "Conversions", "<p>Values change type.</p>", *conversions),
        clause("sec-arrays", "Arrays", "<p>An array holds values in order.</p>", *methods),
    )


def method(name, *lines):
    lines = lines or ("Let _n_ be ? ToNumber(_index_).", "Return _n_.")
    return clause(
        f"sec-array.prototype.{name.lower()}", f"Array.prototype.{name} ( _index_ )", steps(*lines)
    )


class Repository:
    """A repository to commit to. Each commit is a day after the last, from 2022-01-01."""

    def __init__(self, folder):
        self.folder = Path(folder)
        if not (self.folder / ".git").exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            git(self.folder, "init", "--quiet")

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def commit(self, subject, files, *branches):
        """A file given as None is deleted. Each of `branches` is made at the new commit."""
        write(self.folder, {name: text for name, text in files.items() if text is not None})
        for name in (name for name, text in files.items() if text is None):
            (self.folder / name).unlink()
        self.git("add", "--all")
        when = f"{1641038400 + 86400 * int(self.git('rev-list', '--all', '--count'))} +0000"
        who = {"NAME": "Tests", "EMAIL": "tests@example.invalid", "DATE": when}
        env = {f"GIT_{role}_{k}": v for role in ("AUTHOR", "COMMITTER") for k, v in who.items()}
        argv = ["git", "commit", "--quiet", "--no-gpg-sign", "--allow-empty", "-m", subject]
        subprocess.run(argv, cwd=self.folder, env={**os.environ, **env}, check=True)
        for branch in branches:
            self.git("branch", "--force", branch)
        return self.git("rev-parse", "HEAD")

    def edit(self, subject, name, old, new, *branches):
        text = (self.folder / name).read_text()
        assert old in text
        return self.commit(subject, {name: text.replace(old, new, 1)}, *branches)


class Upstream:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.url = self.folder.as_uri()

    def __getitem__(self, name):
        return Repository(self.folder / name)

    def clone(self, name, into, branch="main"):
        """A checkout such as a user makes by hand."""
        git(self.folder, "clone", "--quiet", "--branch", branch, f"{self.url}/{name}", into)
        return Path(into)


def build_upstream(folder):
    upstream = Upstream(folder)
    renamed = {"flag": ("sec-toboolean", "ToBoolean"), "oldids": "sec-toflag"}
    checked = "If _argument_ is a Symbol, throw a *TypeError* exception."
    join, at, last = method("join"), method("at"), method("findLast")
    spec = upstream["ecma262"]
    for subject, text, *branches in [
        ("Write the first edition", language(join), "es2023"),
        ("Normative: Add Array.prototype.at (#10)", language(join, at), "es2024"),
        ("Editorial: Rename ToFlag (#11)", language(join, at, **renamed)),
        (
            "Normative: Refuse Symbols (#12)",
            language(join, at, number=checked, **renamed),
            "es2025",
        ),
        ("Normative: Add findLast (#13)", language(join, at, last, number=checked, **renamed)),
    ]:
        spec.commit(subject, {"spec.html": text, "README.md": "A small language.\n"}, *branches)

    index = document(
        {"title": "A Small Internationalization API", "shortname": "ECMA-402"},
        '<emu-import href="scope.html"></emu-import>',
        '<emu-import href="collator.html"></emu-import>',
    )
    compare = clause(
        "sec-comparestrings",
        "CompareStrings ( _x_, _y_ )",
        steps("Let _n_ be ? ToNumber(_x_).", "Return _n_."),
        aoid="CompareStrings",
    )
    files = {
        "spec/index.html": index,
        "spec/scope.html": clause("scope", "Scope", "<p>This is a small API.</p>") + "\n",
        "spec/collator.html": clause("collator-objects", "Collator Objects", compare) + "\n",
    }
    intl = upstream["ecma402"]
    intl.commit("Write the first edition", files, "es2025")
    collator = "spec/collator.html"
    intl.edit("Normative: Compare both (#20)", collator, "Return _n_.", "Return _y_.", "es2026")
    intl.edit("Editorial: Say more (#21)", "spec/scope.html", "small API", "small, useful API")

    proposal = document({"title": "Array Shuffling", "stage": 2}, method("shuffle"))
    upstream["proposal-shuffle"].commit("Propose shuffling", {"spec.emu": proposal})
    return upstream
