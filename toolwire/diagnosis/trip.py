"""One round trip with what the rules need to know around it."""

from dataclasses import dataclass
from functools import cached_property

from toolwire.diagnosis.calls import Verdict, judge_calls
from toolwire.providers.presets import Preset
from toolwire.providers.recipe import preset_of
from toolwire.record import Round, Run
from toolwire.wire.request import Asked, read_request


@dataclass
class Trip:
    run: Run
    number: int
    round: Round

    @property
    def nested(self) -> bool:
        """Made by a tool, so the run's tools and settings do not apply."""
        return self.round is not self.run.rounds[self.number - 1]

    @property
    def first(self) -> bool:
        return self.round is self.run.rounds[0]

    @cached_property
    def asked(self) -> Asked:
        return read_request(self.round.request)

    @cached_property
    def preset(self) -> Preset:
        return preset_of(self.run.setup)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        offered = (
            self.asked.tools
            if self.nested or self.run.origin != "run" or not self.run.definitions
            else self.run.definitions
        )
        return judge_calls(self.round.wire, offered)
