"""Many runs under way: a few at a time for each server, patient with rate limits, and stoppable."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from toolwire import background
from toolwire.diagnosis.schemas import schema_breach
from toolwire.engine.checks import offered_entries
from toolwire.engine.job import STOP_SECONDS
from toolwire.engine.loop import ToolLoop
from toolwire.i18n import _
from toolwire.policy import UsageError, is_loopback
from toolwire.providers.access import Access
from toolwire.providers.recipe import make_recipe, preset_of
from toolwire.record import Run, Setup
from toolwire.toolbox.catalog import Toolbox

_RETRIES = 3
_LONGEST_WAIT_SECONDS = 120
_DEFAULT_CONCURRENCY = 4


@dataclass
class Slot:
    setup: Setup
    run: Run | None = None  # None until it is its turn
    done: bool = False
    retries: int = 0


def local_server(setup: Setup, access: Access) -> str | None:
    """Names the server if it is one machine of the user's, where runs side by side would slow each other."""
    if setup.provider == "simulator":
        return None
    preset = preset_of(setup)
    address = urlsplit(access.base_url(preset, setup.base_url))
    if is_loopback(address.hostname or ""):
        return f"localhost:{address.port}"
    return None if preset.hosted or preset.name == "custom" else address.netloc


def check_size(runs: int, access: Access) -> None:
    if runs > access.most_runs:
        raise UsageError(_("That is more than the limit of {n:,} runs at a time.").format(n=access.most_runs))


class Batch:
    """Without `concurrency`, a local server gets one run at a time and any other four."""

    def __init__(
        self,
        setups: list[Setup],
        access: Access,
        toolbox: Toolbox,
        concurrency: int | None = None,
        on_done: Callable[[int, Slot], None] = lambda _index, _slot: None,
        on_progress: Callable[[Run], None] = lambda _run: None,
        pace: float = 0,
        retry: bool = True,
    ) -> None:
        check_size(len(setups), access)
        self.slots = [Slot(setup) for setup in setups]
        self.finished = 0
        self.problem: str | None = None  # why it ended early, such as a loan that was withdrawn
        self._make_loop: Callable[[Setup], ToolLoop] = lambda setup: ToolLoop(setup, access, toolbox, on_progress, pace)
        self._on_done, self._retry = on_done, retry
        self._stopping, self._ended = False, threading.Event()
        self._resume_at: dict[str, float] = {}
        self._workers: list[asyncio.Task[None]] = []

        lanes: dict[tuple[str, int], list[int]] = {}
        servers: dict[tuple[str, str, str], tuple[str, int]] = {}
        for index, setup in enumerate(setups):  # refuse a senseless batch now, not half way through
            offered_entries(setup, toolbox)
            if (identity := (setup.provider, setup.base_url, setup.model)) not in servers:
                make_recipe(setup)
                local = local_server(setup, access)
                servers[identity] = (
                    local or " ".join(identity[:2]),
                    concurrency or (1 if local else _DEFAULT_CONCURRENCY),
                )
            lanes.setdefault(servers[identity], []).append(index)
        schema_breach({}, {})  # loads the validator now, not while the first replies are being timed
        background.submit(self._go(lanes))

    async def _go(self, lanes: dict[tuple[str, int], list[int]]) -> None:
        try:
            for (lane, width), indices in lanes.items():
                queue = iter(indices)
                self._workers += [asyncio.create_task(self._work(lane, queue)) for _worker in range(width)]
            endings = await asyncio.gather(*self._workers, return_exceptions=True)
            self.problem = next((str(ending) for ending in endings if isinstance(ending, Exception)), None)
        finally:
            self._ended.set()

    async def _work(self, lane: str, queue: Iterator[int]) -> None:
        for index in queue:
            slot = self.slots[index]
            while not slot.done:
                while (pause := self._resume_at.get(lane, 0) - time.monotonic()) > 0:
                    await asyncio.sleep(pause)
                if self._stopping:
                    return
                loop = self._make_loop(slot.setup)
                slot.run = loop.run
                if (await loop.go()).status == "stopped":
                    return
                wait = _retry_after(loop.run, slot.retries) if self._retry and slot.retries < _RETRIES else None
                if wait is None:
                    slot.done = True
                else:  # the whole lane waits, since the limit is the account's
                    slot.retries += 1
                    self._resume_at[lane] = max(self._resume_at.get(lane, 0), time.monotonic() + wait)
            self._on_done(index, slot)
            self.finished += 1

    def wait(self, seconds: float | None = None) -> bool:
        """Whether it has ended."""
        return self._ended.wait(seconds)

    def stop(self) -> None:
        def cancel() -> None:
            for worker in self._workers:
                worker.cancel()

        if not self._stopping:
            self._stopping = True
            background.loop.call_soon_threadsafe(cancel)
        self.wait(STOP_SECONDS)


def _retry_after(run: Run, retries: int) -> float | None:
    """The seconds to wait before trying again, if the provider asks for that and no tool would run twice."""
    response = run.rounds[-1].response if run.rounds else None
    if (
        response is None
        or response.status not in (429, 503)
        or any(r.ran for round in run.rounds for r in round.results)
    ):
        return None
    asked = response.headers.get("retry-after", "").strip()
    try:
        wait = (
            float(asked) if asked[:1].isdigit() else (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
        )
    except (ValueError, TypeError):
        return 2.0**retries if response.status == 429 else None
    return max(wait, 0) if wait <= _LONGEST_WAIT_SECONDS else None
