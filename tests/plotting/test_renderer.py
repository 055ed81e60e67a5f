"""V8 aborts the process under an address-space limit, so each test runs in a child process."""

import subprocess
import sys
from pathlib import Path

import pytest

from jupyter_rr.plotting import renderer

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS")

EXPORT_SCRIPT = """
import sys
from pathlib import Path

import jupyter_rr as rr
from tests.ui.toy import PowersExplorer

output_directory = Path(sys.argv[1])
snapshot = PowersExplorer().snapshot()
chart = snapshot.charts()["powers"]
snapshot.save_report(output_directory / "report.html")
(output_directory / "snapshot.html").write_text(snapshot._repr_html_())
chart.save(output_directory / "chart.json")
for export in (
    lambda: snapshot.save_chart("powers", output_directory / "a.svg"),
    lambda: snapshot.save_chart("powers", output_directory / "a.png"),
    lambda: chart.properties(width=900).save(output_directory / "b.svg"),
    lambda: rr.sketch("mokken").save(output_directory / "sketch", "png"),
    lambda: rr.show(chart | chart, static=True),
):
    try:
        export()
    except rr.InputError as error:
        print(error)
"""


def run_with_limit(limit_gb, script, *arguments):
    prelude = f"import resource; resource.setrlimit(resource.RLIMIT_AS, [{limit_gb} * 2**30] * 2)\n"
    process = subprocess.run(
        [sys.executable, "-c", prelude + script, *arguments],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def test_low_limit_gives_report_without_charts_and_errors_for_images(tmp_path):
    reason = "limited to 4.0 GB (ulimit -v)"
    assert run_with_limit(4, EXPORT_SCRIPT, tmp_path).count(reason) == 5
    assert {p.name for p in tmp_path.iterdir()} == {"report.html", "snapshot.html", "chart.json"}
    for name in ("report.html", "snapshot.html"):
        page = (tmp_path / name).read_text(encoding="utf-8")
        assert reason in page and "The largest is 3." in page and "<img" not in page


def test_limit_with_room_for_one_engine_renders_repeatedly():
    script = """
from jupyter_rr.plotting.renderer import render_png, render_svg
print(render_svg({"mark": "point"})[:4], render_png({"mark": "point"}, 72)[1:4].decode())
"""
    assert run_with_limit(100, script) == "<svg PNG\n"


def test_no_child_process_starts_without_limit(monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (resource.RLIM_INFINITY,) * 2)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("The probe ran"))
    assert renderer.check_renderer() is None
