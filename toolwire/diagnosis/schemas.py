"""Hold a value against a JSON Schema, without ever fetching or hanging."""

import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from toolwire.record import Json
from toolwire.wire.values import dumps, loads

_PATTERN_SECONDS = 0.05


def schema_breach(value: Any, schema: Json) -> str | None:
    try:
        errors = list(islice(_validator(dumps(schema)).iter_errors(value), 3))
    except Exception:  # a schema that cannot be applied, such as one with an outside $ref, proves nothing
        return None
    return "; ".join(f"{error.json_path}: {error.message[:200]}" for error in errors) or None


@lru_cache(maxsize=1024)
def _validator(schema_text: str) -> Any:
    import jsonschema  # here, because the first page checks nothing and should not wait for these
    import referencing
    import regex

    def matches(pattern: str, text: str) -> bool:
        """With a time limit, since a pasted pattern could otherwise hold up every run."""
        return regex.search(pattern, text, timeout=_PATTERN_SECONDS) is not None

    def check_pattern(_validator: Any, pattern: str, value: Any, _schema: Json) -> Iterator[Exception]:
        if isinstance(value, str) and not matches(pattern, value):
            yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")

    draft = jsonschema.validators.validator_for(loads(schema_text), jsonschema.Draft202012Validator)
    schema = json.loads(schema_text, object_hook=_within_limits)
    return jsonschema.validators.extend(draft, {"pattern": check_pattern})(schema, registry=referencing.Registry())


def _within_limits(part: Json) -> Json:
    """Leaves out what would be matched without a time limit: patterns for names, and a switch to a stock validator."""
    unsafe = {"$schema"} if isinstance(part.get("$schema"), str) else set()
    if "patternProperties" in part:
        unsafe |= {"patternProperties", "additionalProperties", "unevaluatedProperties"}
    return {key: value for key, value in part.items() if key not in unsafe}
