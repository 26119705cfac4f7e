"""What providers say when they refuse, as data. The first kind whose pattern matches wins.

A pattern describes the kind of complaint; its samples are real messages, which the tests and the troubleshooting
page use.
"""

import re
from dataclasses import dataclass

_THINKING = r"(think|reason)"
_DENIED = (
    r"(not (currently |be )?support|n't support|unsupported|not (allowed|available|permitted|enabled|compatible|accept)"
    r"|unavailable|incompatible|cannot|can't|can not|不支持|无法|不能)"
)
_CHOICE = r"(tool[_ ]?choice|forc\w+ (a )?(tool|function))"


@dataclass(frozen=True)
class Complaint:
    code: str
    all_of: tuple[str, ...]  # patterns that must each occur, in any order
    samples: tuple[str, ...]
    case: str = ""
    also_as_5xx: bool = False

    def matches(self, message: str) -> bool:
        return all(re.search(pattern, message, re.IGNORECASE | re.DOTALL) for pattern in self.all_of)


COMPLAINTS = [
    Complaint(
        "arguments-not-json",
        (r"error parsing tool call|tool_use_failed|failed to (parse|call) (a |the )?(tool|function)",),
        ("error parsing tool call: raw='a=3', err=invalid character 'a'", "tool_use_failed"),
        "by-provider",
        also_as_5xx=True,
    ),
    Complaint(
        "reasoning-not-returned",
        (r"reasoning_content|reasoning_details|thought_signature|thinking block|`thinking`", r"missing|back|缺少|传回"),
        (
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
            "Missing `reasoning_content` field in the assistant message at message index 2.",
            "thinking is enabled but reasoning_content is missing in assistant tool call message at index 2",
        ),
    ),
    Complaint(
        "forced-choice-while-thinking",
        (_CHOICE, rf"{_THINKING}|思考"),
        (
            "Thinking mode does not support this tool_choice",
            "deepseek-reasoner does not support this tool_choice",
            "<400> InternalError.Algo.InvalidParameter: The tool_choice parameter does not support being set to "
            "required or object in thinking mode",
            "tool_choice specified is incompatible with thinking enabled",
        ),
    ),
    Complaint(
        "tools-unsupported",
        (r"--enable-auto-tool-choice|--tool-call-parser|--jinja",),
        (
            '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
            "tools param requires --jinja flag",
        ),
        "flags",
        also_as_5xx=True,
    ),
    Complaint(
        "tools-unsupported",
        (r"\btools\b", _THINKING, r"/responses|responses api"),
        (
            "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
        ),
        "responses",
    ),
    Complaint(
        "tool-choice-ignored", (_CHOICE, r"did not call"), ("Tool choice is required, but model did not call a tool",)
    ),
    # Other settings, whose messages mention tools or reasoning only in passing.
    Complaint("request-rejected", (r"parallel[_ ]tool|\b(temperature|top_[pk]|logprobs|\w+_penalty)\b",), ()),
    Complaint(
        "tool-choice-unsupported",
        (_CHOICE,),
        (
            "Invalid tool_choice type: 'object'. Supported string values: none, auto, required",
            "No endpoints found that support the provided 'tool_choice' value.",
            'tool_choice is one of the strings that should be ["none", "auto"]',
        ),
    ),
    Complaint(
        "response-format-unsupported",
        (r"(contain|include|mention).{0,20}json|word .?json",),
        (
            "Prompt must contain the word 'json' in some form to use 'response_format' of type 'json_object'.",
            "'messages' must contain the word 'json' in some form, to use 'response_format' of type 'json_object'.",
        ),
        "word",
    ),
    Complaint(
        "history-broken",
        (
            r"role .?tool|tool_call_id|tool_call_ids|tool (message|result|output|response)|tool_result|"
            r"function (response|call output)|messages?\W{1,3}\d+\W{1,3}(tool_calls|content)|"
            r"messages\[\d+\].{0,60}(invalid type: sequence|expected a string)|function\.arguments|"
            r"tool call id|function calls and responses|invalid tool call arguments|arguments.{0,40}(must be|valid).{0,12}json",
        ),
        (
            "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'",
            'messages with role "tool" must be a response to a preceeding message with "tool_calls"',
            "An assistant message with 'tool_calls' must be followed by tool messages responding to each "
            "'tool_call_id'.",
            "Duplicate value for 'tool_call_id'",
        ),
    ),
    Complaint(
        "tool-definition-rejected",
        (
            r"tools\W{1,2}\d+|tools\.function|function\.(name|parameters)|(tool|function) names?\b|invalid (json )?schema|"
            r"(too many|maximum( number of)?( \d+)?|at most \d+|more than \d+) (tools|functions)|'tools'.{0,40}too long|"
            r"duplicate (tool|function)|object with no properties|additionalProperties|field `anyOf`|"
            r"\bstrict\b|invalid type: map, expected a boolean|unknown variant `(uri|date|time|date-time|duration)`",
        ),
        (
            "Invalid 'tools[0].function.name': string does not match pattern.",
            "Tool names must be unique.",
            "Tool names are not allowed to be [search]",
            "An object with no properties is not allowed",
            "field `anyOf`: missing field `type`",
            "invalid type: map, expected a boolean",
            "unknown variant `uri`",
            "Invalid schema for response_format 'X': In context=(), 'additionalProperties' is required to be "
            "supplied and to be false.",
            "tools.function.parameters is not a valid moonshot flavored json schema",
        ),
    ),
    Complaint(
        "response-format-unsupported",
        (r"response[_ ]format|json[_ ](mode|schema|object)\b|structured output", rf"{_DENIED}|must be|invalid|unknown"),
        (
            "This response_format type is unavailable now",
            "Json mode response is not supported when enable_thinking is true",
        ),
    ),
    Complaint(
        "tools-unsupported",
        (r"\btools?\b|function[_ ]call|工具|函数调用", rf"{_DENIED}|no endpoints"),
        (
            "registry.ollama.ai/library/gemma:2b does not support tools",
            "No endpoints found that support tool use.",
            "The tool call is not supported.",
        ),
    ),
    Complaint(
        "thinking-unsupported",
        (r"non-stream|only supports? stream",),
        (
            "parameter.enable_thinking must be set to false for non-streaming calls",
            "This model only support stream mode, please enable the stream parameter to access the model.",
        ),
        "streaming",
    ),
    Complaint(
        "thinking-unsupported",
        (
            r"\bthink\b|thinking|\breasoning(\b|_effort)|思考",
            rf"{_DENIED}|restricted|mandatory|unknown (param|field|arg)|unrecognized|invalid (think|reasoning|value)",
        ),
        (
            '"smollm2" does not support thinking',
            "The value of the enable_thinking parameter is restricted to True.",
            "cannot specify both 'thinking' and 'reasoning_effort'",
        ),
    ),
    Complaint(
        "context-exceeded",
        (
            r"context[_ ](length|size|window)|maximum context|(prompt|input) (is )?too long|range of input length|"
            r"(input|prompt).{0,30}exceed|too many (input )?tokens|exceed.{0,20}token limit|上下文|输入.{0,6}(过长|超)",
        ),
        (
            "This model's maximum context length is 1048565 tokens. However, you requested 1250025 tokens",
            "exceed_context_size_error",
        ),
        also_as_5xx=True,
    ),
    Complaint(
        "rate-limited",
        (
            r"rate[_ -]?limit|quota|arrearage|balance is too low|"
            r"insufficient.{0,8}(balance|credit|fund)|too many requests|余额|欠费|限流",
        ),
        ("Insufficient Balance", "Rate limit reached", "Arrearage"),
        also_as_5xx=True,
    ),
    Complaint(
        "model-not-found",
        (
            r"model.{0,120}(not (be )?found|not exist|n't exist|not_found|decommissioned|not a valid)|"
            r"(unknown|invalid|no such|unsupported|not a valid)[_ ]model|supported.{0,8} model names|no endpoints found for|"
            r"模型不存在",
        ),
        (
            "model 'llama9' not found",
            "The supported API model names are deepseek-flash, deepseek-v4-pro, but you passed deepseek-chat.",
            "The model `gpt-9` does not exist or you do not have access to it.",
            "Model not exist.",
        ),
        also_as_5xx=True,
    ),
    Complaint(
        "auth-failed",
        (r"api[_ -]?key|unauthori[sz]ed|authenticat|(invalid|expired) (access |bearer )?token|credential|令牌|鉴权",),
        ("Authentication Fails, Your api key is invalid", "Incorrect API key provided", "Invalid API Key"),
    ),
    Complaint(
        "call-loop",
        (r"repetitive tool calls",),
        ("Repetitive tool calls detected in the conversation history.",),
        "by-provider",
    ),
    Complaint(
        "refusal",
        (r"content[_ ](filter|policy|management|exists risk)|data_?inspection_?failed|inappropriate content",),
        ("Content Exists Risk", "Input data may contain inappropriate content."),
    ),
]
