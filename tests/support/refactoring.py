"""Refactorings written as one text: `«old|new»` marks each place that is to change."""

import re

_MARK = re.compile(r"«(.*?)\|(.*?)»", re.DOTALL)


def before(files):
    return {name: _MARK.sub(r"\1", text) for name, text in files.items()}


def after(files):
    return {name: _MARK.sub(r"\2", text) for name, text in files.items()}


def saved(root, names):
    return {name: (root / name).read_bytes().decode() for name in names}


def snapshot(root):
    """Every file and folder outside node_modules, with its bytes."""
    return {
        str(path.relative_to(root)): path.is_file() and path.read_bytes()
        for top in root.iterdir()
        if top.name != "node_modules"
        for path in (top, *top.rglob("*"))
    }


def rename(file, symbol, to, **more):
    return {"action": "rename", "file": file, "symbol": symbol, "to": to, **more}


def move(file, to, **more):
    return {"action": "move", "file": file, "to": to, **more}
