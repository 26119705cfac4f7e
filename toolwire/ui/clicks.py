"""Make one click count once.

The browser sends a click a moment after it happens. If a fragment's timer ticks in that moment, Streamlit sends the
click with the tick as well, and Run would ask the provider twice.
"""

from google.protobuf.message import DecodeError
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.runtime.runtime_util import get_max_widget_state_size_bytes

_CLICKS = ("trigger_value", "string_trigger_value", "json_trigger_value", "chat_input_value")


def clicks_count_once(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def receive_once() -> Message:
            message = await receive()
            return {**message, "bytes": _tick_without_clicks(data)} if (data := message.get("bytes")) else message

        await app(scope, receive_once if scope["type"] == "websocket" else receive, send)

    return serve


def _tick_without_clicks(data: bytes) -> bytes:
    """What is too large or malformed goes on unread, for Streamlit to refuse."""
    if len(data) > get_max_widget_state_size_bytes():
        return data
    try:
        message = BackMsg.FromString(data)
    except DecodeError:
        return data
    if not message.rerun_script.is_auto_rerun:
        return data
    widgets = message.rerun_script.widget_states.widgets
    for click in [widget for widget in widgets if widget.WhichOneof("value") in _CLICKS]:
        widgets.remove(click)
    return message.SerializeToString()
