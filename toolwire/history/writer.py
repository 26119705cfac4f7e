"""Saves in the background, so that a run never waits for the disk."""

import atexit
import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from toolwire.history.database import connect
from toolwire.policy import UsageError

Write = Callable[[sqlite3.Connection], None]
_GATHER_SECONDS = 0.5
_HEARTBEAT_SECONDS = 2
_MOST_WAITING = 60_000
DEAD_AFTER_SECONDS = 5 * _HEARTBEAT_SECONDS


class Writer:
    def __init__(self, path: Path) -> None:
        self.problem: str | None = None  # why the last save failed; it is tried again
        self.running: set[str] = set()  # kept fresh in the file, so that others can tell them from killed runs
        self._path = path
        self._waiting: dict[str, Write] = {}
        self._lock, self._flushing, self._news = threading.Lock(), threading.Lock(), threading.Event()
        threading.Thread(target=self._keep_saving, name="toolwire-history", daemon=True).start()
        atexit.register(self.flush)

    def put(self, key: str, write: Write) -> None:
        """A later write with the same key replaces one that is still waiting."""
        with self._lock:
            if key in self._waiting or len(self._waiting) < _MOST_WAITING:
                self._waiting[key] = write
        self._news.set()

    def _keep_saving(self) -> None:
        while True:
            self._news.wait(_HEARTBEAT_SECONDS if self.running or self._waiting else None)
            time.sleep(_GATHER_SECONDS)
            self._news.clear()
            started = time.perf_counter()
            self.flush()
            time.sleep(min(4 * (time.perf_counter() - started), _HEARTBEAT_SECONDS))  # leave the CPU to the runs

    def flush(self) -> None:
        with self._flushing:
            with self._lock:
                writes, self._waiting = self._waiting, {}
            if not (writes or self.running):
                return
            try:
                with connect(self._path) as database:
                    for write in writes.values():
                        try:
                            write(database)
                        except ValueError:  # one record that cannot be written must not hold up the rest
                            logging.getLogger(__name__).exception("A record could not be saved.")
                    beats = [(time.time(), id) for id in list(self.running)]
                    database.executemany("UPDATE runs SET touched = ? WHERE id = ?", beats)
                self.problem = None
            except UsageError as error:
                self.problem = str(error)
                with self._lock:
                    self._waiting = writes | self._waiting


@cache
def writer_for(path: Path) -> Writer:
    return Writer(path)
