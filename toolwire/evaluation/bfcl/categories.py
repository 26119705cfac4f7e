"""The categories that can be scored from one reply."""

import re

NO_CALL = ("irrelevance", "live_irrelevance")
ANY_CALL = ("live_relevance",)
ANSWERED = (
    "simple_python",
    "multiple",
    "parallel",
    "parallel_multiple",
    "live_simple",
    "live_multiple",
    "live_parallel",
    "live_parallel_multiple",
)
SUPPORTED = (*ANSWERED, *NO_CALL, *ANY_CALL)


def category_of(case_id: str) -> str:
    """What comes before the number, as in `parallel_7` or `live_simple_3-2-1`."""
    category = re.split(r"_\d", case_id, maxsplit=1)[0]
    return "simple_python" if category == "simple" else category  # its name before v4
