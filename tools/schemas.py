"""A tool's arguments as JSON Schema: in full for the manual, and pared down for hosts."""

from typing import Any

import msgspec

from .declaration import Tool

Schema = dict[str, Any]

# A model pays for the tool list on every turn. It learns of a limit from the rare refusal, and of
# a default from the description or the instructions. Gemini's API refuses several other keywords.
_LISTED_KEYWORDS = ("type", "description", "enum", "properties", "required", "items")


def input_schema(tool: Tool) -> Schema:
    """All that the tool accepts, with no references."""
    (top,), definitions = msgspec.json.schema_components([tool.arguments], ref_template="{name}")
    schema = _inlined(top, definitions)
    schema.pop("description", None)
    if tool.takes_root:
        schema["properties"]["root"] = {"type": "string", "description": "Git worktree"}
    schema["properties"]["cursor"] = {"type": "string"}
    return schema


def listed_schema(tool: Tool) -> Schema:
    """What a host is shown. An argument of several types is shown as the first that it declares.
    One may give shorter keywords for this purpose, under `listed` in its `extra_json_schema`.

    Vertex rejects a whole request for one `anyOf`, and Gemini for one list of types.
    """
    return _pared(input_schema(tool))


def _inlined(schema: Schema, definitions: Schema) -> Schema:
    schema = {**definitions[schema["$ref"]], **schema} if "$ref" in schema else dict(schema)
    if "anyOf" in schema:
        kinds = [_inlined(k, definitions) for k in schema.pop("anyOf") if k != {"type": "null"}]
        schema = {**(kinds[0] if len(kinds) == 1 else {"anyOf": kinds}), **schema}
    if "properties" in schema:
        fields = schema["properties"].items()
        schema["properties"] = {name: _inlined(field, definitions) for name, field in fields}
    if "items" in schema:
        schema["items"] = _inlined(schema["items"], definitions)
    if "enum" in schema:
        schema.setdefault("type", "string" if isinstance(schema["enum"][0], str) else "integer")
    noise = ("$ref", "title", "maxLength", "minLength")
    return {
        key: value
        for key, value in schema.items()
        if key not in noise and value is not None and value != [] and value != ()
    }


def _pared(schema: Schema) -> Schema:
    if "anyOf" in schema:
        schema = {**schema["anyOf"][0], **schema}
    schema = {**schema, **schema.get("listed", {})}
    pared = {key: schema[key] for key in _LISTED_KEYWORDS if key in schema}
    if "properties" in pared:
        pared["properties"] = {name: _pared(field) for name, field in pared["properties"].items()}
    if "items" in pared:
        pared["items"] = _pared(pared["items"])
    return pared
