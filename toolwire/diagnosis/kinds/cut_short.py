"""A reply was ended early, which explains much else that is wrong with it."""

from collections.abc import Iterator

from toolwire.diagnosis.complaints import Complaint
from toolwire.diagnosis.fixes import Fix, raise_cap, thinking_off
from toolwire.diagnosis.kind import Kind
from toolwire.diagnosis.trip import Trip
from toolwire.i18n import N_
from toolwire.record import Finding, Run, Setup


class Refusal(Kind):
    code, party = "refusal", "model"
    what = N_("The model, or a content filter, declined to answer.")
    remedy = N_("Rephrase the prompt.")
    complaints = (
        Complaint(
            (r"content[_ ](filter|policy|management|exists risk)|data_?inspection_?failed|inappropriate content",),
            ("Content Exists Risk", "Input data may contain inappropriate content."),
        ),
    )

    def find(self, trip: Trip) -> Iterator[Finding]:
        wire = trip.round.wire
        if wire.refusal:
            yield self.finding(trip, evidence={"wire.refusal": wire.refusal})
        elif wire.finish_reason == "content_filter":
            yield self.finding(trip, evidence={"wire.finish_reason": "content_filter"})


class ReplyTruncated(Kind):
    code, party = "reply-truncated", "request"
    what = N_("The reply ran into the token cap and is cut off.")
    remedy = N_("Raise the token cap.")
    cases = {
        "reasoning": (
            N_("The model spent the whole token cap on thinking and never answered."),
            N_("Raise the token cap, or turn thinking off."),
        )
    }

    def find(self, trip: Trip) -> Iterator[Finding]:
        wire = trip.round.wire
        if (
            wire.finish_reason != "length"
            or wire.refusal
            or any(v.code == "arguments-truncated" for v in trip.verdicts)
        ):
            return
        nothing = not (wire.text.strip() or wire.calls)
        needs_json = trip.asked.output_format or (trip.run.setup.output_schema and not trip.nested)
        thought = wire.reasoning or (wire.usage and wire.usage.reasoning_tokens)
        evidence = {"wire.finish_reason": "length", **({"wire.text": "…" + wire.text[-200:]} if wire.text else {})}
        case = "reasoning" if nothing and thought else ""
        yield self.finding(trip, "error" if nothing or needs_json else "warning", evidence, case=case)

    def fixes(self, run: Run, setup: Setup, case: str) -> Iterator[Fix]:
        yield raise_cap(run)
        if case == "reasoning":
            yield thinking_off(setup)
