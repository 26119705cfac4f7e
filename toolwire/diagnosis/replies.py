"""Rules for a reply that arrived but is wrong, and for the tools that it called."""

import re
from collections import Counter
from collections.abc import Iterator

from toolwire.diagnosis.calls import CALL_MARKUP, read_arguments
from toolwire.diagnosis.schemas import schema_breach
from toolwire.diagnosis.trip import Trip
from toolwire.record import Finding, Round
from toolwire.wire.values import dumps, loads, mapping

_FENCED = re.compile(r"```(?:json)?(.*?)```", re.DOTALL | re.IGNORECASE)
_BARE_CALL = re.compile(
    r'\{\s{0,40}(?:"type":\s?"function",\s{0,40})?"name":\s?"([^"]{1,64})",\s{0,40}"(?:arguments|parameters)"'
    r'|\A\s{0,40}\{\s{0,40}"(?:arguments|parameters)".{0,2000}?"name":\s?"([^"]{1,64})"'
    r"|\A\s{0,40}\[([\w.-]{1,64})\((?:\w+=|\))",
    re.DOTALL,
)
_REPEATS_IN_A_LOOP = 3


def bad_calls(trip: Trip) -> Iterator[Finding]:
    if not trip.round.replied:
        return
    for index, (call, verdict) in enumerate(zip(trip.round.wire.calls, trip.verdicts, strict=True)):
        if verdict.code:
            field, shown = ("name", call.name) if verdict.code == "unknown-tool" else ("arguments", call.arguments)
            evidence = {f"wire.calls[{index}].{field}": shown}
            yield trip.finding(verdict.code, evidence=evidence, name=call.name[:80], detail=verdict.detail)


def malformed_calls(trip: Trip) -> Iterator[Finding]:
    wire = trip.round.wire
    ids = [call.id for call in wire.calls]
    optional = trip.asked.protocol == "ollama" or "legacy-function-call" in wire.oddities
    if trip.round.replied and not optional and not (all(ids) and len(set(ids)) == len(ids)):
        yield trip.finding("call-id-missing", "warning", {"wire.calls[*].id": dumps(ids)})
    if trip.round.replied and trip.asked.protocol != "ollama" and trip.asked.stream != bool(wire.chunks):
        evidence = {"request.stream": dumps(trip.asked.stream), "wire.chunks": str(wire.chunks)}
        yield trip.finding(
            "stream-malformed", "error" if trip.round.langchain.error else "warning", evidence, case="framing"
        )
    for oddity in ("index-missing", "index-reused", "name-repeated"):
        if oddity in wire.oddities:
            events = trip.round.response.body.splitlines() if trip.round.response else []
            deltas = "\n".join([event for event in events if '"function"' in event][:3])
            yield trip.finding("stream-malformed", "warning", {"response.body": deltas}, case=oddity)


def leaked_call(trip: Trip) -> Iterator[Finding]:
    wire = trip.round.wire
    names = [name for tool in trip.asked.tools if isinstance(name := tool.get("name"), str)]
    if not trip.round.replied or wire.calls or not names:
        return
    for place, text in (("wire.text", wire.text), ("wire.reasoning", wire.reasoning)):
        start = _leak_start(text, names, bare=place == "wire.text" and not trip.asked.output_format)
        if start is not None:
            # A model may draft a call while it thinks, and then rightly answer in words.
            drafted = place == "wire.reasoning" and wire.text.strip()
            yield trip.finding("call-leaked-as-text", "warning" if drafted else "error", {place: text[start:]})
            return
    if wire.finish_reason == "tool_calls" and wire.text.strip():
        yield trip.finding(
            "call-leaked-as-text", "warning", {"wire.finish_reason": "tool_calls", "wire.text": wire.text}
        )


def _leak_start(text: str, names: list[str], bare: bool) -> int | None:
    """Where a call to an offered tool begins: in a template's markup or, with `bare`, as plain JSON or Python."""
    markup = CALL_MARKUP.search(text)
    if markup and any(name in text[markup.start() :] for name in names):
        return markup.start()
    calls = _BARE_CALL.finditer(text) if bare else ()
    return next((call.start() for call in calls if set(call.groups()) & set(names)), None)


def _unfenced(text: str) -> str:
    fenced = _FENCED.search(text)
    return fenced[1] if fenced else text


