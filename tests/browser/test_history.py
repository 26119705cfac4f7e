import json

from playwright.sync_api import expect

from tests.capture.test_files import entries_of, har
from tests.support.browsing import choose, click_row, column, downloaded, idle, pick, press, tap, upload, visit
from tests.support.runs import KEY, SUMS, run
from toolwire.history import History

PROMPTS = 2  # the table's column


def store(*runs):
    history = History()
    for result in runs:
        history.save_run(result, "terminal")
    history.flush()


def test_runs_are_imported_filtered_compared_exported_deleted_and_run_again(app, page):
    traffic = har(*entries_of(run(prompt="7 + 8", tools=["add"])))
    store(run(**SUMS), run(prompt="1 + 2", tools=["add"]))
    page.goto(f"{app}/capture")
    tap(page, "Open a file")
    upload(page, "traffic.har", traffic)
    expect(page.locator(".outcome")).to_contain_text("15")

    visit(page, "History")
    prompts = column(page, PROMPTS)
    expect(prompts).to_have_text(["1 + 2", SUMS["prompt"], "7 + 8"])
    click_row(page, 0)
    store(run(prompt="5 + 5", tools=["add"]))
    click_row(page, 2)
    expect(page.locator(".compare tr", has_text="1 + 2 is 3")).to_contain_text("7 + 8 is 15")
    expect(prompts).to_have_count(3)  # the new run waits until nothing is selected
    exported = downloaded(page, "Export")
    assert [item["setup"]["prompt"] for item in json.loads(exported)] == ["1 + 2", "7 + 8"] and KEY not in exported

    pick(page, "From", "Terminal")
    expect(prompts).to_have_text(["5 + 5", "1 + 2", SUMS["prompt"]])
    click_row(page, 0)
    click_row(page, 1)
    choose(page, "Delete", "Delete 2 runs for good")
    expect(prompts).to_have_text([SUMS["prompt"]])
    assert [row.prompt for row in History().runs()[0]] == [SUMS["prompt"], "7 + 8"]

    click_row(page, 0, x=300)
    press(page, "Run again")
    expect(page.get_by_label("Prompt", exact=True)).to_have_value(SUMS["prompt"])
    expect(page.locator(".outcome")).to_contain_text("3 * 12 is 36")

    visit(page, "History")
    expect(prompts).to_have_count(3)
    click_row(page, 0, x=300)
    choose(page, "Open from a later round", "Round 2")
    expect(page.get_by_text("4 earlier messages")).to_be_visible()
    page.locator(".st-key-run button").click()
    expect(page.locator(".outcome")).to_contain_text("3 * 12 is 36")
    expect(page.locator(".round")).to_have_count(1)
    idle(page)
