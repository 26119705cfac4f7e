"""The changes of settings that cure a finding."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from toolwire.i18n import _
from toolwire.providers.recipe import model_of, preset_of, sends_reasoning, thinks
from toolwire.record import Finding, Json, Message, Run, Setup
from toolwire.wire import validity
from toolwire.wire.request import THINKING_FIELDS

_LEAST_RAISED_CAP, _MOST_ADDED_TOKENS = 4096, 32_768


@dataclass(frozen=True)
class Fix:
    label: str
    changes: Json  # none for "try again"

    def apply(self, setup: Setup) -> Setup:
        # A simulated outage passes, as a real one may.
        return setup.but(**self.changes) if self.changes else setup.but(fault=None)


def fixes_for(run: Run, finding: Finding) -> list[Fix]:
    if run.origin != "run" or finding.code not in _REMEDIES:
        return []
    offered = _REMEDIES[finding.code](run, run.setup, str(finding.params.get("case", "")))
    return [fix for fix in offered if not fix.changes or fix.apply(run.setup) != run.setup]


def _thinking_off(setup: Setup) -> Fix:
    extra = {name: value for name, value in setup.extra_body.items() if name not in THINKING_FIELDS}
    changes: Json = {"thinking": "off", "effort": None} | ({"extra_body": extra} if extra != setup.extra_body else {})
    return Fix(_("Turn thinking off"), changes | _let_it_answer(setup))


def _let_it_answer(setup: Setup) -> Json:
    """Once a forced call is accepted, it would be forced in every round."""
    return {"first_request_only": True} if setup.tools and setup.tool_choice not in (None, "auto", "none") else {}


def _method(setup: Setup, method: str) -> Iterator[Fix]:
    preset = preset_of(setup)
    if not setup.output_schema or method == setup.method or (method == "json_schema" and not preset.has_json_schema):
        return
    changes: Json = {"method": method, "tool_choice": None}
    if method == "function_calling":
        changes |= _allow_forcing(setup)
    yield Fix(_("Use {method}").format(method=method), changes)


def _allow_forcing(setup: Setup) -> Json:
    return {"thinking": "off"} if thinks(setup) and "forced_while_thinking" in preset_of(setup).refuses else {}


def _unforce(setup: Setup) -> Fix:
    return Fix(_("Drop tool_choice"), {"tool_choice": "dropped" if setup.output_schema else None})


def _forced_while_thinking(_run: Run, setup: Setup, _case: str) -> Iterator[Fix]:
    yield _thinking_off(setup)
    yield _unforce(setup)
    yield from _method(setup, "json_mode")


def _unsupported_choice(run: Run, setup: Setup, _case: str) -> Iterator[Fix]:
    named = [t for t, d in zip(setup.tools, run.definitions, strict=False) if d["name"] == setup.tool_choice]
    if named:
        changes = {"tool_choice": "required", "tools": named, "first_request_only": True}
        yield Fix(_("Require a call, with only that tool"), changes)
    elif setup.output_schema:
        yield Fix(_("Require a call, with only that tool"), {"tool_choice": "required"})
    yield _unforce(setup)


def _unsupported_format(_run: Run, setup: Setup, case: str) -> Iterator[Fix]:
    if case == "word":
        yield Fix(_("Ask for JSON in the prompt"), {"prompt": f"{setup.prompt}\n\nReply in JSON."})
        return
    yield from _method(setup, "function_calling")
    yield from _method(setup, "json_mode")


def _unsupported_tools(_run: Run, setup: Setup, case: str) -> Iterator[Fix]:
    if case == "responses":
        yield Fix(_("Use the Responses API"), {"api": "responses", **_let_it_answer(setup)})
        yield _thinking_off(setup)
    else:
        yield from _method(setup, "json_schema")


def _unsupported_thinking(_run: Run, setup: Setup, case: str) -> Iterator[Fix]:
    if case == "streaming":
        yield Fix(_("Turn streaming on"), {"stream": True})
    elif setup.effort and setup.thinking == "on":
        yield Fix(_("Send the effort alone"), {"thinking": "default"})
    yield Fix(_("Leave thinking at the default"), {"thinking": "default", "effort": None})


def _rejected_tools(run: Run, setup: Setup, _case: str) -> Iterator[Fix]:
    if setup.tools and (validity.bad_tool_name(run.definitions), validity.duplicate_tool(run.definitions)) != (
        None,
        None,
    ):
        tools: dict[str, str | Json] = {}
        for tool, definition in zip(setup.tools, run.definitions, strict=True):
            name = validity.acceptable_name(definition["name"])
            tools.setdefault(name, tool if isinstance(tool, str) else tool | {"name": name})
        choice = setup.tool_choice and validity.acceptable_name(setup.tool_choice)
        yield Fix(_("Use valid, unique names"), {"tools": list(tools.values()), "tool_choice": choice})
    elif setup.strict or setup.method == "json_schema":
        yield Fix(_("Turn strict off"), {"strict": False})


def _broken_history(run: Run, setup: Setup, _case: str) -> Iterator[Fix]:
    if run.edited:
        yield Fix(_("Run without the edits"), {"step": False})
    if validity.broken_message(setup.history) is not None:
        words = [Message(role=m.role, content=m.content) for m in setup.history if m.role != "tool" and m.content]
        yield Fix(_("Remove the earlier calls and results"), {"history": words})


def _raise_cap(run: Run, setup: Setup, case: str) -> Iterator[Fix]:
    used = max((round.wire.usage.output_tokens for round in run.rounds if round.wire.usage), default=0)
    had = setup.max_tokens or used
    cap = max(min(4 * had, had + _MOST_ADDED_TOKENS), _LEAST_RAISED_CAP)
    extra = setup.extra_body | {"max_tokens": cap} if "max_tokens" in setup.extra_body else None
    yield Fix(_("Raise the token cap to {n:,}").format(n=cap), {"extra_body": extra} if extra else {"max_tokens": cap})
    if case == "reasoning":
        yield _thinking_off(setup)


def _missed_schema(_run: Run, setup: Setup, case: str) -> Iterator[Fix]:
    if setup.tool_choice in ("dropped", "auto", "none"):
        yield Fix(_("Force the schema's tool"), {"tool_choice": None, **_allow_forcing(setup)})
    if case != "validator":
        for method in (
            ("json_schema", "function_calling") if setup.method != "function_calling" else ("json_schema", "json_mode")
        ):
            yield from _method(setup, method)


def _unsent(_run: Run, setup: Setup, case: str) -> Iterator[Fix]:
    if case == "renamed":
        extra = setup.extra_body | {"max_tokens": setup.max_tokens}
        yield Fix(_("Send max_tokens in the extra body"), {"max_tokens": None, "extra_body": extra})
    elif case == "method":
        yield from _method(setup, "json_mode")
    elif case == "unforced":
        yield from _method(setup, "json_schema")
    elif setup.tool_choice == "none" and setup.tools and preset_of(setup).integration == "ollama":
        yield Fix(_("Offer no tools"), {"tools": [], "tool_choice": None})


def _dropped(_run: Run, setup: Setup, case: str) -> Iterator[Fix]:
    if case == "refusal":
        yield Fix(_("Turn streaming off"), {"stream": False})
    elif case == "reasoning" and preset_of(setup).integration == "ollama":
        yield Fix(_("Turn thinking on"), {"thinking": "on"})
    elif case == "reasoning":
        yield Fix(_("Send reasoning back"), {"send_reasoning": True})


def _unreturned_reasoning(_run: Run, setup: Setup, _case: str) -> Iterator[Fix]:
    if not sends_reasoning(setup):
        yield Fix(_("Send reasoning back"), {"send_reasoning": True})
    yield _thinking_off(setup)


def _flip_stream(run: Run, setup: Setup, case: str) -> Iterator[Fix]:
    if any(finding.code == "arguments-truncated" for finding in run.findings):
        return  # the cap is the cause, and has a fix of its own
    if setup.stream:
        yield Fix(_("Turn streaming off"), {"stream": False})
    elif case == "framing":
        yield Fix(_("Turn streaming on"), {"stream": True})


def _stripped(run: Run, setup: Setup, _case: str) -> Iterator[Fix]:
    yield from _method(setup, "json_schema")
    if setup.provider == "ollama":
        address = run.rounds[0].request.url.removesuffix("/api/chat") + "/v1"
        yield Fix(_("Go through Ollama's /v1"), {"provider": "custom", "model": model_of(setup), "base_url": address})


def _other_model(run: Run, setup: Setup, _case: str) -> Iterator[Fix]:
    preset = preset_of(setup)
    for model in ["openai"] if run.simulated else preset.models[:1] if preset.hosted else []:
        yield Fix(_("Use {model}").format(model=model), {"model": model})


def _more_time(run: Run, setup: Setup, case: str) -> Iterator[Fix]:
    yield Fix(_("Try again"), {})
    if case == "silence" and not run.simulated:
        yield Fix(_("Wait four times as long"), {"timeout": setup.timeout * 4})


def _only(label: Callable[[], str], *cases: str, **changes: object) -> Callable[[Run, Setup, str], list[Fix]]:
    return lambda _run, _setup, case: [Fix(label(), changes)] if not cases or case in cases else []


_again = _only(lambda: _("Try again"))
_REMEDIES: dict[str, Callable[[Run, Setup, str], Iterable[Fix]]] = {
    "forced-choice-while-thinking": _forced_while_thinking,
    "tool-choice-unsupported": _unsupported_choice,
    "response-format-unsupported": _unsupported_format,
    "tools-unsupported": _unsupported_tools,
    "thinking-unsupported": _unsupported_thinking,
    "tool-definition-rejected": _rejected_tools,
    "history-broken": _broken_history,
    "reasoning-not-returned": _unreturned_reasoning,
    "model-not-found": _other_model,
    "context-exceeded": _only(lambda: _("Start a new conversation"), history=[]),
    "rate-limited": _again,
    "provider-error": _again,
    "unreachable": _again,
    "timeout": _more_time,
    "arguments-truncated": _raise_cap,
    "reply-truncated": _raise_cap,
    "arguments-off-schema": lambda _run, setup, _case: (
        [] if preset_of(setup).integration == "ollama" else [Fix(_("Turn strict on"), {"strict": True})]
    ),
    "schema-not-followed": _missed_schema,
    "call-loop": _only(lambda: _("Force the first request only"), "forced", first_request_only=True),
    "stream-malformed": _flip_stream,
    "call-altered": _flip_stream,
    "usage-miscounted": _flip_stream,
    "setting-not-sent": _unsent,
    "schema-stripped": _stripped,
    "content-dropped": _dropped,
}
