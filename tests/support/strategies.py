from hypothesis import strategies as st

_FIELDS = [
    *(
        "choices",
        "delta",
        "message",
        "messages",
        "content",
        "tool_calls",
        "function",
        "name",
        "arguments",
        "index",
        "id",
    ),
    *("usage", "prompt_tokens", "finish_reason", "error", "done", "thinking", "reasoning", "reasoning_details", "text"),
    *("tools", "tool_choice", "role", "response_format", "format", "options", "parameters", "properties", "type"),
    *("response", "output", "item", "output_index", "input", "status", "summary"),
    *("items", "enum", "required", "$ref", "anyOf", "minimum", "maxItems"),
]
_SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "a", "\ud83d", "#", "object", "array", "integer", "response.completed", "function_call"])
)
# JSON of any shape, but with the field names that the readers look for.
json_like = st.recursive(
    _SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_FIELDS), inner, max_size=4),
    max_leaves=15,
)
