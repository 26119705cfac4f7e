"""The shape of a published record. It is checked on loading, so that scoring can rely on it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from toolwire.evaluation.bfcl.schemas import JSON_TYPES


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True)


class _Schema(_Strict):
    type: str = "any"
    properties: dict[str, "_Schema"] = {}
    required: list[str] = []
    # These two may be absent but not null, so their defaults only stand in for absence.
    items: "_Schema" = Field(default_factory=lambda: _Schema.model_construct(items=None))
    additional: "bool | _Schema" = Field(default=True, alias="additionalProperties")

    @field_validator("type")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in JSON_TYPES:
            raise ValueError(name)
        return name


class _Function(_Strict):
    name: str = Field(min_length=1)
    description: str = ""
    parameters: _Schema


class _Message(_Strict):
    role: Literal["system", "user", "assistant"]
    content: str


class CaseShape(_Strict):
    id: str
    question: list[Annotated[list[_Message], Field(min_length=1)]] = Field(min_length=1)
    function: list[_Function]


_OneCall = Annotated[dict[str, dict[str, list[Any]]], Field(min_length=1, max_length=1)]


class AnswerShape(_Strict):
    id: str
    ground_truth: list[_OneCall] = Field(min_length=1)
