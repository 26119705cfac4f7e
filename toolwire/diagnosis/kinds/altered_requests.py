"""LangChain sent less than it was given. The rules compare, so a finding goes away once the library stops doing it."""

from collections.abc import Iterator
from typing import Any

from toolwire.diagnosis.complaints import Complaint
from toolwire.diagnosis.fixes import Fix, thinking_off, use_method
from toolwire.diagnosis.kind import Kind
from toolwire.diagnosis.trip import Trip
from toolwire.i18n import N_, _
from toolwire.providers.recipe import model_of, preset_of, sends_reasoning
from toolwire.record import Finding, Json, Run, Setup, Severity
from toolwire.wire.values import dumps, mapping

_STRUCTURE = {"properties", "type", "required", "items", "enum", "anyOf", "oneOf", "allOf", "$ref"}
_DECORATION = {"title", "$schema"}


class ReasoningNotReturned(Kind):
    code, party = "reasoning-not-returned", "langchain"
    what = N_("LangChain left the model's reasoning out of the next request, and the provider requires it.")
    remedy = N_("Turn on Send reasoning back.")
    cases = {
        "accepted": (
            N_("LangChain left the model's reasoning out of the next request. This provider asks for it."),
            None,
        )
    }
    complaints = (
        Complaint(
            (
                r"reasoning_content|reasoning_details|thought_signature|thinking block|`thinking`",
                r"missing|back|缺少|传回",
            ),
            (
                "The `reasoning_content` in the thinking mode must be passed back to the API.",
                "Missing `reasoning_content` field in the assistant message at message index 2.",
                "thinking is enabled but reasoning_content is missing in assistant tool call message at index 2",
            ),
            precedence=2,
        ),
    )

    def find(self, trip: Trip) -> Iterator[Finding]:
        if trip.nested or trip.first or not trip.round.replied:
            return
        if not trip.preset.wants_reasoning_back or trip.asked.protocol != "chat":
            return
        earlier = trip.run.rounds[trip.number - 2].wire
        turns = [(index, message) for index, message in enumerate(trip.asked.messages) if message.role == "assistant"]
        for index, turn in turns[-1:]:
            if earlier.reasoning and turn.calls and turn.reasoning is None:
                resent = dumps(turn.model_dump(exclude_none=True))
                evidence = {"wire.reasoning": earlier.reasoning, f"request.messages[{index}]": resent}
                yield self.finding(trip, "warning", evidence, case="accepted")

    def fixes(self, run: Run, setup: Setup, case: str) -> Iterator[Fix]:
        if not sends_reasoning(setup):
            yield Fix(_("Send reasoning back"), {"send_reasoning": True})
        yield thinking_off(setup)


class SettingNotSent(Kind):
    code, party = "setting-not-sent", "langchain"
    what = N_("You set {name}, but LangChain did not send it.")
    remedy = N_("It has no effect with this provider and these settings. Do not rely on it.")
    cases = {
        "unforced": (
            N_("LangChain did not send tool_choice, so nothing makes the model fill in the schema."),
            N_("The json_schema method lets the server enforce it."),
        ),
        "method": (
            N_("You chose json_schema, but LangChain sent the schema as a forced tool call."),
            N_("Choose function_calling or json_mode, so that the code says what is sent."),
        ),
        "beta": (
            N_("DeepSeek enforces strict only at its /beta address, and LangChain did not go there."),
            N_("It does so only from its default address. End yours in /beta."),
        ),
        "renamed": (
            N_("LangChain sent max_tokens as max_completion_tokens, which some servers ignore."),
            N_("Put max_tokens in the extra body."),
        ),
    }

    def find(self, trip: Trip) -> Iterator[Finding]:
        for name, wanted, severity, case in _unsent(trip) if trip.first else ():
            evidence = {f"setup.{name}": dumps(wanted), "request": dumps(sorted(trip.asked.body))}
            yield self.finding(trip, severity, evidence, name=name, case=case)

    def fixes(self, run: Run, setup: Setup, case: str) -> Iterator[Fix]:
        if case == "renamed":
            extra = setup.extra_body | {"max_tokens": setup.max_tokens}
            yield Fix(_("Send max_tokens in the extra body"), {"max_tokens": None, "extra_body": extra})
        elif case == "method":
            yield from use_method(setup, "json_mode")
        elif case == "unforced":
            yield from use_method(setup, "json_schema")
        elif setup.tool_choice == "none" and setup.tools and preset_of(setup).integration == "ollama":
            yield Fix(_("Offer no tools"), {"tools": [], "tool_choice": None})


