import pytest

from tests.support.pages import click, open_app, settle, views
from tests.support.runs import ROOT, run
from toolwire.evaluation.comparison import LINEUPS
from toolwire.export.comparison import summary_table


@pytest.mark.parametrize("title", LINEUPS)
def test_each_ready_made_lineup_runs_without_a_key(title):
    app = open_app("compare")
    app.session_state["session"].pace = 0
    click(app, title)
    app.selectbox("compare_repeats").set_value(3).run()
    click(app, "run")
    batch = app.session_state["comparison"].batch
    assert batch.wait(60) and {slot.run.status for slot in batch.slots} == {"answered"}
    assert "3/3 Answered" in views(app.run()) and "Round 1" in views(app)
    assert "Request field" in views(app.segmented_control("compare.view").set_value("diff").run())


def test_cost_appears_with_prices():
    app = open_app("compare")
    click(app, "run")
    assert app.session_state["comparison"].batch.wait(60) and "Cost" not in views(app.run())
    app.segmented_control("compare.view").set_value("prices").run()
    next(field for field in app.number_input if field.label == "Input").set_value(1_000_000).run()
    sent = sum(round.wire.usage.input_tokens for round in app.session_state["comparison"].batch.slots[0].run.rounds)
    assert f"Cost {sent}.0" in views(app)


def test_the_probe_page():
    app = open_app("probe")
    click(app, "run")
    assert app.session_state["probe"].batch.wait(60)
    assert "not sent by LangChain" in views(app.run())


def test_a_run_becomes_a_case_and_the_suite_is_evaluated():
    app = open_app()
    click(app, "run")
    settle(app)
    app.session_state["latest.menu"] = True
    app.run().session_state["latest.menu"] = True
    click(app, "latest.case")
    app.switch_page(str(ROOT / "pages/evaluate.py")).run()
    assert any(caption.value.startswith("41 to ") for caption in app.caption)
    click(app, "run")
    assert app.session_state["evaluation_batch"].wait(60)
    assert "Pass rate" in views(app.run()) and not app.exception
    table = app.segmented_control("evaluation.view").set_value("all").run().dataframe[0].value
    assert list(table.iloc[0][:2]) == ["run-1", "✓"]


def test_the_summary_shows_the_prompts_only_where_they_differ():
    sums, products = (run(prompt=prompt, tools=["add", "multiply"]) for prompt in ("1 + 2", "3 * 4"))
    assert "Prompt" not in summary_table(["A", "B"], [[sums], [sums]], [None, None])
    assert "Prompt" in (table := summary_table(["A", "B"], [[sums], [products]], [None, None])) and "3 * 4" in table
