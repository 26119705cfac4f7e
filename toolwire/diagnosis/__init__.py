"""Run -> findings. Pure functions over the record; a new finding is one rule and one entry in `kinds`."""

from collections.abc import Callable, Iterable

from toolwire.diagnosis import alterations, failures, replies
from toolwire.diagnosis.trip import Trip
from toolwire.record import Finding, Run

Rule = Callable[[Trip], Iterable[Finding]]
# Causes come before the layers that hid them.
_RULES: list[Rule] = [*failures.RULES, *replies.RULES, *alterations.RULES]
_ORDER = {"error": 0, "warning": 1, "note": 2}


def diagnose(run: Run) -> list[Finding]:
    findings: dict[object, Finding] = {}
    if run.error:
        findings[None] = failures.never_sent(run.error)
    for number, round in run.trips():
        trip = Trip(run, number, round)
        for rule in _RULES:
            for finding in rule(trip):
                # A habit, such as dropping reasoning, is told once rather than in every round.
                once = finding.code, finding.params.get("case"), finding.params.get("name")
                findings.setdefault(len(findings) if finding.severity == "error" else once, finding)
    return sorted(findings.values(), key=lambda finding: _ORDER[finding.severity])
