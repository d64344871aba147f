import threading

import pytest

from hapticd.base.errors import Amount, InputError, Parameter
from hapticd_gui.background import Queue
from hapticd_gui.wording import worded


def test_work_that_fails_holds_up_no_later_work(caplog):
    queue, done = Queue(), threading.Event()
    queue.put(lambda: 1 / 0)
    queue.put(done.set)
    assert done.wait(10) and "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize(
    ("part", "shown"),
    [
        (Parameter("stiffest"), "Stiffest wall"),
        (Parameter("rate", "HZ"), "Row rate"),
        (Parameter("column", "x=NAME"), "x=NAME under Columns"),
        (Parameter("time"), "the command line's `--time`"),
        (Amount((0.1, -2e-5), "m"), "(100, -0.02) mm"),
        (Amount(0.07, "m/s"), "70 mm/s"),
        (Amount(20, "m"), "20 m"),
        (Amount(5, "N s/m"), "5 N s/m"),
        ("1250 N/m, 1e+07 N/m, 3 N/mm, 5 N s/m", "1.25 N/mm, 10000 N/mm, 3 N/mm, 5 N s/m"),
        ("the file --rate 3 m.csv", "the file --rate 3 m.csv"),
    ],
)
def test_an_error_is_worded_in_the_panels_labels_and_units(part, shown):
    error = InputError(InputError(part, where="a.csv"), ".")
    assert worded(error, {"rate": "Row rate", "columns": "Columns"}) == f"a.csv: {shown}."
