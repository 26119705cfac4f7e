"""Load and score files of the Berkeley Function Calling Leaderboard. docs/bfcl.md gives the rules."""

from toolwire.evaluation.bfcl.checking import check_bfcl
from toolwire.evaluation.bfcl.loading import looks_like_bfcl, read_bfcl

__all__ = ["check_bfcl", "looks_like_bfcl", "read_bfcl"]
