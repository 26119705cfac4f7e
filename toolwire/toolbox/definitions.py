"""Tool definitions and schemas that arrive as JSON."""

import json
from typing import Any

import jsonschema

from toolwire.i18n import _
from toolwire.policy import MAX_INPUT_CHARACTERS, MAX_NESTING, MAX_TOOLS, UsageError, too_deep
from toolwire.providers.presets import find_preset
from toolwire.record import Json, Setup
from toolwire.wire.values import mapping, storable

_SCHEMA_KEYS = ("parameters", "inputSchema", "input_schema", "schema")


def parse_json(text: str) -> Any:
    """JSON that a user typed, or an error that says where it goes wrong."""
    if len(text) > MAX_INPUT_CHARACTERS:
        raise UsageError(_("The text is longer than the limit of {n:,} characters.").format(n=MAX_INPUT_CHARACTERS))
    too_nested = UsageError(_("The JSON is nested more than {n} levels deep.").format(n=MAX_NESTING))
    try:
        value = json.loads(text.removeprefix("\ufeff"))
        if too_deep(value):
            raise too_nested
        return json.loads(storable(json.dumps(value, ensure_ascii=False, allow_nan=False)))
    except json.JSONDecodeError as error:
        message = _("Not JSON at line {line}, column {column}: {cause}.")
        raise UsageError(message.format(line=error.lineno, column=error.colno, cause=error.msg)) from None
    except ValueError:
        raise UsageError(_("The JSON has a number that is out of range, or NaN.")) from None
    except RecursionError:
        raise too_nested from None


def parse_object(text: str) -> Json:
    value = parse_json(text) if text.strip() else {}
    if not isinstance(value, dict):
        raise UsageError(_("Expected a JSON object, in braces."))
    return value


def parse_definitions(text: str) -> list[Json]:
    """One definition, a list of them, or a request or MCP listing that holds them under `tools`."""
    value = parse_json(text) if text.strip() else []
    if isinstance(value, dict) and isinstance(value.get("tools"), list):
        value = value["tools"]
    items = value if isinstance(value, list) else [value]
    if len(items) > MAX_TOOLS:
        raise UsageError(_("There are more than {n} tools.").format(n=MAX_TOOLS))
    definitions = []
    for number, item in enumerate(items, 1):
        try:
            definitions.append(definition_of(item))
        except UsageError as error:
            raise UsageError(_("Definition {number}: {cause}").format(number=number, cause=error)) from None
    return definitions


def definition_of(item: Any) -> Json:
    """Name, description and parameters, from an OpenAI, Anthropic or MCP tool or from a bare JSON Schema."""
    if not isinstance(item, dict):
        raise UsageError(_("Expected a JSON object, in braces."))
    item = mapping(item.get("function") or item.get("json_schema")) or item
    if "name" in item or any(key in item for key in _SCHEMA_KEYS):
        name, schema = item.get("name"), next((item[key] for key in _SCHEMA_KEYS if key in item), None)
    elif "properties" in item or item.get("type") == "object":
        name, schema = item.get("title", "Output"), {k: v for k, v in item.items() if k not in ("title", "description")}
    else:
        raise UsageError(_("It needs a name and parameters, or else properties."))
    if not isinstance(name, str) or not name:
        raise UsageError(_("It needs a name."))
    if not isinstance(schema, dict | None):
        raise UsageError(_("Its parameters must be a JSON Schema object."))
    schema = {"type": "object", "properties": {}} if schema is None else schema
    try:
        jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator).check_schema(schema)
    except jsonschema.SchemaError as error:
        raise UsageError(f"{error.json_path.replace('$', 'parameters', 1)}: {error.message}") from None
    optional = {key: item[key] for key in ("description", "strict") if item.get(key) is not None}
    return {"name": name, **optional, "parameters": schema}


def checked_setup(setup: Setup) -> Setup:
    """One from outside gets the checks that the controls would have made."""
    find_preset(setup.provider)
    tools = [tool if isinstance(tool, str) else definition_of(tool) for tool in setup.tools]
    schema = definition_of(setup.output_schema) if isinstance(setup.output_schema, dict) else setup.output_schema
    return setup.but(tools=tools, output_schema=schema)
