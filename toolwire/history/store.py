"""One owner's view of the history. Every query is limited to that owner."""

from __future__ import annotations

import sqlite3
import time
import zlib
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from toolwire import background
from toolwire.folders import data_folder
from toolwire.history.database import connect
from toolwire.history.writer import DEAD_AFTER_SECONDS, writer_for
from toolwire.i18n import _
from toolwire.policy import UsageError
from toolwire.record import Run, Setup, Status

if TYPE_CHECKING:
    from toolwire.evaluation.results import CaseResult, Evaluation

M = TypeVar("M", bound=BaseModel)
_SEARCHED_CHARACTERS = 4000  # of each of the prompt, the answer and the errors
_STATUS = "CASE WHEN status = 'running' AND touched < ? THEN 'stopped' ELSE status END"


class RunRow(NamedTuple):
    id: str
    started: datetime
    source: str
    provider: str
    model: str
    status: Status
    prompt: str
    codes: str


def _pack(record: BaseModel, **options: Any) -> bytes:
    return zlib.compress(record.model_dump_json(**options).encode(), 1)


def _unpack(kind: type[M], blob: bytes) -> M:
    try:
        return kind.model_validate_json(zlib.decompress(blob))
    except (zlib.error, ValidationError):
        raise UsageError(_("This entry is damaged or from a newer Toolwire, so it cannot be opened.")) from None


def _words(run: Run) -> str:
    calls = " ".join(f"{call.name} {call.arguments}" for round in run.rounds for call in round.wire.calls)
    errors = " ".join(round.wire.error or "" for round in run.rounds)
    parts = run.setup.prompt, run.answer or "", calls, errors, run.setup.model, *(f.code for f in run.findings[:20])
    return " ".join(part[:_SEARCHED_CHARACTERS] for part in parts).casefold()


