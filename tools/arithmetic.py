"""Arithmetic as functions, and as Pydantic classes for typed calls."""

from typing import Annotated

from langchain_core.tools import tool
from pydantic import BaseModel, Field, WithJsonSchema

# A plain float would print 36 as 36.0 and round large whole numbers.
Number = Annotated[int | float, WithJsonSchema({"type": "number"})]


@tool
def add(a: Number, b: Number) -> Number:
    """Add two numbers."""
    return a + b


@tool
def multiply(a: Number, b: Number) -> Number:
    """Multiply two numbers."""
    return a * b


@tool
def divide(a: Number, b: Number) -> float:
    """Divide a by b."""
    return a / b


class Add(BaseModel):
    """Add two integers."""

    a: int = Field(description="First integer")
    b: int = Field(description="Second integer")


class Multiply(BaseModel):
    """Multiply two integers."""

    a: int = Field(description="First integer")
    b: int = Field(description="Second integer")
