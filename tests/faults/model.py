"""Sources that change at random, and what an answer must then say.

Nothing here remembers what it wrote. Each expectation is read from the disk, by other means than
groundwire's, and every write carries a new number that shows in the answers.
"""

import abc
import json
import os
import re
import shutil
from collections.abc import Callable
from typing import NamedTuple

from support import git, write
from support.suites import script
from support.taujs import DevServer, graph, route
from support.upstream import Repository, clause, document, steps


class Question(NamedTuple):
    tool: str
    arguments: dict
    gist: Callable
    """Picks from the answer what is compared."""
    expected: object
    """None where the source is broken, so that the answer must be stale or a failure."""


class Source:
    """`changes` names the methods that change it."""

    changes = ()

    def __init__(self, chance):
        self.chance = chance
        self._numbers = iter(chance.sample(range(100_000, 1_000_000), 200_000))

    def number(self):
        return next(self._numbers)

    def change(self):
        name = self.chance.choice(self.changes)
        getattr(self, name)()
        return name


class Tree(Source, abc.ABC):
    """A folder of numbered files, in a repository with three branches."""

    changes = (
        *("overwrite", "overwrite", "replace", "keep_size_and_mtime", "delete", "rename"),
        *("swap_folder", "recreate_folder", "commit", "switch_branch"),
    )

    def __init__(self, chance, root, folder, suffix):
        super().__init__(chance)
        self.root, self.folder = root, root / folder
        self.names = [f"{name}{suffix}" for name in ("a", "b", "c", "new/d", "new/deep/e")]
        self.recreate_folder()
        self.mend()
        Repository(root).commit("Begin", {}, "one", "two")

    @abc.abstractmethod
    def text(self, old):
        """A file's next content."""

    def mend(self):
        """Bring whatever names the files into line with them."""

    def present(self):
        return {name: path.read_text() for name in self.names if (path := self._at(name)).exists()}

    def overwrite(self):
        name = self.chance.choice(self.names)
        write(self.folder, {name: self.text(self.present().get(name))})

    def replace(self):
        name = self.chance.choice(self.names)
        write(self.folder, {f"{name}~": self.text(self.present().get(name))})
        self._at(f"{name}~").replace(self._at(name))

    def keep_size_and_mtime(self):
        path = self._some_file()
        before = path.stat()
        path.write_text(self.text(path.read_text()))
        assert path.stat().st_size == before.st_size
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def delete(self):
        self._some_file().unlink()

    def rename(self):
        target = self._at(self.chance.choice(self.names))
        target.parent.mkdir(parents=True, exist_ok=True)
        self._some_file().replace(target)

    def swap_folder(self):
        new, old = self.root / ".new", self.root / ".old"
        write(new, {self.chance.choice(self.names): self.text(None) for _ in range(4)})
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.rename(old)
        new.rename(self.folder)
        shutil.rmtree(old)

    def recreate_folder(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        write(self.folder, {name: self.text(None) for name in self.chance.sample(self.names, 3)})

    def commit(self):
        git(self.root, "add", "--all")
        git(self.root, "commit", "--quiet", "--allow-empty", "-m", "Change")

    def switch_branch(self):
        git(self.root, "checkout", "--quiet", "--force", self.chance.choice(["main", "one", "two"]))
        git(self.root, "clean", "--quiet", "--force", "-d")  # Or a moved clause is there twice.

    def _at(self, name):
        return self.folder / name

    def _some_file(self):
        if not self.present():
            self.overwrite()
        return self._at(self.chance.choice(list(self.present())))


class Spec(Tree):
    """A checkout whose entry imports one clause from each file."""

    changes = (*Tree.changes, "save_half")

    def __init__(self, chance, vendor):
        super().__init__(chance, vendor / "ecma262-main", "chapters", ".html")

    def text(self, old):
        name = re.search(r"sec-\d+", old)[0] if old else f"sec-{self.number()}"
        number = self.number()
        step = f"Return {'Odd' if number % 2 else 'Not'}(n{number})."
        text = clause(name, f"Title {number}", steps(step))
        return text if not old or old.endswith(">") else text[:-1] + " "

    def change(self):
        name = super().change()
        if self.chance.random() < 0.85:
            self.mend()
        return name

    def mend(self):
        present = self.present()
        mended = {name: text[:-1] + ">" for name, text in present.items() if text[-1] != ">"}
        write(self.folder, mended)
        imports = (f'<emu-import href="chapters/{name}"></emu-import>' for name in present)
        odd = clause("sec-odd", "Odd ( _x_ )", steps("Return _x_."), aoid="Odd")
        entry, text = self.root / "spec.html", document({"title": "Model"}, odd, *imports)
        if not entry.exists() or entry.read_text() != text:
            entry.write_text(text)

    def save_half(self):
        path = self._some_file()
        path.write_text(path.read_text()[:-1] + " ")

    def question(self):
        present, main = self.present(), {"edition": "main"}
        imported = re.findall(r'href="chapters/(.*?)"', (self.root / "spec.html").read_text())
        texts = [present.get(name, "") for name in imported]
        if not all(text.endswith(">") for text in texts):
            return Question("clause_list", main, _ids("hits"), None)
        clauses = dict(re.search(r"(?s)(sec-\d+).*Title (\d+)", text).groups() for text in texts)
        odd = [name for name, number in clauses.items() if int(number) % 2]
        head = git(self.root, "rev-parse", "HEAD")[:12]
        questions = [
            Question("clause_list", main, _numbers, sorted(re.findall(r"\d+", str(clauses)))),
            Question("spec_crossrefs", {"id": "sec-odd", **main}, _ids("incoming"), odd),
            Question("clause_outline", main, lambda a: a["freshness"][0]["revision"], head),
        ]
        for name, number in self.chance.sample(list(clauses.items()), min(1, len(clauses))):
            search = {"query": f"n{number}", "search_steps": True, "limit": 1, **main}
            questions += [
                Question("spec_search", search, _ids("hits"), [name]),
                Question("clause_get", {"id": name, **main}, _step, f"n{number}"),
            ]
        return self.chance.choice(questions)


class Suite(Tree):
    """A checkout of test262, whose tests each have a number in their description."""

    def __init__(self, chance, vendor):
        super().__init__(chance, vendor / "test262", "test/built-ins", ".js")

    def mend(self):
        write(self.root, {"test/language/kept.js": script("description: Always here")})

    def text(self, old):
        return script(f"description: Case n{self.number()}")

    def question(self):
        numbers = {name: str(_number(text)) for name, text in self.present().items()}
        everything = sorted(numbers.values())
        questions = [Question("test262_search", {"query": "case"}, _numbers, everything)]
        for name, number in self.chance.sample(list(numbers.items()), min(1, len(numbers))):
            path = {"path": f"test/built-ins/{name}"}
            questions += [
                Question("test262_search", {"query": f"n{number}"}, _numbers, [number]),
                Question("test262_get", path, lambda a: str(_number(a["source"])), number),
            ]
        return self.chance.choice(questions)


class Program(Tree):
    """Modules that each hold a type error, and an entry that has one for each that it imports."""

    ENTRY = "src/main.ts"

    def __init__(self, chance, project):
        self.imported = {"a": "a.ts", "b": "b.ts", "e": "new/deep/e.ts"}
        lines = (
            f'import {{ value as {name} }} from "./lib/{file[:-3]}"; const _{name}: 0 = {name};'
            for name, file in self.imported.items()
        )
        write(project, {self.ENTRY: "\n".join(lines)})
        super().__init__(chance, project, "src/lib", ".ts")

    def text(self, old):
        number = self.number()
        return (
            f"export const value = {number};\nexport const own: 0 = value;\n"
            f"export let loose: {'any' if number % 2 else '[1]'};\n"
        )

    def errors(self):
        """Each as its file, its line and the number in its message; 0 for a missing module."""
        numbers = {name: int(re.search(r"\d+", text)[0]) for name, text in self.present().items()}
        own = [(f"src/lib/{name}", 2, number) for name, number in numbers.items()]
        imports = enumerate(self.imported.values(), 1)
        return sorted([*own, *((self.ENTRY, line, numbers.get(file, 0)) for line, file in imports)])

    def question(self):
        errors = self.errors()
        entry = [error for error in errors if error[0] == self.ENTRY]
        loose = [file for file, _, number in errors if file != self.ENTRY and number % 2]
        first = {"file": self.ENTRY, "position": "1:18"}
        return self.chance.choice(
            [
                Question("tcg_diagnostics", {}, _errors, errors),
                Question("tcg_validate", {"file": self.ENTRY}, _errors, entry),
                Question("tcg_type", first, lambda a: _number(a["display"]), entry[0][2]),
                Question("conform_check", {}, lambda a: sorted(f["file"] for f in a["new"]), loose),
            ]
        )


class App(Source):
    """A dev server that serves, is restarted with other routes, and loses its files."""

    changes = (
        *("serve", "serve", "serve", "write_in_place", "restart", "restart"),
        *("reinstall", "move_away_and_back", "write_half", "crash"),
    )

    def __init__(self, chance, project):
        super().__init__(chance)
        self.project = project
        self._boot()

    def serve(self):
        if self.server.process.poll() is not None:
            self._boot()
        self.server.request(f"r{self.number()}")
        self.server.start()

    def write_in_place(self):
        self.serve()
        lines = self.server.episodes_file.read_text()
        episode = self.server.request(f"r{self.number()}")
        self.server.episodes_file.write_text(f"{lines}{json.dumps(episode)}\n")

    def restart(self):
        self.server.close()
        self.server.kill()
        self._boot()

    def reinstall(self):
        self.server.kill()
        shutil.rmtree(self.server.root)
        self._boot()

    def move_away_and_back(self):
        self.server.root.rename(self.project / "node_modules/.away")
        shutil.copytree(self.project / "node_modules/.away", self.server.root)
        shutil.rmtree(self.project / "node_modules/.away")

    def write_half(self):
        (self.server.folder / "graph.json").write_text(json.dumps(graph())[:200])

    def crash(self):
        self.server.kill()

    def _boot(self):
        routes = [route(f"/{self.number()}") for _ in range(self.chance.randint(1, 4))]
        # Files in the old layout are ignored where there is a folder of the new one.
        generations = "E" if (self.project / "node_modules/.taujs/boots").exists() else "BBDDE"
        self.server = DevServer(self.project, self.chance.choice(generations), routes).start()

    def question(self):
        self.server.touch()
        is_live = self.server.process.poll() is None
        if self.chance.random() < 0.5:
            ids = re.findall(r'"(r\d+)"', self.server.episodes_file.read_text())
            expected = ids[::-1][:5] if is_live else None
            return Question("taujs_get_recent_episodes", {}, _requests, expected)
        text = (self.server.folder / "graph.json").read_text()
        paths = [row["path"] for row in json.loads(text)["routes"]] if len(text) > 200 else None
        return Question("taujs_list_routes", {}, _paths, paths if is_live else None)


def _number(text):
    return int(found[0]) if (found := re.search(r"\d{6}", text)) else 0


def _numbers(answer):
    return sorted(re.findall(r"(?<=[ n-])\d{6}\b", json.dumps(answer["hits"])))


def _ids(field):
    return lambda answer: [row["id"] for row in answer[field]]


def _step(answer):
    return re.search(r"n\d+", answer["algorithms"][0]["steps"][0]["text"])[0]


def _errors(answer):
    found = answer["diagnostics"]
    return sorted((d.get("file", Program.ENTRY), d["line"], _number(d["message"])) for d in found)


def _requests(answer):
    return [episode["requestId"] for episode in answer["episodes"]["items"]]


def _paths(answer):
    return [row["path"] for row in answer["routes"]["items"]]
