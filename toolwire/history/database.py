"""The file and its format. One that is newer, damaged or somebody else's is reported and never written to."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from toolwire.i18n import _
from toolwire.policy import UsageError

FORMAT = 1
_APPLICATION_ID = 0x546F6F6C
_BUSY_SECONDS = 15
# A record is zlib-compressed JSON. The other columns only serve listing and searching.
_TABLES = (
    """CREATE TABLE runs (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL, started TEXT NOT NULL,
        touched REAL NOT NULL, source TEXT NOT NULL, provider TEXT NOT NULL, model TEXT NOT NULL, status TEXT NOT NULL,
        prompt TEXT NOT NULL, codes TEXT NOT NULL, words TEXT NOT NULL)""",
    "CREATE INDEX runs_by_time ON runs (owner, started)",
    "CREATE TABLE run_records (id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE, record BLOB NOT NULL)",
    """CREATE TABLE evaluations (
        id TEXT PRIMARY KEY, owner TEXT NOT NULL, started TEXT NOT NULL, title TEXT NOT NULL, record BLOB NOT NULL)""",
    """CREATE TABLE results (
        evaluation TEXT NOT NULL REFERENCES evaluations (id) ON DELETE CASCADE, run TEXT NOT NULL, passed INTEGER,
        record BLOB NOT NULL, UNIQUE (evaluation, run))""",
    "CREATE TABLE setups (owner TEXT NOT NULL, name TEXT NOT NULL, record BLOB NOT NULL, PRIMARY KEY (owner, name))",
)


@contextmanager
def connect(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as database:
            _prepare(database, path)
            with database:
                yield database
    except (sqlite3.OperationalError, OSError) as error:
        raise UsageError(
            _("The history at {path} cannot be used just now: {cause}").format(path=path, cause=error)
        ) from None
    except sqlite3.DatabaseError as error:
        raise _damaged(path, error) from None


def _damaged(path: Path, cause: object) -> UsageError:
    message = _("The history at {path} is damaged ({cause}). It is left as it is: move it away to start a new one.")
    return UsageError(message.format(path=path, cause=cause))


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    def state() -> tuple[int, int, int]:
        query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        return tuple(database.execute(query).fetchone())

    if state() == (0, 0, 0):
        with database:
            database.execute("BEGIN IMMEDIATE")
            if state() == (0, 0, 0):  # another process may have been first
                for statement in (
                    *_TABLES,
                    f"PRAGMA application_id = {_APPLICATION_ID}",
                    f"PRAGMA user_version = {FORMAT}",
                ):
                    database.execute(statement)
    application, version, _tables = state()
    if version > FORMAT:
        raise UsageError(
            _("The history at {path} is from a newer Toolwire. It is left as it is: upgrade to open it.").format(
                path=path
            )
        )
    if application != _APPLICATION_ID:
        raise _damaged(path, "not a Toolwire file")
    database.execute("PRAGMA foreign_keys = ON")
    database.execute("PRAGMA secure_delete = ON")
