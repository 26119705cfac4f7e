"""The requests that a provider turns down."""

from toolwire.record import Reply
from toolwire.simulator.dialects import Dialect
from toolwire.wire import validity
from toolwire.wire.request import Asked
from toolwire.wire.values import dumps


def refuse(asked: Asked, dialect: Dialect) -> Reply | None:
    bad_name = validity.bad_tool_name(asked.tools)
    breaches = {
        "unknown_model": asked.model != dialect.model,
        "bad_tool_name": bad_name is not None,
        "duplicate_tool": validity.duplicate_tool(asked.tools) is not None,
        "stray_result": validity.stray_result(asked.messages) is not None,
        "unanswered_call": validity.unanswered_call(asked.messages) is not None,
        "forced_while_thinking": asked.forces_call and dialect.thinks(asked),
        "tools_while_thinking": bool(asked.tools) and dialect.thinks(asked) and asked.protocol == "chat",
        "json_schema": asked.output_format == "json_schema",
        "json_not_mentioned": asked.output_format == "json_object" and not validity.mentions_json(asked.messages),
    }
    for check, message in dialect.refusals.items():
        if breaches[check]:
            status = 404 if check == "unknown_model" and dialect.provider in ("openai", "ollama") else 400
            return error(status, message.format(model=asked.model, index=bad_name), asked, dialect)
    return None


def error(status: int, message: str, asked: Asked, dialect: Dialect) -> Reply:
    kind = "invalid_request_error" if status < 500 else "server_error"
    detail = message if asked.protocol == "ollama" else {"message": message, "type": kind, "param": None, "code": kind}
    return Reply(status=status, body=dumps({"error": detail}), content_type=dialect.error_type)
