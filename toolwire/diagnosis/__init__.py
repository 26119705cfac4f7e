"""Run -> findings -> fixes. Pure functions over the record."""

from toolwire.diagnosis.errors import error_response
from toolwire.diagnosis.fixes import Fix
from toolwire.diagnosis.kinds import KINDS
from toolwire.diagnosis.trip import Trip
from toolwire.record import Finding, Run

_RULES = [error_response, *(kind.find for kind in KINDS.values())]
_ORDER = {"error": 0, "warning": 1, "note": 2}


def diagnose(run: Run) -> list[Finding]:
    findings: dict[object, Finding] = {}
    if run.error:
        params = {"case": "never-sent", "evidence": {"error": run.error}}
        findings[None] = Finding(code="request-rejected", party="request", severity="error", params=params)
    for number, round in run.trips():
        trip = Trip(run, number, round)
        for rule in _RULES:
            for finding in rule(trip):
                # A habit, such as dropping reasoning, is told once rather than in every round.
                once = finding.code, finding.params.get("case"), finding.params.get("name")
                findings.setdefault(len(findings) if finding.severity == "error" else once, finding)
    return sorted(findings.values(), key=lambda finding: _ORDER[finding.severity])


def ends_spoiled(run: Run, findings: list[Finding]) -> bool:
    """An error in an earlier round does not count, since the model had another try."""
    return any(finding.severity == "error" and finding.round == len(run.rounds) for finding in findings)


def fixes_for(run: Run, finding: Finding) -> list[Fix]:
    if run.origin != "run" or finding.code not in KINDS:
        return []
    offered = KINDS[finding.code].fixes(run, run.setup, str(finding.params.get("case", "")))
    return [fix for fix in offered if not fix.changes or fix.apply(run.setup) != run.setup]
