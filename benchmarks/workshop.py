"""The lessons on one core, and ten kernels that run the tour at once.

Run on Linux, with chromium on PATH: python -m benchmarks.workshop

A lesson's time runs from starting its first explorer's cell in a fresh kernel, imports included,
until a chart is drawn. Its memory is the kernel's peak once the whole lesson has run.
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import psutil
from jupyter_client.manager import start_new_kernel
from playwright.sync_api import expect

from jupyter_rr.cli.workshop import list_lessons
from tests.browser import lab

KERNEL_COUNT = 10
PEAK_MEGABYTES_EXPRESSION = "__import__('resource').getrusage(0).ru_maxrss / 1024"


def measure_lesson(server, browser, lesson):
    """Print the seconds until the first explorer draws, and the kernel's peak memory."""
    cells = nbformat.read(lesson, 4).cells
    notebook = lab.Notebook(server, browser, lesson, height=12_000)
    kernel = psutil.Process(notebook.evaluate_python("__import__('os').getpid()"))
    for thread in kernel.threads():
        psutil.Process(thread.id).cpu_affinity(kernel.cpu_affinity()[-1:])
    first_explorer_index = next(
        index
        for index, cell in enumerate(cells)
        if ".explore(" in cell.source or "Explorer(" in cell.source
    )
    start = time.perf_counter()
    notebook.run_cell(first_explorer_index)
    notebook.page.locator(".rr-explorer .rr-chart svg, .rr-bench td").first.wait_for()
    seconds = time.perf_counter() - start
    notebook.run_all()
    expect(notebook.page.locator(".rr-header .rr-dropdown[inert]")).to_have_count(0)
    megabytes = notebook.evaluate_python(PEAK_MEGABYTES_EXPRESSION)
    print(f"{lesson.stem}: {seconds:.1f} s, peak {megabytes:.0f} MB", flush=True)
    notebook.close()


def measure_tour(kernel):
    """Return the seconds until every explorer of the tour has its result, and the kernel's MB."""
    manager, client = kernel
    start = time.perf_counter()
    for cell in nbformat.read(list_lessons()[0], 4).cells:
        if cell.cell_type != "code":
            continue
        for code in (cell.source, "_.result;"):
            reply = client.execute_interactive(code, output_hook=lambda _: None)
            assert reply["content"]["status"] == "ok", reply["content"]
    seconds = time.perf_counter() - start
    megabytes = psutil.Process(manager.provisioner.pid).memory_info().rss / 2**20
    client.stop_channels()
    manager.shutdown_kernel(now=True)
    return seconds, megabytes


def main():
    with (
        tempfile.TemporaryDirectory() as directory,
        lab.run_server(Path(directory)) as server,
        lab.launch_chromium() as browser,
    ):
        for lesson in list_lessons():
            measure_lesson(server, browser, lesson)
    for count in (1, KERNEL_COUNT):
        with ThreadPoolExecutor(count) as pool:
            runs = pool.map(measure_tour, [start_new_kernel() for _ in range(count)])
            seconds, megabytes = zip(*runs, strict=True)
        print(f"{count} concurrent: slowest {max(seconds):.1f} s, total {sum(megabytes):,.0f} MB")


if __name__ == "__main__":
    main()
