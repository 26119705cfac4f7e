"""Parts of a run on their own: the request that would be sent, and one tool's call."""

from toolwire.engine.line import Line
from toolwire.engine.loop import ToolLoop
from toolwire.engine.tools import answer_calls, pending_calls
from toolwire.providers.access import Access
from toolwire.providers.recipe import preset_of
from toolwire.record import Call, Decision, Json, Reply, Result, Run, Setup, Wire
from toolwire.toolbox.catalog import Toolbox
from toolwire.toolbox.entries import Entry
from toolwire.wire.values import dumps


async def preview(setup: Setup, toolbox: Toolbox) -> Run:
    """The provider's LangChain class builds the request, and nothing is sent."""
    offline = {"provider": "simulator", "model": preset_of(setup).integration, "base_url": "", "you_reply": False}
    setup = setup.but(**offline, prompt="preview", replies=[Reply(body="")])
    return await ToolLoop(setup, Access(shared=True), toolbox, lambda _run: None, 0).go()


async def try_by_hand(entry: Entry, arguments: Json, setup: Setup, access: Access) -> Result:
    calls = pending_calls(Wire(calls=[Call(name=entry.name, arguments=dumps(arguments))]), [entry], 1)
    await answer_calls(calls, [Decision()], Line(setup, access, lambda: None, 0), setup)
    return calls[0].result
