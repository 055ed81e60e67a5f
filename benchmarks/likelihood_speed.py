"""The whole of fit_response_likelihood against the 2PL fit alone of two peers, on one thread.

Run from the repository: python -m benchmarks.likelihood_speed

It needs R with mirt and jsonlite, and PyPI's mirt in this Python or in $PEER_PYTHON.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import jupyter_rr as rr
from benchmarks.measure import ONE_THREAD, get_peak_megabytes, run_alternately, run_r, time_function
from jupyter_rr.stats.irt import fit_graded
from jupyter_rr.stats.parallel import limit_blas_threads

R_PEER = """
suppressMessages(library(mirt))
seconds <- min(replicate(3, cpu(fit <<- mirt(d, 1, "2PL", verbose = FALSE))))
out <- list(seconds = seconds, loglik = extract.mirt(fit, "logLik"))
"""
PYTHON_PEER = """
import json, sys, time
import mirt, numpy
scores, seconds = numpy.load(sys.argv[1]), []
for _ in range(int(sys.argv[3])):
    start = time.process_time()
    fit = mirt.fit_mirt(scores, model="2PL", n_quadpts=int(sys.argv[2]))
    seconds.append(time.process_time() - start)
print(json.dumps({"seconds": min(seconds), "loglik": fit.log_likelihood}))
"""


def run_python_peer(scores, nodes, repeats):
    with tempfile.TemporaryDirectory() as directory:
        np.save(path := Path(directory, "scores.npy"), scores.to_numpy(int))
        command = [
            os.environ.get("PEER_PYTHON", sys.executable),
            "-c",
            PYTHON_PEER,
            path,
            str(nodes),
            str(repeats),
        ]
        environment = os.environ | ONE_THREAD | {"RAYON_NUM_THREADS": "1"}
        return json.loads(subprocess.check_output(command, env=environment))


def bind_full_call(test):
    arguments = test.data, test.scores, test.times, "gender"
    return partial(rr.fit_response_likelihood, *arguments, threshold=5, progress=False)


def compare_speed(person_count, item_count, rounds, repeats):
    test = rr.datasets.simulate_timed_test(person_count, item_count, seed=7)
    scores = test.data[test.scores]

    def run_full_call():
        fit, seconds = time_function(bind_full_call(test), repeats)
        return {"seconds": seconds, "loglik": fit.loglik}

    programs = {"our whole call": run_full_call, "R mirt": partial(run_r, R_PEER, scores)}
    # PyPI mirt's default of 21 nodes misses the log-likelihood, so it is run with more as well.
    for nodes in (21, 41, 61):
        programs[f"PyPI mirt, {nodes} nodes"] = partial(run_python_peer, scores, nodes, repeats)
    fastest_runs = run_alternately(programs.values(), rounds)
    print(f"{person_count:,} x {item_count}")
    for name, run in zip(programs, fastest_runs, strict=True):
        ratio = run["seconds"] / fastest_runs[0]["seconds"]
        print(f"  {name}: {run['seconds']:.3f} s, {ratio:.1f}x, log-likelihood {run['loglik']:.3f}")
    codes = scores.to_numpy(np.int8)
    with limit_blas_threads():
        fit_seconds = time_function(lambda: fit_graded(codes).compute_covariance(), repeats)[1]
    print(f"  our fit alone, with standard errors: {fit_seconds:.3f} s")


def main() -> None:
    compare_speed(1_595, 31, rounds=5, repeats=10)
    compare_speed(20_000, 60, rounds=2, repeats=3)
    test = rr.datasets.simulate_timed_test(200_000, 60, seed=7)
    seconds = time_function(bind_full_call(test), 1)[1]
    print(f"200,000 x 60: {seconds:.1f} s, peak {get_peak_megabytes():,.0f} MB with the table")
    for seed, name in enumerate(test.scores):
        test.data.loc[test.data.sample(frac=0.05, random_state=seed).index, name] = np.nan
    seconds = time_function(bind_full_call(test), 1)[1]
    print(f"  with 5% of the scores blank: {seconds:.1f} s, peak {get_peak_megabytes():,.0f} MB")


if __name__ == "__main__":
    main()
