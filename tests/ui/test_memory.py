import gc
import weakref

from tests.support.pages import click, open_app, session, settle


def test_a_run_that_has_left_the_page_is_let_go():
    app, runs = open_app(), []
    for _ in range(6):
        click(app, "run")
        runs.append(weakref.ref(settle(app)))
    session(app).history.flush()
    gc.collect()
    assert [run() for run in runs[:3]] == [None] * 3
