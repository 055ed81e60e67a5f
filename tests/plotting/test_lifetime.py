import subprocess
import sys

# A shell changes the whole interpreter, so it gets one of its own.
SCRIPT = """
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config
from jupyter_rr.plotting.lifetime import close_with_cell

closed = []

class Resource:
    def __init__(self, name):
        self.name = name
        close_with_cell(self)
    def close(self):
        closed.append(self.name)

shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
shell.user_ns["Resource"] = Resource

def run_cell(cell, code):
    shell.run_cell(code, cell_id=cell, store_history=True).raise_error()
    return closed

assert run_cell("a", "Resource('shown')") == []
assert run_cell("b", "named = Resource('named'); many = {1: Resource('listed')}") == []
assert run_cell("a", "Resource('shown again')") == ["shown"]
assert run_cell("b", "named") == ["shown"]
assert run_cell("c", "del named, many") == ["shown", "named", "listed"]
"""


def test_rerun_closes_the_cells_resources_unless_a_variable_refers_to_them(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    process = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
