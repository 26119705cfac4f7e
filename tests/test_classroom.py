"""The rules of a class hold in the core, whatever the pages show."""

import pytest

from tests.support.runs import KEY, SUMS, codes, run
from tests.support.server import Raw, failure
from toolwire.classroom import Classroom
from toolwire.evaluation.batch import Batch
from toolwire.policy import UsageError
from toolwire.providers.access import Access
from toolwire.record import Setup
from toolwire.toolbox.catalog import open_toolbox

DEEPSEEK = Setup(provider="deepseek", prompt="Hello")


@pytest.fixture
def room(server, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    monkeypatch.setenv("DEEPSEEK_API_BASE", server.url)
    return Classroom(lent={"deepseek"}, student_budget=3, class_budget=4)


def student(room, name, **fields):
    room.enter(name, f" {room.passcode.lower()} ")
    return Access(shared=True, classroom=room, visitor=name, **fields)


def test_nothing_runs_before_the_passcode(room):
    with pytest.raises(UsageError, match="passcode"):
        run(access=Access(shared=True, classroom=room, visitor="stranger"), **SUMS)


def test_guesses_are_limited_for_each_visitor_and_for_all(room):
    for visitor in ["one"] * 5 + [str(number) for number in range(95)]:
        with pytest.raises(UsageError, match="not the passcode"):
            room.enter(visitor, "猜")
        if visitor == "0":
            with pytest.raises(UsageError, match="Too many"):
                room.enter("one", room.passcode)
    with pytest.raises(UsageError, match="Too many"):
        room.enter("new", room.passcode)
    room.enter("teacher", room.teacher_token)
    assert (room.students, room.teachers) == (set(), {"teacher"})


def test_each_request_counts_against_both_budgets(room, server):
    ada, bo = student(room, "ada"), student(room, "bo")
    assert run(DEEPSEEK, ada, **SUMS).status == "answered"
    cut_short = run(DEEPSEEK, ada, **SUMS)
    assert (codes(cut_short), cut_short.findings[0].params["case"], len(server.seen)) == (["rate-limited"], "budget", 3)
    assert [run(DEEPSEEK, bo).status for _try in range(2)] == ["answered", "failed"]
    assert {seen.headers["authorization"] for seen in server.seen} == {f"Bearer {KEY}"}


def test_an_own_key_is_free_and_what_is_not_lent_is_out_of_reach(room, server):
    run(DEEPSEEK, student(room, "ada", typed_keys={"deepseek": "her-own-1"}))
    room.lent = set()
    run(DEEPSEEK, student(room, "bo"))
    assert [seen.headers.get("authorization") for seen in server.seen] == ["Bearer her-own-1", None] and not room.spent
    room.lent = {"deepseek"}
    for setup in (DEEPSEEK.but(base_url=server.url), DEEPSEEK.but(provider="ollama")):
        with pytest.raises(UsageError, match="shared"):
            run(setup, student(room, "bo"))


def test_a_lent_key_is_neither_shown_nor_spelled_out_by_the_masking(room, server):
    ada = student(room, "ada")
    server.queue += [failure(429, {"error": f"{KEY} or {end}"}) for end in (f"****{KEY[-4:]}", "****nope")]
    right, wrong = (run(DEEPSEEK, ada) for _guess in range(2))
    assert KEY[-4:] not in right.model_dump_json() and right.rounds[0].response.body == wrong.rounds[0].response.body


def test_a_student_cannot_take_the_whole_processor(room):
    with pytest.raises(UsageError, match="500"):
        Batch([Setup(**SUMS)] * 501, student(room, "ada"), open_toolbox())


def test_nothing_about_the_lenders_account_reaches_a_student(room, server):
    server.queue.append(Raw([f"ends in {KEY[-9:]}".encode()], 401, {"openai-organization": "teachers-org"}))
    result = run(DEEPSEEK, student(room, "ada"))
    assert codes(result) == ["auth-failed"] and not [
        word for word in (KEY[-9:], "teachers-org") if word in result.model_dump_json()
    ]
