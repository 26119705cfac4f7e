"""A tool without arguments."""

from datetime import UTC, datetime

from langchain_core.tools import tool


@tool
def current_date() -> str:
    """Get today's date."""
    return datetime.now(UTC).strftime("%Y-%m-%d (UTC)")
