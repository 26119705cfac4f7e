"""What a paused run asks of the user: the model's reply, the calls' results, or a look at the history."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypedDict

import streamlit as st

from toolwire.i18n import N_, _, language
from toolwire.record import Action, Call, Decision, Message, Reply
from toolwire.ui.markup import literal
from toolwire.ui.pacing import give_a_head_start
from toolwire.wire.values import content_text

if TYPE_CHECKING:
    from toolwire.engine import Job

_ACTIONS: dict[Action, str] = {"run": N_("Run it"), "give": N_("Give a result"), "fail": N_("Fail"), "skip": N_("Skip")}
_MOST_ROWS = 30


class _Kept(TypedDict):
    key: str
    persist_state: Literal["session"]


def _kept(key: str) -> _Kept:
    return {"key": key, "persist_state": "session"}


def pause_form(job: Job) -> None:
    run = job.run
    form = _reply if run.waiting_for == "reply" else _history if run.waiting_for == "history" else _results
    key = f"{run.id}.{len(run.rounds)}.{run.waiting_for}.{language()}"
    with st.container(border=True, gap="xsmall"):
        answer, label = form(job, key)
        if st.button(label, type="primary", icon=":material/step:", key="resume"):
            job.resume(answer)
            give_a_head_start(job)
            st.rerun()


def _reply(job: Job, key: str) -> tuple[Reply, str]:
    st.markdown(
        _(
            "**You are the model.** Read the request below, then answer in words, with calls, or both. Mistakes are welcome."
        )
    )
    names = [str(definition["name"]) for definition in job.run.definitions]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input("content", **_kept(f"{key}.text"))
        count = st.number_input(
            _("Calls"), 0, 8, int(bool(names) and len(job.run.rounds) == 1), width=130, **_kept(f"{key}.count")
        )
    calls = []
    for index in range(count):
        with st.container(horizontal=True):
            name = st.selectbox("name", names, accept_new_options=True, width=220, **_kept(f"{key}.name{index}"))
            arguments = st.text_input(
                _("arguments, as raw text"), placeholder='{"a": 3, "b": 12}', **_kept(f"{key}.arguments{index}")
            )
        calls.append(Call(name=name or "", arguments=arguments))
    return Reply(text=text, calls=calls), _("Send the reply")


def _results(job: Job, key: str) -> tuple[list[Decision], str]:
    st.markdown(_("**Decide what each call gets back.**"))
    decisions = []
    for index, (call, actions) in enumerate(zip(job.run.rounds[-1].wire.calls, job.actions(), strict=True)):
        if index >= _MOST_ROWS:
            decisions.append(Decision(action="skip"))
            continue
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"{call.name[:60]}({call.arguments[:300]})", width=280)
            action = st.segmented_control(
                _("What to do"),
                actions,
                default=actions[0],
                required=True,
                format_func=lambda action: _(_ACTIONS[action]),
                label_visibility="collapsed",
                **_kept(f"{key}.action{index}"),
            )
            content = ""
            if action in ("give", "fail"):
                hint = _("The result") if action == "give" else _("The error")
                content = st.text_input(
                    hint, placeholder=hint, label_visibility="collapsed", **_kept(f"{key}.content{index}")
                )
        decisions.append(Decision(action=action, content=content))
    return decisions, _("Continue")


def _history(job: Job, key: str) -> tuple[list[Message], str]:
    st.markdown(_("**This history goes into the next request.** Edit a text, or untick a message to leave it out."))
    messages = job.run.messages
    kept = list(messages[:-_MOST_ROWS])
    for index, message in enumerate(messages[-_MOST_ROWS:]):
        with st.container(horizontal=True, vertical_alignment="center", key=f"message{index}"):
            about = ", ".join(call.name for call in message.calls) or message.call_id
            label = f"**{message.role}** {literal((about or '')[:40])}"
            keep = st.checkbox(label, True, width=250, **_kept(f"{key}.keep{index}"))
            words = content_text(message.content)
            edited = st.text_area(
                "content", words, height="content", label_visibility="collapsed", **_kept(f"{key}.text{index}")
            )
        if keep:
            kept.append(message if edited == words else message.model_copy(update={"content": edited}))
    return kept, _("Send the next request")