def ignored_choice(trip: Trip) -> Iterator[Finding]:
    wire, choice = trip.round.wire, trip.asked.tool_choice
    if not trip.round.replied or choice in (None, "auto") or _cut_or_refused(trip.round):
        return
    names = [call.name for call in wire.calls]
    obeyed = not names if choice == "none" else bool(names) if choice == "required" else set(names) == {choice}
    if not obeyed:
        evidence = {"request.tool_choice": str(choice), "wire.calls[*].name": dumps(names)}
        yield trip.finding("tool-choice-ignored", "warning", evidence)


def _cut_or_refused(round: Round) -> bool:
    return round.wire.finish_reason in ("length", "content_filter") or bool(round.wire.refusal)


def missed_schema(trip: Trip) -> Iterator[Finding]:
    run, wire, asked = trip.run, trip.round.wire, trip.asked
    wanted = run.setup.output_schema and not trip.nested
    if not trip.round.replied or _cut_or_refused(trip.round) or not (wanted or asked.output_format):
        return
    if wire.calls or not wire.text.strip():
        return  # other rules judge calls and empty replies
    evidence = {"wire.text": wire.text}
    if not asked.output_format:
        yield trip.finding("schema-not-followed", evidence=evidence, case="no-call")
        return
    bare = loads(wire.text)
    value = loads(_unfenced(wire.text)) if bare is None else bare
    schema = mapping(run.definitions[0].get("parameters")) if wanted else asked.output_schema or {}
    if value is None:
        yield trip.finding("schema-not-followed", evidence=evidence, case="prose")
    elif breach := schema_breach(value, schema):
        yield trip.finding("schema-not-followed", evidence=evidence, detail=breach)
    elif bare is None:
        coped = not (run.parsing_error or trip.round.langchain.error)
        yield trip.finding("schema-not-followed", "warning" if coped else "error", evidence, case="fenced")


def rejected_by_class(trip: Trip) -> Iterator[Finding]:
    """A Pydantic class may have validators that its JSON Schema does not show."""
    error = trip.run.parsing_error or ""
    explained = any(verdict.code for verdict in trip.verdicts) or _cut_or_refused(trip.round)
    if "validation error" in error and not explained and not any(missed_schema(trip)):
        yield trip.finding("schema-not-followed", evidence={"parsing_error": error}, case="validator")


def cut_or_refused(trip: Trip) -> Iterator[Finding]:
    wire = trip.round.wire
    if wire.refusal or wire.finish_reason == "content_filter":
        evidence = {"wire.refusal": wire.refusal} if wire.refusal else {"wire.finish_reason": "content_filter"}
        yield trip.finding("refusal", evidence=evidence)
    elif wire.finish_reason == "length" and all(v.code != "arguments-truncated" for v in trip.verdicts):
        nothing = not (wire.text.strip() or wire.calls)
        needs_json = trip.asked.output_format or (trip.run.setup.output_schema and not trip.nested)
        thought = wire.reasoning or (wire.usage and wire.usage.reasoning_tokens)
        yield trip.finding(
            "reply-truncated",
            "error" if nothing or needs_json else "warning",
            {"wire.finish_reason": "length", **({"wire.text": "…" + wire.text[-200:]} if wire.text else {})},
            case="reasoning" if nothing and thought else "",
        )


def call_loop(trip: Trip) -> Iterator[Finding]:
    rounds = trip.run.rounds
    if trip.round is not rounds[-1] or trip.round.wire.finish_reason == "length":
        return
    seen = Counter(signature for round in rounds for signature in _signatures(round))
    for name, arguments in _signatures(trip.round):
        if (times := seen[name, arguments]) >= (2 if trip.run.status == "round_limit" else _REPEATS_IN_A_LOOP):
            case = "forced" if trip.asked.forces_call else ""
            yield trip.finding("call-loop", evidence={"wire.calls": f"{name}({arguments})"}, case=case, times=times)
            return


def _signatures(round: Round) -> dict[tuple[str, str], None]:
    def normal(raw: str) -> str:
        arguments = read_arguments(raw).arguments
        return raw if arguments is None else dumps(dict(sorted(arguments.items())))

    return dict.fromkeys((call.name, normal(call.arguments)) for call in round.wire.calls)


def failed_tools(trip: Trip) -> Iterator[Finding]:
    for index, result in enumerate(trip.round.results):
        if result.outcome in ("raised", "timed_out"):
            evidence = {f"results[{index}].content": result.content}
            yield trip.finding("tool-failed", evidence=evidence, case=result.outcome, name=result.name)


RULES = [
    cut_or_refused,
    bad_calls,
    leaked_call,
    missed_schema,
    rejected_by_class,
    call_loop,
    failed_tools,
    ignored_choice,
    malformed_calls,
]
