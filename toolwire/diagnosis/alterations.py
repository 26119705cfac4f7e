"""Rules for what LangChain changed. They compare, so a finding goes away once the library stops doing it."""

from collections.abc import Iterator
from typing import Any

from toolwire.diagnosis.trip import Trip
from toolwire.record import Finding, Json, Severity
from toolwire.wire.values import content_text, dumps, mapping

_STRUCTURE = {"properties", "type", "required", "items", "enum", "anyOf", "oneOf", "allOf", "$ref"}
_DECORATION = {"title", "$schema"}


def altered_calls(trip: Trip) -> Iterator[Finding]:
    wire, reading = trip.round.wire, trip.round.langchain
    if not trip.round.replied or reading.error or trip.round.stopped or not (wire.calls or reading.tool_calls):
        return
    sound = [(c.name, v.arguments) for c, v in zip(wire.calls, trip.verdicts, strict=True) if v.arguments is not None]
    parsed = [(call.get("name"), call.get("args")) for call in reading.tool_calls]
    if sound != parsed:
        repaired = len(sound) < len(wire.calls) and len(parsed) > len(sound)
        evidence = {
            "wire.calls": "\n".join(f"{call.name}({call.arguments})" for call in wire.calls),
            "langchain.tool_calls": "\n".join(f"{name}({dumps(arguments)})" for name, arguments in parsed) or "[]",
        }
        yield trip.finding(
            "call-altered", "error" if repaired else "warning", evidence, case="repaired" if repaired else ""
        )


def crashed_parser(trip: Trip) -> Iterator[Finding]:
    round = trip.round
    if round.replied and round.langchain.error and not round.network_error:
        yield trip.finding("parser-crashed", evidence={"langchain.error": round.langchain.error})


def unsent_settings(trip: Trip) -> Iterator[Finding]:
    setup, asked = trip.run.setup, trip.asked
    if not trip.first:
        return
    sent = asked.body | mapping(asked.body.get("options"))
    as_tool = bool(setup.tools) or (bool(setup.output_schema) and setup.method == "function_calling")

    def unsent(name: str, wanted: Any, severity: Severity = "warning", case: str = "") -> Finding:
        evidence = {f"setup.{name}": dumps(wanted), "request": dumps(sorted(asked.body))}
        return trip.finding("setting-not-sent", severity, evidence, name=name, case=case)

    if as_tool and asked.tool_choice is None and setup.tool_choice != "dropped":
        if setup.tool_choice:
            yield unsent("tool_choice", setup.tool_choice, "note" if setup.tool_choice == "auto" else "warning")
        elif setup.output_schema:
            yield unsent("tool_choice", trip.run.definitions[0]["name"], "note", "unforced")
    if setup.output_schema and setup.method == "json_schema" and asked.output_format != "json_schema":
        yield unsent("method", setup.method, case="method")
    if as_tool and setup.parallel_calls is not None and "parallel_tool_calls" not in sent:
        yield unsent("parallel_calls", setup.parallel_calls)
    if setup.strict and trip.run.definitions and '"strict"' not in trip.round.request.body:
        yield unsent("strict", True)
    if setup.temperature is not None and "temperature" not in sent:
        yield unsent("temperature", setup.temperature)
    if missing := {
        k: v for k, v in (setup.extra_body | mapping(setup.extra_body.get("options"))).items() if k not in sent
    }:
        yield unsent("extra_body", missing)
    if "max_completion_tokens" in sent and "max_tokens" not in sent and setup.max_tokens:
        overrun = any(r.wire.usage and r.wire.usage.output_tokens > setup.max_tokens for r in trip.run.rounds)
        if overrun or not trip.preset.reads_renamed_cap:
            yield unsent("max_tokens", setup.max_tokens, "warning" if overrun else "note", "renamed")


def stripped_schemas(trip: Trip) -> Iterator[Finding]:
    if not trip.first or len(trip.run.definitions) != len(trip.asked.tools):
        return
    for bound, sent in zip(trip.run.definitions, trip.asked.tools, strict=False):
        if lost := lost_keywords(bound, sent):
            evidence = {"bound": dumps(bound.get("parameters")), "sent": dumps(sent.get("parameters"))}
            serious = any(path.rpartition(".")[2] in _STRUCTURE for path in lost)
            detail = ", ".join(lost[:8]) + (", …" if lost[8:] else "")
            yield trip.finding(
                "schema-stripped", "warning" if serious else "note", evidence, name=bound["name"], detail=detail
            )


def lost_keywords(bound: Json, sent: Json) -> list[str]:
    """The paths in a tool's parameters that are missing from what was sent."""

    def missing(before: Any, after: Any, path: str) -> Iterator[str]:
        for key, value in mapping(before).items():
            decoration = key in _DECORATION and not isinstance(value, dict)
            if key in mapping(after):
                yield from missing(value, after[key], f"{path}{key}.")
            elif not decoration and value not in (None, {}, []):
                yield f"{path}{key}".removeprefix("properties.")

    return [] if bound == sent else list(missing(bound.get("parameters"), sent.get("parameters"), ""))


def unreturned_reasoning(trip: Trip) -> Iterator[Finding]:
    if (
        trip.nested
        or trip.first
        or not trip.preset.wants_reasoning_back
        or trip.asked.protocol != "chat"
        or not trip.round.replied
    ):
        return
    earlier = trip.run.rounds[trip.number - 2].wire
    turns = [(index, message) for index, message in enumerate(trip.asked.messages) if message.role == "assistant"]
    if earlier.reasoning and turns and turns[-1][1].calls and turns[-1][1].reasoning is None:
        index = turns[-1][0]
        evidence = {
            "wire.reasoning": earlier.reasoning,
            f"request.messages[{index}]": dumps(turns[-1][1].model_dump(exclude_none=True)),
        }
        yield trip.finding("reasoning-not-returned", "warning", evidence, case="accepted")


def dropped_content(trip: Trip) -> Iterator[Finding]:
    wire, reading = trip.round.wire, trip.round.langchain
    if not trip.round.replied or reading.error or trip.round.stopped:
        return
    in_content = "think-tags" in wire.oddities or isinstance(reading.content, list)
    if wire.reasoning.strip() and not reading.reasoning and not in_content:
        yield trip.finding("content-dropped", "note", {"wire.reasoning": wire.reasoning[:300]}, case="reasoning")
    if wire.refusal and not reading.refusal and wire.refusal not in content_text(reading.content) and not in_content:
        yield trip.finding("content-dropped", "warning", {"wire.refusal": wire.refusal}, case="refusal")
    if "signed-reasoning" in wire.oddities:
        yield trip.finding("content-dropped", "note", case="signature")


def miscounted_usage(trip: Trip) -> Iterator[Finding]:
    wire, counted = trip.round.wire.usage, trip.round.langchain.usage
    if wire and counted and (wire.input_tokens, wire.output_tokens) != (counted.input_tokens, counted.output_tokens):
        evidence = {"wire.usage": wire.model_dump_json(), "langchain.usage": counted.model_dump_json()}
        yield trip.finding("usage-miscounted", "note", evidence, wire=wire.total_tokens, counted=counted.total_tokens)


RULES = [
    altered_calls,
    crashed_parser,
    unreturned_reasoning,
    unsent_settings,
    stripped_schemas,
    dropped_content,
    miscounted_usage,
]