def _unsent(trip: Trip) -> Iterator[tuple[str, Any, Severity, str]]:
    """Each setting with its value, the severity and the case."""
    setup, asked = trip.run.setup, trip.asked
    sent = asked.body | mapping(asked.body.get("options"))
    if setup.offered and asked.tool_choice is None and setup.tool_choice != "dropped":
        if setup.tool_choice:
            yield "tool_choice", setup.tool_choice, "note" if setup.tool_choice == "auto" else "warning", ""
        elif setup.output_schema and setup.method == "function_calling":
            yield "tool_choice", trip.run.definitions[0]["name"], "note", "unforced"
    if setup.output_schema and setup.method == "json_schema" and asked.output_format != "json_schema":
        yield "method", setup.method, "warning", "method"
    if setup.offered and setup.parallel_calls is not None and "parallel_tool_calls" not in sent:
        yield "parallel_calls", setup.parallel_calls, "warning", ""
    if setup.offered and setup.strict is not None and setup.strict != asked.strict:
        yield "strict", setup.strict, "warning", ""
    elif setup.offered and setup.strict and _misses_beta(trip):
        yield "strict", True, "warning", "beta"
    if setup.temperature is not None and "temperature" not in sent:
        yield "temperature", setup.temperature, "warning", ""
    if missing := _not_in(asked.body, setup.extra_body):
        yield "extra_body", missing, "warning", ""
    if "max_completion_tokens" in sent and "max_tokens" not in sent and setup.max_tokens:
        overrun = any(r.wire.usage and r.wire.usage.output_tokens > setup.max_tokens for r in trip.run.rounds)
        if overrun or not trip.preset.reads_renamed_cap:
            yield "max_tokens", setup.max_tokens, "warning" if overrun else "note", "renamed"


def _misses_beta(trip: Trip) -> bool:
    """ChatDeepSeek goes there by itself, but only from its exact default address."""
    real = trip.run.origin == "run" and not trip.run.simulated
    return real and trip.preset.integration == "deepseek" and "/beta/" not in trip.round.request.url


def _not_in(sent: Json, wanted: Json) -> Json:
    missing: Json = {}
    for name, value in wanted.items():
        if isinstance(value, dict):  # it may have gained other fields
            missing |= {name: inner} if (inner := _not_in(mapping(sent.get(name)), value)) else {}
        elif sent.get(name) != value:
            missing[name] = value
    return missing


class SchemaStripped(Kind):
    code, party = "schema-stripped", "langchain"
    what = N_("Parts of the schema of {name} were removed before sending, so the model never saw them: {detail}.")
    remedy = N_("Keep arguments flat and repeat the rules in the description, or use the server's /v1 address.")

    def find(self, trip: Trip) -> Iterator[Finding]:
        if not trip.first or len(trip.run.definitions) != len(trip.asked.tools):
            return
        for bound, sent in zip(trip.run.definitions, trip.asked.tools, strict=False):
            if lost := _lost_keywords(bound, sent):
                evidence = {"bound": dumps(bound.get("parameters")), "sent": dumps(sent.get("parameters"))}
                serious = any(path.rpartition(".")[2] in _STRUCTURE for path in lost)
                detail = ", ".join(lost[:8]) + (", …" if lost[8:] else "")
                yield self.finding(trip, "warning" if serious else "note", evidence, name=bound["name"], detail=detail)

    def fixes(self, run: Run, setup: Setup, case: str) -> Iterator[Fix]:
        yield from use_method(setup, "json_schema")
        if setup.provider == "ollama":
            address = run.rounds[0].request.url.removesuffix("/api/chat") + "/v1"
            yield Fix(
                _("Go through Ollama's /v1"), {"provider": "custom", "model": model_of(setup), "base_url": address}
            )


def _lost_keywords(bound: Json, sent: Json) -> list[str]:
    """The paths in a tool's parameters that are missing from what was sent."""

    def missing(before: Any, after: Any, path: str) -> Iterator[str]:
        for key, value in mapping(before).items():
            decoration = key in _DECORATION and not isinstance(value, dict)
            if key in mapping(after):
                yield from missing(value, after[key], f"{path}{key}.")
            elif not decoration and value not in (None, {}, []):
                yield f"{path}{key}".removeprefix("properties.")

    return [] if bound == sent else list(missing(bound.get("parameters"), sent.get("parameters"), ""))
