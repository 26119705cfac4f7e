"""Warn about a request that will probably be refused. It is sent all the same: seeing the 400 is the lesson."""

import re

from toolwire.i18n import N_, _
from toolwire.providers.recipe import model_of, preset_of, thinks
from toolwire.record import Setup
from toolwire.wire import validity

_NO_TOOLS_WITH_REASONING = re.compile(r"gpt-(5\.[4-9]|6)")
_RESPONSES_ONLY = re.compile(r"^gpt-5.*-pro|^gpt-5\.6-sol|codex")
_WARNINGS = {
    "responses_only": N_("{provider} probably offers this model only on the Responses API."),
    "forced_while_thinking": N_("{provider} will probably refuse a forced tool call while thinking."),
    "tools_while_thinking": N_("{provider} will probably refuse tools with reasoning on Chat Completions."),
    "named_choice": N_("{provider} will probably refuse a tool_choice that names a tool."),
    "effort_with_switch": N_("{provider} will probably refuse an effort together with the thinking switch."),
    "bad_tool_name": N_(
        "{provider} will probably refuse a tool name with characters other than letters, digits, _ and -."
    ),
    "duplicate_tool": N_("{provider} will probably refuse two tools of the same name."),
    "json_not_mentioned": N_("{provider} will probably refuse JSON mode unless the prompt mentions JSON."),
    "broken_history": N_("{provider} will probably refuse a history whose calls and results do not pair up."),
}


def forecast(setup: Setup) -> list[str]:
    preset, model = preset_of(setup), model_of(setup)
    turned_into_a_call = setup.method == "json_schema" and preset.integration == "deepseek"
    schema_as_tool = bool(setup.output_schema) and (setup.method == "function_calling" or turned_into_a_call)
    offered = [setup.output_schema] if schema_as_tool and setup.output_schema else setup.tools
    tools = [{"name": tool} if isinstance(tool, str) else tool for tool in offered]
    chosen = None if setup.output_schema and turned_into_a_call else setup.tool_choice
    choice = chosen or (str(tools[0].get("name")) if schema_as_tool else "auto")
    forced = bool(tools) and choice not in ("auto", "none", "dropped")
    reasons = thinks(setup) or (setup.thinking == "default" and model.startswith("gpt-5.6"))
    on_chat = setup.api == "chat"
    breaches = {
        "forced_while_thinking": forced and thinks(setup),
        "tools_while_thinking": on_chat and bool(tools) and reasons and bool(_NO_TOOLS_WITH_REASONING.match(model)),
        "responses_only": on_chat and bool(_RESPONSES_ONLY.search(model)),
        "named_choice": forced and choice != "required",
        "effort_with_switch": setup.thinking == "on" and bool(setup.effort),
        "bad_tool_name": validity.bad_tool_name(tools) is not None,
        "duplicate_tool": validity.duplicate_tool(tools) is not None,
        "json_not_mentioned": setup.extra_body.get("response_format") == {"type": "json_object"}
        and "json" not in (setup.system + setup.prompt).lower(),
        "broken_history": validity.broken_message(setup.history) is not None,
    }
    return [
        _(text).format(provider=preset.title)
        for check, text in _WARNINGS.items()
        if check in preset.refuses and breaches[check]
    ]
