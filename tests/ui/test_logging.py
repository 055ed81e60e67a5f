import logging
import subprocess
import sys

import pytest

from jupyter_rr.errors import InputError
from tests.ui import toy


def raise_bug(*arguments, **settings):
    raise ZeroDivisionError("a bug")


def assert_traceback_logged(caplog):
    (record,) = caplog.records
    assert record.name.startswith("jupyter_rr.ui.") and record.levelno == logging.ERROR
    assert "in raise_bug" in caplog.text


@pytest.mark.parametrize("stage", ["fit", "get_settings", "draw_result"])
def test_explorer_logs_traceback_once_and_shows_one_sentence(stage, monkeypatch, caplog):
    if stage == "fit":
        monkeypatch.setattr(toy, "fit_powers", raise_bug)
    else:
        monkeypatch.setattr(toy.PowersExplorer, stage, raise_bug)
    explorer = toy.PowersExplorer()
    with pytest.raises(ZeroDivisionError):
        _ = explorer.result
    assert_traceback_logged(caplog)
    assert "a bug" in explorer._error_box.value and "raise_bug" not in explorer._error_box.value


def test_export_menu_logs_traceback(caplog):
    menu = toy.PowersExplorer()._export_menu
    menu._list_exports = lambda: raise_bug(None)
    menu._handle_custom_msg({"view": "v"}, [])
    assert_traceback_logged(caplog)


def test_input_error_is_logged_at_debug_level(caplog):
    caplog.set_level(logging.DEBUG, "jupyter_rr")
    with pytest.raises(InputError):
        _ = toy.PowersExplorer(power=toy.FAILING_POWER).result
    assert [record.levelno for record in caplog.records] == [logging.DEBUG]


def test_log_prints_nothing_by_default():
    script = "import logging, jupyter_rr; logging.getLogger('jupyter_rr.ui').error('a bug')"
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert process.stdout + process.stderr == b""
