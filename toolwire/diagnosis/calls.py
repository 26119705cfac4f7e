"""Judge a call from its raw text, strictly. The engine runs only what passes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

import jsonschema
import pydantic_core
import referencing
import regex

from toolwire.policy import MAX_NESTING, too_deep
from toolwire.record import Json, Wire
from toolwire.wire.values import dumps, loads, mapping

_PATTERN_SECONDS = 0.05
# How chat templates spell a call, before the server parses it.
CALL_MARKUP = re.compile(
    r"<tool_call>|<function=|<function_calls?>|<invoke name=|[<|｜]\s?DSML|<[|｜]tool[_▁]calls?[_▁]|\[TOOL_CALLS\]|"
    r"<\|python_tag\|>|to=functions\."
)


@dataclass(frozen=True)
class Verdict:
    arguments: Json | None  # None where the text is no JSON object
    code: str | None = None  # the finding, for a call that must not run
    detail: str = ""  # in English, because it goes back to the model


def judge_calls(wire: Wire, definitions: list[Json]) -> list[Verdict]:
    schemas = {str(item.get("name")): mapping(item.get("parameters")) for item in definitions}
    cut_off = wire.finish_reason == "length"
    return [_judge(call.name, call.arguments, schemas, cut_off and call is wire.calls[-1]) for call in wire.calls]


def _judge(name: str, raw: str, schemas: dict[str, Json], cut_off: bool) -> Verdict:
    verdict = read_arguments(raw, cut_off)
    if name not in schemas:
        return Verdict(verdict.arguments, "unknown-tool", f"The tools are: {', '.join(schemas) or 'none'}.")
    if verdict.code is None and (breach := schema_breach(verdict.arguments, schemas[name])):
        return Verdict(verdict.arguments, "arguments-off-schema", breach)
    return verdict


def read_arguments(raw: str, cut_off: bool = False) -> Verdict:
    if raw.strip() in ("", "null") and not cut_off:
        return Verdict({})
    try:
        value = pydantic_core.from_json(raw, allow_inf_nan=False)
    except ValueError as error:
        # Any unfinished prefix counts: some servers report tool_calls as the finish reason of a cut-off reply.
        unfinished = str(error).startswith("EOF") and raw.lstrip()[:1] in ("{", "")
        if unfinished and not cut_off and CALL_MARKUP.search(raw):
            return Verdict(None, "arguments-not-json", "template markup inside the arguments")
        return Verdict(None, "arguments-truncated" if unfinished else "arguments-not-json", str(error))
    if not isinstance(value, dict):
        kind = "a string that holds JSON" if isinstance(value, str) and loads(value) is not None else "no object"
        return Verdict(None, "arguments-not-json", f"expected a JSON object, but this is {kind}")
    if too_deep(value):
        return Verdict(None, "arguments-not-json", f"nested more than {MAX_NESTING} levels deep")
    return Verdict(value)


def schema_breach(value: Any, schema: Json) -> str | None:
    try:
        errors = list(islice(_validator(dumps(schema)).iter_errors(value), 3))
    except Exception:  # a schema that cannot be applied, such as one with an outside $ref, proves nothing
        return None
    return "; ".join(f"{error.json_path}: {error.message[:200]}" for error in errors) or None


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Json) -> Iterator[jsonschema.ValidationError]:
    """With a time limit, since a pasted pattern could otherwise hold up every run."""
    if isinstance(value, str) and not regex.search(pattern, value, timeout=_PATTERN_SECONDS):
        yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")


@lru_cache(maxsize=1024)
def _validator(schema_text: str) -> Any:
    schema = loads(schema_text)
    draft = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    schema.pop("$schema", None)  # or a $ref back to the root would switch to the stock validator
    keywords = {"pattern": _pattern}
    return jsonschema.validators.extend(draft, keywords)(schema, registry=referencing.Registry())  # never fetches
