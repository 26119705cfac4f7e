"""A tool with nested, enum and optional arguments."""

from typing import Annotated, Literal

from langchain_core.tools import tool
from pydantic import BaseModel, Field


class _Guest(BaseModel):
    name: str
    phone: str | None = None


@tool
def book_table(
    guest: _Guest,
    seating: Literal["inside", "terrace", "bar"],
    people: Annotated[int, Field(ge=1, description="How many people")] = 2,
    note: str | None = None,
) -> str:
    """Book a restaurant table."""
    wishes = f", note: {note}" if note else ""
    return f"Table for {people} ({seating}) in the name of {guest.name}{wishes}. This is a sample: nothing was booked."
