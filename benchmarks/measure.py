"""What the benchmarks share: timing, peak memory, and running R."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def time_function(function, repeats=3, clock=time.process_time):
    """Return the function's result and its minimum time in seconds, by default CPU time."""
    times = []
    for _ in range(repeats):
        start = clock()
        result = function()
        times.append(clock() - start)
    return result, min(times)


def run_alternately(programs, rounds):
    """Return each program's fastest run, by its "seconds". Alternating evens out machine load."""
    runs = [[run() for run in programs] for _ in range(rounds)]
    return [
        min(program_runs, key=lambda run: run["seconds"])
        for program_runs in zip(*runs, strict=True)
    ]


def get_peak_megabytes():
    """Return this process's largest resident size so far."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def run_r(script, df):
    """Run R on one thread, with ``df`` as ``d``, and return the list that it leaves in ``out``.

    ``cpu(expression)`` gives CPU seconds there. Rscript comes from $RSCRIPT or the PATH.
    """
    with tempfile.TemporaryDirectory() as directory:
        df.to_csv(Path(directory, "d.csv"), index=False)
        Path(directory, "peer.R").write_text(
            'd <- read.csv("d.csv")\ncpu <- function(e) sum(system.time(e)[1:2])\n'
            f'{script}\njsonlite::write_json(out, "out.json", auto_unbox = TRUE, digits = NA)\n'
        )
        command = [os.environ.get("RSCRIPT", "Rscript"), "peer.R"]
        subprocess.run(command, cwd=directory, env=os.environ | ONE_THREAD, check=True)
        return json.loads(Path(directory, "out.json").read_text())
