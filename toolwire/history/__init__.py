"""Every run, evaluation and named set-up, in one SQLite file that several processes can share."""

from toolwire.history.store import History, RunRow

__all__ = ["History", "RunRow"]
