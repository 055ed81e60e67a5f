"""The command line of ``jupyter-rr``."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import jupyter_rr
from jupyter_rr.cli.doctor import run_doctor
from jupyter_rr.cli.workshop import copy_lessons, run_jupyterlab
from jupyter_rr.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments`, by default ``sys.argv``, and return its exit status."""
    parser = _build_parser()
    options, lab_arguments = parser.parse_known_args(arguments)
    if lab_arguments and (options.command == "doctor" or options.copy_only):
        parser.error(f"unrecognized arguments: {' '.join(lab_arguments)}")
    try:
        if options.command == "doctor":
            return run_doctor(options.server)
        print(*copy_lessons(options.directory), sep="\n")
        return 0 if options.copy_only else run_jupyterlab(options.directory, lab_arguments)
    except (InputError, OSError) as error:
        print(f"jupyter-rr: {error}", file=sys.stderr)
        return 1


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="jupyter-rr", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=jupyter_rr.__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    doctor = commands.add_parser("doctor", help="find out why a widget stays blank")
    doctor.add_argument(
        "--server",
        metavar="PYTHON",
        help="the Python that runs JupyterLab; by default that of each running server",
    )
    workshop = commands.add_parser(
        "workshop",
        help="copy the lessons into a directory and start JupyterLab there",
        epilog="Other options go to JupyterLab.",
        allow_abbrev=False,
    )
    workshop.add_argument("directory", type=Path, metavar="DIR")
    workshop.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    return parser
