import json
import sys
import venv
from dataclasses import replace

import pytest

from jupyter_rr.cli import doctor
from jupyter_rr.cli.main import main

PACKAGES = {
    "jupyter_rr": "0.1.0",
    "anywidget": "0.11.2",
    "ipywidgets": "8.1.9",
    "jupyterlab": "4.7.0",
}
EXTENSIONS = {doctor.WIDGET_MANAGER: "5.0.16", "anywidget": "0.11.0", "jupyter-rr": "0.1.0"}
SERVER = doctor.Environment("/hub/python", "/hub", PACKAGES, EXTENSIONS)
KERNEL = doctor.Environment("/user/python", "/user", PACKAGES)


def replace_packages(environment, **packages):
    return replace(environment, packages=PACKAGES | packages)


def remove_extension(extension):
    extensions = {name: version for name, version in EXTENSIONS.items() if name != extension}
    return replace(SERVER, extensions=extensions)


def test_matching_versions_in_two_environments_have_no_findings():
    assert doctor.diagnose_server(SERVER, {"User": KERNEL}, KERNEL) == []


@pytest.mark.parametrize(
    ("server", "kernel", "problem", "fix"),
    [
        (
            remove_extension("anywidget"),
            KERNEL,
            "another environment (/user)",
            "/hub/python -m pip",
        ),
        (
            remove_extension(doctor.WIDGET_MANAGER),
            KERNEL,
            "lacks the front-end",
            "jupyterlab_widgets>=3",
        ),
        (
            SERVER,
            replace_packages(KERNEL, anywidget="0.12.0"),
            "version 0.11.0",
            "anywidget==0.12.0",
        ),
        (
            SERVER,
            replace_packages(KERNEL, ipywidgets="7.8.0"),
            "ipywidgets is 7.8.0",
            "/user/python -m pip",
        ),
        (
            SERVER,
            replace_packages(SERVER, jupyter_rr=None),
            "No kernel",
            "/user/python -m ipykernel",
        ),
        (
            replace_packages(SERVER, jupyterlab="3.6.1"),
            KERNEL,
            "JupyterLab 3.6.1",
            "jupyterlab>=4.4",
        ),
        (
            replace(SERVER, disabled_extensions=["anywidget"]),
            KERNEL,
            "disabled",
            "enable anywidget",
        ),
    ],
)
def test_each_cause_is_reported_with_fix(server, kernel, problem, fix):
    (finding,) = doctor.diagnose_server(server, {"Python 3": kernel}, KERNEL)
    assert finding.is_serious
    assert problem in finding.problem
    assert fix in finding.fix


def test_missing_lab_extension_is_not_serious():
    (finding,) = doctor.diagnose_server(remove_extension("jupyter-rr"), {"User": KERNEL}, KERNEL)
    assert not finding.is_serious


@pytest.fixture
def jupyter_directory(tmp_path, monkeypatch):
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "0")
    return tmp_path


def test_current_installation_has_no_serious_finding(jupyter_directory, capsys):
    assert main(["doctor", "--server", sys.executable]) == 0
    assert "No cause of a blank widget found" in capsys.readouterr().out


@pytest.fixture
def empty_python(tmp_path):
    """The interpreter of a virtual environment without packages."""
    builder = venv.EnvBuilder(symlinks=sys.platform != "win32")
    builder.create(tmp_path / "env")
    return builder.ensure_directories(tmp_path / "env").env_exe


def write_json(path, content):
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(content))


def test_outdated_extension_and_empty_kernel_are_detected(jupyter_directory, empty_python, capsys):
    package = {"name": "anywidget", "version": "0.9.0"}
    write_json(jupyter_directory / "labextensions" / "anywidget" / "package.json", package)
    kernel_spec = {"argv": [empty_python, "-m", "ipykernel_launcher"], "display_name": "Empty"}
    write_json(jupyter_directory / "kernels" / "empty" / "kernel.json", kernel_spec)
    assert main(["doctor", "--server", sys.executable]) == 1
    output = capsys.readouterr().out
    assert "version 0.9.0 of the front-end package anywidget" in output
    assert "The kernel 'Empty' lacks jupyter_rr" in output


def test_server_without_jupyterlab_is_detected(jupyter_directory, empty_python, capsys):
    assert main(["doctor", "--server", empty_python]) == 1
    assert "no JupyterLab" in capsys.readouterr().out


def test_nonexistent_interpreter_is_rejected(tmp_path, capsys):
    assert main(["doctor", "--server", str(tmp_path / "nonexistent")]) == 1
    assert "does not run" in capsys.readouterr().err
