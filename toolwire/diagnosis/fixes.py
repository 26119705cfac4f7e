"""A fix is a change of settings. These are the ones that several kinds of finding offer."""

from collections.abc import Iterator
from dataclasses import dataclass

from toolwire.i18n import _
from toolwire.providers.recipe import preset_of, thinks
from toolwire.record import Json, Run, Setup
from toolwire.wire.request import THINKING_FIELDS
from toolwire.wire.values import count, mapping

_LEAST_RAISED_CAP, _MOST_ADDED_TOKENS = 4096, 32_768


@dataclass(frozen=True)
class Fix:
    label: str
    changes: Json  # none for "try again"

    def apply(self, setup: Setup) -> Setup:
        # A simulated outage passes, as a real one may.
        return setup.but(**self.changes) if self.changes else setup.but(fault=None)


def try_again() -> Fix:
    return Fix(_("Try again"), {})


def thinking_off(setup: Setup) -> Fix:
    extra = {name: value for name, value in setup.extra_body.items() if name not in THINKING_FIELDS}
    changes: Json = {"thinking": "off", "effort": None} | ({"extra_body": extra} if extra != setup.extra_body else {})
    return Fix(_("Turn thinking off"), changes | let_it_answer(setup))


def let_it_answer(setup: Setup) -> Json:
    """Once a forced call is accepted, it would be forced in every round."""
    return {"first_request_only": True} if setup.tools and setup.tool_choice not in (None, "auto", "none") else {}


def use_method(setup: Setup, method: str) -> Iterator[Fix]:
    preset = preset_of(setup)
    if not setup.output_schema or method == setup.method or (method == "json_schema" and not preset.has_json_schema):
        return
    changes: Json = {"method": method, "tool_choice": None}
    if method == "function_calling":
        changes |= allow_forcing(setup)
    yield Fix(_("Use {method}").format(method=method), changes)


def allow_forcing(setup: Setup) -> Json:
    return {"thinking": "off"} if thinks(setup) and "forced_while_thinking" in preset_of(setup).refuses else {}


def unforce(setup: Setup) -> Fix:
    return Fix(_("Drop tool_choice"), {"tool_choice": "dropped" if setup.output_schema else None})


def use_responses(setup: Setup) -> Iterator[Fix]:
    if preset_of(setup).integration == "openai":
        yield Fix(_("Use the Responses API"), {"api": "responses", **let_it_answer(setup)})


def raise_cap(run: Run) -> Fix:
    """Where the cap was set: the extra body's wins over the control's."""
    extra = run.setup.extra_body
    options = mapping(extra.get("options"))
    name = next((name for name in ("max_tokens", "max_completion_tokens") if name in extra), "")
    used = max((round.wire.usage.output_tokens for round in run.rounds if round.wire.usage), default=0)
    had = count(options.get("num_predict") or extra.get(name)) or run.setup.max_tokens or used
    cap = max(min(4 * had, had + _MOST_ADDED_TOKENS), _LEAST_RAISED_CAP)
    raised = {"options": options | {"num_predict": cap}} if "num_predict" in options else {name: cap} if name else None
    changes: Json = {"extra_body": extra | raised} if raised else {"max_tokens": cap}
    return Fix(_("Raise the token cap to {n:,}").format(n=cap), changes)


def flip_stream(run: Run, case: str = "") -> Iterator[Fix]:
    if any(finding.code == "arguments-truncated" for finding in run.findings):
        return  # the cap is the cause, and has a fix of its own
    if run.setup.stream:
        yield Fix(_("Turn streaming off"), {"stream": False})
    elif case == "framing":
        yield Fix(_("Turn streaming on"), {"stream": True})
