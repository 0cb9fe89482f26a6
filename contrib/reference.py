"""`python -m contrib.reference` prints the manual's tool reference, from the declarations."""

import json
from typing import Any

from groundwire.tools.declaration import Tool, Toolset
from groundwire.tools.registry import TOOLSETS, toolset
from groundwire.tools.schemas import input_schema

OPENING = """\
# Tool reference

`make reference` writes this page from the tools' declarations. [Answers](answers.md) describes what
all tools share: freshness, failures, `cursor` and `root`. Required arguments are in bold."""


def reference() -> str:
    return "\n\n".join([OPENING, *(_toolset(toolset(name)) for name in TOOLSETS)]) + "\n"


def _toolset(declared: Toolset) -> str:
    sections = [f"## {declared.name}", *map(_tool, declared.tools)]
    if declared.prompts:
        rows = [
            [
                f"`{p.name}`",
                ", ".join(_name(a.name, a.required) for a in p.arguments),
                p.description,
            ]
            for p in declared.prompts
        ]
        sections += [
            f"### Prompts of {declared.name}",
            _table(["Prompt", "Arguments", "Does"], rows),
        ]
    return "\n\n".join(sections)


def _tool(tool: Tool) -> str:
    schema = input_schema(tool)
    rows = [
        [
            _name(name, name in schema.get("required", ())),
            _kind(field),
            f"`{json.dumps(field['default'])}`" if "default" in field else "",
            field.get("description", ""),
        ]
        for name, field in schema["properties"].items()
        if name not in ("root", "cursor")
    ]
    writes = " *May write in the project.*" if tool.writes else ""
    table = _table(["Argument", "Type", "Default", "Meaning"], rows) if rows else "No arguments."
    return f"### `{tool.name}`\n\n{tool.description}{writes}\n\n{table}"


def _name(name: str, required: bool) -> str:
    return f"**`{name}`**" if required else f"`{name}`"


def _kind(field: dict[str, Any]) -> str:
    if "anyOf" in field:
        return " or ".join(map(_kind, field["anyOf"]))
    if "enum" in field:
        return ", ".join(f"`{choice}`" for choice in field["enum"])
    if "items" in field:
        return f"list of {_kind(field['items'])}"
    least = f" from {field['minimum']}" if "minimum" in field else ""
    most = f" to {field['maximum']}" if "maximum" in field else ""
    return f"{field.get('type', 'any')}{least}{most}"


def _table(heads: list[str], rows: list[list[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(_cell(text) for text in line)} |" for line in lines)


def _cell(text: str) -> str:
    return text.replace("|", r"\|")


if __name__ == "__main__":
    print(reference(), end="")