class History:
    def __init__(self, owner: str = "") -> None:
        self._owner = owner
        self._path = data_folder().absolute() / "history.sqlite3"
        self._writer = writer_for(self._path)

    @property
    def problem(self) -> str | None:
        return self._writer.problem

    def flush(self) -> None:
        self._writer.flush()

    def _query(self, sql: str, *values: object) -> list[Any]:
        self.flush()
        with connect(self._path) as database:
            return database.execute(sql, values).fetchall()

    def save_run(self, run: Run, source: str) -> None:
        """Call it whenever the run changes. What is saved is the run as it stands when its turn comes."""
        (self._writer.running.add if run.status == "running" else self._writer.running.discard)(run.id)

        def write(database: sqlite3.Connection) -> None:
            setup, codes = run.setup, " ".join(dict.fromkeys(finding.code for finding in run.findings))
            fixed = (
                run.id,
                self._owner,
                run.started.isoformat(),
                source,
                setup.provider,
                setup.model,
                setup.prompt[:200],
            )
            database.execute(
                """INSERT INTO runs (id, owner, started, source, provider, model, prompt, touched, status, codes, words)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
                (touched, status, codes, words) = (excluded.touched, excluded.status, excluded.codes, excluded.words)""",
                (*fixed, time.time(), run.status, codes, _words(run)),
            )
            database.execute("INSERT OR REPLACE INTO run_records VALUES (?, ?)", (run.id, _pack(run)))

        self._writer.put(run.id, write)

    def runs(
        self, search: str = "", provider: str = "", code: str = "", limit: int = 100, offset: int = 0, source: str = ""
    ) -> tuple[list[RunRow], int]:
        """The newest first, and how many match in all."""
        tests = [("owner = ?", self._owner), *(("instr(words, ?)", word) for word in search.casefold().split()[:20])]
        tests += [(f"{column} = ?", value) for column, value in (("provider", provider), ("source", source)) if value]
        tests += [("instr(' ' || codes || ' ', ?)", f" {code} ")] if code else []
        where, values = " AND ".join(test for test, _value in tests), [value for _test, value in tests]
        ((total,),) = self._query(f"SELECT count(*) FROM runs WHERE {where}", *values)
        columns = f"id, started, source, provider, model, {_STATUS}, prompt, codes"
        query = f"SELECT {columns} FROM runs WHERE {where} ORDER BY started DESC LIMIT ? OFFSET ?"
        rows = self._query(query, time.time() - DEAD_AFTER_SECONDS, *values, limit, offset)
        return [RunRow(id, datetime.fromisoformat(started), *rest) for id, started, *rest in rows], total

    def run(self, id: str) -> Run:
        query = f"SELECT record, {_STATUS} FROM runs JOIN run_records USING (id) WHERE owner = ? AND id = ?"
        for blob, status in self._query(query, time.time() - DEAD_AFTER_SECONDS, self._owner, id):
            run = _unpack(Run, blob)
            if run.status == "running" and status == "stopped":  # its process was killed
                run.status = "stopped"
                for _number, round in run.trips():
                    round.stopped, round.seconds = round.seconds is None, round.seconds or 0
            return run
        raise UsageError(_("This entry is no longer in the history."))

    def delete_runs(self, ids: Iterable[str]) -> None:
        self.flush()
        with connect(self._path) as database:
            database.executemany("DELETE FROM runs WHERE owner = ? AND id = ?", [(self._owner, id) for id in ids])

    def save_result(self, evaluation: Evaluation, result: CaseResult) -> None:
        def write_head(database: sqlite3.Connection) -> None:
            title = (
                f"{evaluation.suite} · {', '.join(f'{setup.provider} {setup.model}' for setup in evaluation.setups)}"
            )
            row = (
                evaluation.id,
                self._owner,
                evaluation.started.isoformat(),
                title,
                _pack(evaluation, exclude={"results"}),
            )
            database.execute("INSERT OR IGNORE INTO evaluations VALUES (?, ?, ?, ?, ?)", row)

        def write(database: sqlite3.Connection) -> None:
            row = evaluation.id, result.run.id, result.passed, _pack(result)
            database.execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?)", row)

        self._writer.put(evaluation.id, write_head)
        self._writer.put(f"result {result.run.id}", write)

    def evaluations(self) -> list[tuple[str, datetime, str, int, int]]:
        """Each one's id, start, title, and how many runs passed of how many."""
        rows = self._query(
            """SELECT id, started, title, total(passed), count(run) FROM evaluations LEFT JOIN results ON evaluation = id
            WHERE owner = ? GROUP BY id ORDER BY started DESC""",
            self._owner,
        )
        return [
            (id, datetime.fromisoformat(started), title, int(passed), runs) for id, started, title, passed, runs in rows
        ]

    def evaluation(self, id: str) -> Evaluation:
        from toolwire.evaluation.results import CaseResult, Evaluation

        for (blob,) in self._query("SELECT record FROM evaluations WHERE owner = ? AND id = ?", self._owner, id):
            evaluation = _unpack(Evaluation, blob)
            blobs = self._query("SELECT record FROM results WHERE evaluation = ? ORDER BY rowid", id)
            with background.collector_paused():
                evaluation.results = [_unpack(CaseResult, blob) for (blob,) in blobs]
            return evaluation
        raise UsageError(_("This entry is no longer in the history."))

    def delete_evaluation(self, id: str) -> None:
        self._query("DELETE FROM evaluations WHERE owner = ? AND id = ?", self._owner, id)

    def save_setup(self, name: str, setup: Setup) -> None:
        self._query("INSERT OR REPLACE INTO setups VALUES (?, ?, ?)", self._owner, name, _pack(setup))

    def setups(self) -> dict[str, Setup]:
        rows = self._query("SELECT name, record FROM setups WHERE owner = ? ORDER BY name", self._owner)
        return {name: _unpack(Setup, blob) for name, blob in rows}

    def delete_setup(self, name: str) -> None:
        self._query("DELETE FROM setups WHERE owner = ? AND name = ?", self._owner, name)
