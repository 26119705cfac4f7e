"""What a request body asks for, in the same terms for every protocol."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from toolwire.record import Call, Json, Message, Request
from toolwire.wire.values import content_text, count, loads, mapping, mappings, text

Protocol = Literal["chat", "ollama", "responses"]
ENDPOINT = re.compile(r"/(chat/completions|api/chat|responses)/?(\?.*)?$")
THINKING_FIELDS = ("thinking", "enable_thinking", "think", "chat_template_kwargs", "reasoning", "reasoning_effort")
_ROLES: dict[str, Literal["system", "user", "assistant", "tool"]] = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}


@dataclass(frozen=True)
class Asked:
    protocol: Protocol
    body: Json
    model: str
    messages: list[Message]
    tools: list[Json]  # each with name, description, parameters
    tool_choice: str | None  # auto, none, required or a tool's name
    thinking: bool | None  # None: left to the provider
    output_format: Literal["json_object", "json_schema"] | None
    output_schema: Json | None
    max_tokens: int | None
    stream: bool

    @property
    def strict(self) -> bool:
        wanted = mapping(self.body.get("response_format") or mapping(self.body.get("text")).get("format"))
        return any(part.get("strict") for part in (*self.tools, mapping(wanted.get("json_schema", wanted))))

    @property
    def forces_call(self) -> bool:
        return self.tool_choice not in (None, "auto", "none")


def read_request(request: Request) -> Asked:
    body = mapping(loads(request.body))
    path = request.url.partition("?")[0]
    protocol: Protocol = (
        "ollama" if path.endswith("/api/chat") else "responses" if path.endswith("/responses") else "chat"
    )
    response_format = mapping(body.get("response_format") or mapping(body.get("text")).get("format"))
    schema = mapping(body.get("format") or mapping(response_format.get("json_schema", response_format)).get("schema"))
    wants_json = body.get("format") == "json" or response_format.get("type") == "json_object"
    caps = [body.get(name) for name in ("max_tokens", "max_completion_tokens", "max_output_tokens")]
    caps.append(mapping(body.get("options")).get("num_predict"))
    return Asked(
        protocol=protocol,
        body=body,
        model=text(body.get("model")),
        messages=_input(body) if protocol == "responses" else list(map(_message, mappings(body.get("messages")))),
        tools=[mapping(tool.get("function", tool)) for tool in mappings(body.get("tools") or body.get("functions"))],
        tool_choice=_tool_choice(body.get("tool_choice") or body.get("function_call")),
        thinking=thinking_switch(body),
        output_format="json_schema" if schema else "json_object" if wants_json else None,
        output_schema=schema or None,
        max_tokens=next(filter(None, map(count, caps)), None),
        stream=bool(body.get("stream", protocol == "ollama")),
    )


def _input(body: Json) -> list[Message]:
    """The Responses API sends an assistant's turn as several items, which are joined again here."""
    items = [{"content": body["input"]}] if isinstance(body.get("input"), str) else mappings(body.get("input"))
    messages = [Message(role="system", content=text(body["instructions"]))] if body.get("instructions") else []
    for item in items:
        kind, id = item.get("type"), text(item.get("call_id")) or None
        if kind == "function_call_output":
            messages.append(Message(role="tool", content=content_text(item.get("output")), call_id=id))
        elif kind in ("function_call", "reasoning") or item.get("role") == "assistant":
            if not messages or messages[-1].role != "assistant":
                messages.append(Message(role="assistant"))
            turn = messages[-1]
            if kind == "function_call":
                turn.calls.append(Call(id=id, name=text(item.get("name")), arguments=text(item.get("arguments"))))
            elif kind == "reasoning":
                turn.reasoning = content_text(item.get("content") or item.get("summary"))
            else:
                turn.content = content_text(turn.content) + content_text(item.get("content"))
        else:
            messages.append(_message(item))
    return messages


def _message(message: Json) -> Message:
    reasoning = next((message[key] for key in ("reasoning_content", "reasoning", "thinking") if key in message), None)
    return Message(
        role=_ROLES.get(text(message.get("role")), "user"),
        content=content_text(message.get("content")),
        reasoning=None if reasoning is None else text(reasoning),
        calls=[_call(call) for call in mappings(message.get("tool_calls"))],
        call_id=text(message.get("tool_call_id")) or None,
    )


def _call(call: Json) -> Call:
    function = mapping(call.get("function"))
    name, arguments = text(function.get("name")), text(function.get("arguments"))
    return Call(id=text(call.get("id")) or None, name=name, arguments=arguments)


def _tool_choice(choice: Any) -> str | None:
    if isinstance(choice, dict):
        choice = mapping(choice.get("function", choice)).get("name")
    return "required" if choice == "any" else text(choice) or None


def thinking_switch(body: Json) -> bool | None:
    template, reasoning = mapping(body.get("chat_template_kwargs")), mapping(body.get("reasoning"))
    switches = (
        mapping(body.get("thinking")).get("type"),
        body.get("enable_thinking"),
        body.get("think"),
        template.get("enable_thinking"),
        template.get("thinking"),
        reasoning.get("enabled"),
        reasoning.get("effort"),
        body.get("reasoning_effort"),
    )
    return next((switch not in (False, "disabled", "none") for switch in switches if switch is not None), None)
