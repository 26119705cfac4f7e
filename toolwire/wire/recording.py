"""Write one round trip into a Round while it happens."""

import asyncio
import codecs
import time
from collections.abc import AsyncGenerator, Callable

from toolwire.policy import MAX_RESPONSE_BYTES
from toolwire.record import NetworkError, Request, Response, Round, Wire
from toolwire.wire.masking import Masker
from toolwire.wire.network import Incoming, describe
from toolwire.wire.response import ResponseReader

_REFRESH_SECONDS = 0.05


class Recording:
    def __init__(
        self, request: Request, masker: Masker, on_progress: Callable[[], None], started: float | None = None
    ) -> None:
        self.round = Round(request=masker.request(request))
        self._masker = masker
        self._on_progress = on_progress
        self._started = started or time.perf_counter()
        self._refresh_after = _REFRESH_SECONDS
        self._reader = ResponseReader(200)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._pieces: list[str] = []
        self._refresh: asyncio.TimerHandle | None = None

    def receive(self, incoming: Incoming) -> AsyncGenerator[bytes]:
        """The body, passed on piece by piece as it is recorded."""
        self.round.response = Response(status=incoming.status, headers=self._masker.headers(incoming.headers))
        self._reader = ResponseReader(incoming.status)
        return self._pass_on(incoming)

    async def _pass_on(self, incoming: Incoming) -> AsyncGenerator[bytes]:
        size = 0
        try:
            async for piece in incoming.body:
                size += len(piece)
                if size > MAX_RESPONSE_BYTES:
                    self.round.network_error = NetworkError(kind="too_large", message=f"> {MAX_RESPONSE_BYTES:,} B")
                    raise OverflowError(f"The response is larger than {MAX_RESPONSE_BYTES:,} bytes.")
                self._add(self._decoder.decode(piece))
                yield piece
        except Exception as error:
            self.fail(error)
            raise
        self.finish(interrupted=False)

    def _add(self, text: str) -> None:
        self._pieces.append(text)
        self._reader.feed(text)
        if self.round.first_token_seconds is None and self._reader.has_output:
            self.round.first_token_seconds = time.perf_counter() - self._started
        if self._refresh is None:  # not on every piece, or a long stream would be joined again and again
            self._refresh = asyncio.get_running_loop().call_later(self._refresh_after, self._show_progress)

    def _show_progress(self) -> None:
        self._refresh, started = None, time.perf_counter()
        self._publish(self._reader.so_far())
        self._refresh_after = max(_REFRESH_SECONDS, 20 * (time.perf_counter() - started))
        self._on_progress()

    def _publish(self, wire: Wire) -> None:
        wire = self._masker.record(wire)
        if response := self.round.response:
            mask = self._masker.text if wire.error is None and response.status < 300 else self._masker.error
            response.body = mask("".join(self._pieces))
        wire.error = wire.error and self._masker.error(wire.error)
        self.round.wire = wire

    def fail(self, error: Exception) -> None:
        self.round.network_error = self.round.network_error or self._masker.record(describe(error))
        self.finish(interrupted=True)

    def finish(self, interrupted: bool) -> None:
        round = self.round
        if round.seconds is not None:
            return
        self._add(self._decoder.decode(b"", final=True))
        if self._refresh:
            self._refresh.cancel()
        self._publish(self._reader.close(interrupted))
        round.seconds = time.perf_counter() - self._started
        self._on_progress()
