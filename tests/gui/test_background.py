import threading

import pytest

from hapticd_gui.wording import without_options
from hapticd_gui.workers import Queue


def test_work_that_fails_holds_up_no_later_work(caplog):
    queue, done = Queue(), threading.Event()
    queue.put(lambda: 1 / 0)
    queue.put(done.set)
    assert done.wait(10) and "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("Choose another name, or pass --overwrite.", "Choose another name."),
        ("Or give a lower --stiffest.", "Or give a lower Stiffest wall."),
        ("Name one with --time.", "Name one with the command line's `--time`."),
        ("Run `hapticd serve --rate 2000` on a--b.", "Run `hapticd serve --rate 2000` on a--b."),
    ],
)
def test_no_message_sends_the_user_to_an_option_that_the_panel_lacks(said, shown):
    assert without_options(said) == without_options(shown) == shown
