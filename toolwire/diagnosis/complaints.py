"""What providers say when they refuse."""

import re
from dataclasses import dataclass

THINKING = r"(think|reason)"
DENIED = (
    r"(not (currently |be )?support|n't support|unsupported|not (allowed|available|permitted|enabled|compatible|accept)"
    r"|unavailable|incompatible|cannot|can't|can not|不支持|无法|不能)"
)
CHOICE = r"(tool[_ ]?choice|forc\w+ (a )?(tool|function))"


@dataclass(frozen=True)
class Complaint:
    all_of: tuple[str, ...]  # patterns that must each occur, in any order
    samples: tuple[str, ...]  # real messages, for the tests and the troubleshooting page
    case: str = ""
    also_as_5xx: bool = False
    precedence: int = 0  # for one that shares its words with others: the highest is tried first

    def matches(self, message: str) -> bool:
        return all(re.search(pattern, message, re.IGNORECASE | re.DOTALL) for pattern in self.all_of)
