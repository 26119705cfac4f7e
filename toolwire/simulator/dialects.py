"""How the four imitated providers differ. The messages are theirs, as documented or recorded."""

from dataclasses import dataclass

from toolwire.wire.request import Asked

_UNANSWERED_CALL = (
    "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'."
)
_STRAY_RESULT = "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'"
_BAD_NAME = "Invalid 'tools[{index}].function.name': string does not match pattern."
_JSON_WORD = "'messages' must contain the word 'json' in some form, to use 'response_format' of type 'json_object'."


@dataclass(frozen=True)
class Dialect:
    provider: str  # the preset that it imitates
    model: str
    refusals: dict[str, str]  # by the name of a check in refusals.py
    thinks_by_default: bool = False
    shows_reasoning: bool = True
    parallel_by_default: bool = True
    always_counts_tokens: bool = False
    error_type: str = "application/json"

    def thinks(self, asked: Asked) -> bool:
        return self.thinks_by_default if asked.thinking is None else asked.thinking


DIALECTS = {
    "deepseek": Dialect(
        "deepseek",
        "deepseek-flash",
        {
            "unknown_model": "The supported API model names are deepseek-flash, deepseek-v4-pro, "
            "but you passed {model}.",
            "bad_tool_name": _BAD_NAME,
            "duplicate_tool": "Tool names must be unique.",
            "stray_result": _STRAY_RESULT,
            "unanswered_call": _UNANSWERED_CALL,
            "forced_while_thinking": "Thinking mode does not support this tool_choice",
            "json_schema": "This response_format type is unavailable now",
            "json_not_mentioned": "Prompt must contain the word 'json' in some form to use 'response_format' "
            "of type 'json_object'.",
        },
        thinks_by_default=True,
        always_counts_tokens=True,
        error_type="application/octet-stream",
    ),
    "qwen": Dialect(
        "dashscope",
        "qwen-plus",
        {
            "unknown_model": "Model not exist.",
            "stray_result": 'messages with role "tool" must be a response to a preceeding message with "tool_calls"',
            "unanswered_call": _UNANSWERED_CALL.replace("'", '"'),
            "forced_while_thinking": "<400> InternalError.Algo.InvalidParameter: The tool_choice parameter does not "
            "support being set to required or object in thinking mode",
            "json_not_mentioned": _JSON_WORD,
        },
        parallel_by_default=False,
    ),
    "openai": Dialect(
        "openai",
        "gpt-5.4",
        {
            "unknown_model": "The model `{model}` does not exist or you do not have access to it.",
            "bad_tool_name": _BAD_NAME,
            "stray_result": _STRAY_RESULT,
            "unanswered_call": _UNANSWERED_CALL,
            "tools_while_thinking": "Function tools with reasoning_effort are not supported for {model} in "
            "/v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
            "json_not_mentioned": _JSON_WORD,
        },
        shows_reasoning=False,
    ),
    "ollama": Dialect("ollama", "qwen3", {"unknown_model": "model '{model}' not found"}, thinks_by_default=True),
}
