"""Judge a call from its raw text, strictly. The engine runs only what passes."""

import re
from dataclasses import dataclass

import pydantic_core

from toolwire.diagnosis.schemas import schema_breach
from toolwire.policy import MAX_NESTING, too_deep
from toolwire.record import Json, Wire
from toolwire.wire.values import loads, mapping

# How chat templates spell a call, before the server parses it.
CALL_MARKUP = re.compile(
    r"<tool_call>|<function=|<function_calls?>|<invoke name=|[<|｜]\s?DSML|<[|｜]tool[_▁]calls?[_▁]|\[TOOL_CALLS\]|"
    r"<\|python_tag\|>|to=functions\."
)
BAD_CALLS = (
    "arguments-not-json",
    "arguments-truncated",
    "arguments-off-schema",
    "unknown-tool",
)  # what a verdict can say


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
