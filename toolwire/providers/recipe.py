"""The LangChain arguments that a Setup stands for. The engine passes them and the export prints them."""

import copy
from dataclasses import dataclass

from toolwire.i18n import _
from toolwire.policy import UsageError
from toolwire.providers.presets import PRESETS, SIMULATOR, Preset, find_preset
from toolwire.record import Json, Message, Setup
from toolwire.simulator import DIALECTS, Dialect
from toolwire.wire.request import thinking_switch
from toolwire.wire.values import dumps, mapping

# ChatOllama has no extra_body. These are the fields of the request that it takes as arguments instead.
_OLLAMA_FIELDS = {"keep_alive", "format", "logprobs", "top_logprobs"}
_OLLAMA_OPTIONS = {
    *("num_ctx", "num_gpu", "num_thread", "num_predict", "repeat_last_n", "repeat_penalty", "temperature", "seed"),
    *("stop", "tfs_z", "top_k", "top_p", "mirostat", "mirostat_eta", "mirostat_tau"),
}


def dialect_of(setup: Setup) -> Dialect | None:
    """Whom the simulator imitates; None for a real provider."""
    if setup.provider != SIMULATOR.name:
        return None
    name = setup.model or SIMULATOR.models[0]
    return DIALECTS.get(name) or DIALECTS["openai"]  # which will say that it has no such model


def preset_of(setup: Setup) -> Preset:
    dialect = dialect_of(setup)
    return PRESETS[dialect.provider] if dialect else find_preset(setup.provider)


def model_of(setup: Setup) -> str:
    dialect = dialect_of(setup)
    if dialect and (not setup.model or setup.model in DIALECTS):
        return dialect.model
    return setup.model or next(iter(preset_of(setup).models), "")


def thinks(setup: Setup) -> bool:
    """As far as can be told without asking the model."""
    if (overridden := thinking_switch(setup.extra_body)) is not None:
        return overridden
    if setup.thinking == "default":
        return setup.effort != "none" and bool(setup.effort or preset_of(setup).thinks_by_default)
    return setup.thinking == "on"


def uses_responses(setup: Setup) -> bool:
    return setup.api == "responses" and preset_of(setup).integration == "openai"


def wants_reasoning_sent(setup: Setup) -> bool:
    by_default = preset_of(setup).wants_reasoning_back and setup.thinking != "off"
    return by_default if setup.send_reasoning is None else setup.send_reasoning


def sends_reasoning(setup: Setup) -> bool:
    """Whether the run departs from stock LangChain to return reasoning. ChatOllama returns it unasked."""
    return wants_reasoning_sent(setup) and preset_of(setup).integration != "ollama" and not uses_responses(setup)


def asks_for_usage(setup: Setup) -> bool:
    return preset_of(setup).counts_streams_on_request if setup.stream_usage is None else setup.stream_usage


@dataclass(frozen=True)
class Recipe:
    preset: Preset
    model: str
    options: Json  # for the model's constructor
    binding: Json  # for bind_tools or with_structured_output
    later_binding: Json  # for bind_tools after the first round
    sends_reasoning: bool


def make_recipe(setup: Setup) -> Recipe:
    preset, model = preset_of(setup), model_of(setup)
    if not model:
        raise UsageError(_("Choose or type a model."))
    if setup.api == "responses" and not uses_responses(setup):
        raise UsageError(_("The Responses API needs ChatOpenAI. Choose the OpenAI-compatible provider for it."))
    binding = _binding(setup, preset)
    later = {key: value for key, value in binding.items() if key != "tool_choice" or not setup.first_request_only}
    return Recipe(preset, model, _options(setup, preset), binding, later, sends_reasoning(setup))


def _options(setup: Setup, preset: Preset) -> Json:
    options = _thinking(setup, preset)
    if preset.integration == "ollama":
        options |= {"temperature": setup.temperature, "num_predict": setup.max_tokens}
        options |= {key: value for key, value in setup.extra_body.items() if key in _OLLAMA_FIELDS}
        options |= {k: v for k, v in mapping(setup.extra_body.get("options")).items() if k in _OLLAMA_OPTIONS}
    else:
        options |= {
            "extra_body": _merged(options.get("extra_body", {}), setup.extra_body) or None,
            "temperature": setup.temperature,
            "max_tokens": setup.max_tokens,
            "stream_usage": (setup.stream and asks_for_usage(setup) and not uses_responses(setup)) or None,
            "use_responses_api": uses_responses(setup) or None,
        }
        if setup.output_schema and setup.stream:
            options["streaming"] = True
        if setup.output_schema and setup.tool_choice == "dropped":
            options["disabled_params"] = {"tool_choice": None}
    return {key: value for key, value in options.items() if value is not None}


def _thinking(setup: Setup, preset: Preset) -> Json:
    switch = preset.thinking
    options = copy.deepcopy({"on": switch.on, "off": switch.off, "default": {}}[setup.thinking])
    if setup.effort and setup.thinking != "off":
        holder = options
        for step in switch.effort[:-1]:
            holder = holder.setdefault(step, {})
        holder[switch.effort[-1]] = setup.effort
    return options


def _merged(base: Json, extra: Json) -> Json:
    return base | {
        key: _merged(base[key], value) if isinstance(base.get(key), dict) and isinstance(value, dict) else value
        for key, value in extra.items()
    }


def _binding(setup: Setup, preset: Preset) -> Json:
    # ChatOllama raises on the arguments that Ollama lacks. Leaving them out is reported as a finding.
    compatible = preset.integration != "ollama"
    binding: Json = {}
    if setup.output_schema:
        binding = {"method": setup.method, "include_raw": True}
        if compatible and setup.method != "json_mode":
            binding["strict"] = setup.strict
        if compatible and setup.method == "function_calling":
            binding["parallel_tool_calls"] = setup.parallel_calls
            binding["tool_choice"] = None if setup.tool_choice == "dropped" else setup.tool_choice
    elif setup.tools:
        binding = {"tool_choice": setup.tool_choice}
        if compatible:
            binding |= {"parallel_tool_calls": setup.parallel_calls, "strict": setup.strict}
    return {key: value for key, value in binding.items() if value is not None}


def opening_messages(setup: Setup, definitions: list[Json]) -> list[Message]:
    """A set-up without a prompt goes on from the tool results in its history."""
    prompt = setup.prompt
    if setup.output_schema and setup.method == "json_mode":
        # JSON mode sends no schema, and providers refuse it unless the prompt mentions JSON.
        prompt += f"\n\nReply with JSON that matches this schema: {dumps(definitions[0].get('parameters', {}))}"
    return [*setup.history, *([Message(role="user", content=prompt)] if prompt.strip() else [])]
