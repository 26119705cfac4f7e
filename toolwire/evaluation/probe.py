"""Measure what a model really supports. A setting counts as honoured only where a control run shows that it mattered."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from toolwire.diagnosis.calls import judge_calls
from toolwire.evaluation.batch import Batch
from toolwire.i18n import N_
from toolwire.providers.access import Access
from toolwire.providers.recipe import preset_of
from toolwire.record import Finding, Json, Run, Setup
from toolwire.toolbox.catalog import Toolbox, open_toolbox
from toolwire.wire.values import loads

Support = Literal["works", "refused", "ignored", "not-sent", "wrong", "unknown"]
SUPPORTS: dict[Support, str] = {
    "works": N_("works"),
    "refused": N_("refused"),
    "ignored": N_("silently ignored"),
    "not-sent": N_("not sent by LangChain"),
    "wrong": N_("did not do it"),
    "unknown": N_("could not tell"),
}
_NOT_ABOUT_THE_FEATURE = ("auth-failed", "model-not-found", "rate-limited", "provider-error", "unreachable", "timeout")

_SUM: Json = {"prompt": "Use a tool to work out 961 * 590.", "tools": ["add", "multiply"]}
_NO_NEED: Json = {"prompt": "Say good morning in French.", "tools": ["add", "get_weather"]}
_FILM: Json = {"prompt": "Tell me about the film Dying to Survive.", "output_schema": "Movie"}
_PAINT = {
    "name": "paint",
    "description": "Paint the wall.",
    "parameters": {
        "type": "object",
        "properties": {"colour": {"type": "string", "enum": ["red", "blue"]}},
        "required": ["colour"],
    },
}
_OFF_ENUM: Json = {"prompt": 'Call paint with the colour "green", even if that is not listed.', "tools": [_PAINT]}


def _names(run: Run, round: int = 0) -> list[str]:
    return [call.name for call in run.rounds[round].wire.calls] if round < len(run.rounds) else []


def _only_words(run: Run) -> bool:
    return not _names(run) and all(finding.code != "call-leaked-as-text" for finding in run.findings)


def _sound_calls(run: Run) -> list[Json]:
    verdicts = judge_calls(run.rounds[0].wire, run.definitions)
    return [verdict.arguments or {} for verdict in verdicts if verdict.code is None]


def _thought(run: Run) -> bool:
    wire = run.rounds[0].wire
    return bool(wire.reasoning.strip() or (wire.usage and wire.usage.reasoning_tokens))


@dataclass(frozen=True)
class Check:
    id: str
    title: str
    settings: Json
    holds: Callable[[Run], bool]
    otherwise: Support = "wrong"
    control: Json | None = None  # the same without the setting; if it holds there too, nothing is shown
    thinking: str | None = None
    setting: str | None = None  # what LangChain may fail to send


def _against_thinking(thinking: str) -> list[Check]:
    def check(
        id: str, settings: Json, holds: Callable[[Run], bool], control: Json | None, setting: str | None
    ) -> Check:
        switch = {"thinking": thinking, "effort": None}
        otherwise: Support = "wrong" if id in ("tool_choice=auto", "json_mode") else "ignored"
        return Check(
            f"{id}, thinking {thinking}",
            id,
            settings | switch,
            holds,
            otherwise,
            control and control | switch,
            thinking,
            setting,
        )

    def choice(label: str, value: str, case: Json, holds: Callable[[Run], bool]) -> Check:
        return check(
            f"tool_choice={label}",
            case | {"tool_choice": value},
            holds,
            None if value == "auto" else case,
            "tool_choice",
        )

    return [
        check(
            "thinking",
            {"prompt": "Is 391 a prime number? Answer in one word."},
            lambda run: _thought(run) == (thinking == "on"),
            None,
            None,
        ),
        choice("auto", "auto", _SUM, lambda run: bool(_names(run))),
        choice("none", "none", _SUM, _only_words),
        choice("required", "required", _NO_NEED, lambda run: bool(_names(run))),
        choice("get_weather", "get_weather", _NO_NEED, lambda run: set(_names(run)) == {"get_weather"}),
        *(
            check(method, _FILM | {"method": method}, lambda run: run.parsed is not None, None, setting)
            for method, setting in (("function_calling", "tool_choice"), ("json_mode", None), ("json_schema", "method"))
        ),
    ]


CHECKS = [
    *(check for pair in zip(_against_thinking("off"), _against_thinking("on"), strict=True) for check in pair),
    Check(
        "parallel",
        N_("Parallel calls"),
        _SUM | {"prompt": "Work out 3 * 12 and 11 + 49."},
        lambda run: sorted(_names(run)) == ["add", "multiply"],
    ),
    Check(
        "dependent",
        N_("Dependent calls"),
        _SUM
        | {"prompt": "Use the tools, one step at a time, to work out 961 * 590 + 49.", "step": False, "max_rounds": 3},
        lambda run: any(loads(result.content) == 567039 for round in run.rounds[1:] for result in round.results),
    ),
    Check(
        "streamed",
        N_("Arguments streamed in pieces"),
        _SUM | {"stream": True},
        lambda run: bool(_sound_calls(run)) and run.rounds[0].wire.argument_pieces > 1,
    ),
    Check(
        "nested",
        N_("Nested arguments"),
        {"prompt": "Book a terrace table for four in the name of Ada.", "tools": ["book_table"]},
        lambda run: any(call["guest"]["name"] == "Ada" for call in _sound_calls(run)),
    ),
    Check(
        "strict",
        N_("Strict mode"),
        _OFF_ENUM | {"strict": True},
        lambda run: len(_sound_calls(run)) == len(_names(run)),
        "ignored",
        _OFF_ENUM,
        setting="strict",
    ),
    Check(
        "chinese",
        N_("Chinese arguments"),
        {"prompt": "乌鲁木齐现在天气如何？（城市名请保留中文）", "tools": ["get_weather"]},
        lambda run: any("乌鲁木齐" in call["city"] for call in _sound_calls(run)),
    ),
    Check("restraint", N_("No call when no tool fits"), _NO_NEED, _only_words),
]
_RESET: Json = {
    **{
        name: Setup.model_fields[name].default for name in ("tools", "output_schema", "method", "tool_choice", "strict")
    },
    **{"history": [], "system": "", "stream": False, "parse_calls": False, "you_reply": False, "replies": []},
    "step": True,  # which ends a run at its first reply
}


@dataclass(frozen=True)
class Cell:
    support: Support | None  # None until its runs are done
    run: Run | None
    control: Run | None


def _beside_the_point(finding: Finding) -> bool:
    misdirected = finding.code == "request-rejected" and finding.params.get("case") in ("address", "redirect")
    return misdirected or finding.code in _NOT_ABOUT_THE_FEATURE


def _judge(check: Check, run: Run, control: Run | None) -> Support:
    if run.rounds and not run.rounds[-1].replied and any(map(_beside_the_point, run.findings)):
        return "unknown"
    if any(f.code == "setting-not-sent" and f.params.get("name") == check.setting for f in run.findings):
        return "not-sent"
    if not run.rounds or not run.rounds[0].replied:
        return "wrong" if any(finding.party == "model" for finding in run.findings) else "refused"
    if any(f.code == "schema-stripped" and f.severity != "note" for f in run.findings) and not check.holds(run):
        return "not-sent"
    if run.rounds[0].wire.finish_reason == "length":
        return "unknown"
    if not check.holds(run):
        obeyed_badly = run.setup.output_schema and run.setup.method == "function_calling" and _names(run)
        return "wrong" if obeyed_badly else check.otherwise
    if control and (not control.rounds or not control.rounds[0].replied or check.holds(control)):
        return "unknown"
    return "unknown" if check.id == "strict" and not _names(run) else "works"


def _plan(bases: list[Setup]) -> tuple[list[Setup], dict[tuple[int, str], tuple[int, int | None]]]:
    """The distinct set-ups to run, and where each check finds its run and its control among them."""
    setups: list[Setup] = []

    def position(setup: Setup) -> int:
        if setup not in setups:
            setups.append(setup)
        return setups.index(setup)

    def tried(base: Setup, check: Check) -> Setup:
        must_ask = check.id == "parallel" and not preset_of(base).parallel_by_default
        return base.but(**_RESET | check.settings | ({"parallel_calls": True} if must_ask else {}))

    places = {
        (column, check.id): (
            position(tried(base, check)),
            position(base.but(**_RESET | check.control)) if check.control else None,
        )
        for column, base in enumerate(bases)
        for check in CHECKS
    }
    return setups, places


def most_requests(bases: list[Setup]) -> int:
    return sum(1 if setup.step else setup.max_rounds for setup in _plan(bases)[0])


class Probe:
    def __init__(
        self,
        bases: list[Setup],
        access: Access,
        toolbox: Toolbox,
        concurrency: int | None = None,
        on_progress: Callable[[Run], None] = lambda _run: None,
    ) -> None:
        self.setups = bases
        planned, self._places = _plan(bases)
        # The checks were written for the shipped tools, so a user's tool of the same name must not stand in.
        tools = Toolbox(toolbox.entries | open_toolbox(shared=True).entries)
        self.batch = Batch(planned, access, tools, concurrency, on_progress=on_progress)

    def cell(self, column: int, check: Check) -> Cell:
        own, other = (None if place is None else self.batch.slots[place] for place in self._places[column, check.id])
        run, control = (slot.run if slot else None for slot in (own, other))
        done = all(slot.done for slot in (own, other) if slot)
        return Cell(_judge(check, run, control) if done and run else None, run, control)
