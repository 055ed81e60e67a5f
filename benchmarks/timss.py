"""Measure the time to display one TIMSS country, and the memory for 40 questionnaire files.

Run from the repository, with chromium on PATH: python -m benchmarks.timss

The files are simulated in IEA's layout, as .sav with labels and user-missing codes. The time runs
from starting the cell in a fresh kernel, imports included, until the table of columns is drawn.
"""

import argparse
import multiprocessing
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np

import jupyter_rr as rr
from benchmarks.measure import get_peak_megabytes, time_function
from tests.browser import lab
from tests.io import timss_files

ROW_COUNT, COLUMN_COUNT, COUNTRY_COUNT = 5_000, 1_500, 40


def write_achievement(directory: Path) -> Path:
    """Write a file in which each student has two of 14 blocks; only 120 columns are full."""
    rng = np.random.default_rng(0)
    columns, labels = timss_files.make_student_columns(ROW_COUNT), {}
    columns["IDBOOK"] = rng.integers(1, 15, ROW_COUNT)
    columns |= {f"BSMPV{index:03}": rng.normal(500, 90, ROW_COUNT) for index in range(111)}
    for index in range((COLUMN_COUNT - len(columns)) // 3):
        name = f"{'MS'[index % 2]}E{10_000 + index}"
        presented_mask = (columns["IDBOOK"] - index // 33) % 14 < 2
        columns[name] = np.where(presented_mask, rng.choice([1, 2, 3, 6, 9], ROW_COUNT), np.nan)
        columns[f"{name}_S"] = np.where(
            presented_mask, rng.lognormal(3.5, 0.6, ROW_COUNT).round(2), np.nan
        )
        columns[f"{name}_F"] = np.where(presented_mask, rng.integers(1, 4, ROW_COUNT), np.nan)
        labels[name] = {1: "A", 2: "B*", 3: "C"} | timss_files.CHOICE_LABELS
        labels |= dict.fromkeys((f"{name}_S", f"{name}_F"), timss_files.TIME_LABELS)
    return timss_files.write_sav(directory / "bsaaaam7.sav", columns, labels)


def write_questionnaires(directory: Path) -> None:
    """Write 454 filled columns per country. Real files leave a quarter of theirs empty."""
    first_path = timss_files.write_questionnaire(
        directory, "c00", [f"BSBG{index:02}" for index in range(88)], n=ROW_COUNT
    )
    for country in range(1, COUNTRY_COUNT):
        shutil.copy(first_path, directory / f"bsgc{country:02}m7.sav")


def measure_reading(directory: Path) -> None:
    timss, seconds = time_function(lambda: rr.read_timss(directory, progress=False), repeats=1)
    print(
        f"{COUNTRY_COUNT} questionnaires, {timss.data.shape[0]:,} by {timss.data.shape[1]}: "
        f"{seconds:.0f} CPU s, peak {get_peak_megabytes():,.0f} MB"
    )


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        with lab.run_server(Path(temporary_directory)) as server, lab.launch_chromium() as browser:
            path = write_achievement(server.root)
            seconds = time_function(lambda: rr.read_timss(path))[1]
            print(f"read_timss, {ROW_COUNT:,} by {COLUMN_COUNT:,}: {seconds:.1f} CPU s")
            code = f"import jupyter_rr as rr\nrr.explore({path.name!r})"
            notebook = lab.Notebook(server, browser, [code])
            start = time.perf_counter()
            notebook.run_all().page.get_by_label("Role of IDSTUD").wait_for()
            seconds = time.perf_counter() - start
            cpu_seconds = notebook.evaluate_python("__import__('time').process_time()")
            print(f"On screen: {seconds:.1f} s; kernel total: {cpu_seconds:.1f} CPU s")
            notebook.close()

        directory = Path(temporary_directory, "countries")
        directory.mkdir()
        write_questionnaires(directory)
        # A separate process, so that the peak memory is that of reading alone.
        reader = multiprocessing.get_context("spawn").Process(
            target=measure_reading, args=(directory,)
        )
        reader.start()
        reader.join()


if __name__ == "__main__":
    main()
