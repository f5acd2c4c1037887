from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def experiment(
    files: Annotated[list[Path], Argument(help="Experiment files.", metavar="FILE.toml...")],
    data: Annotated[Path, Option(help="The directory that the files' paths are relative to.", metavar="DIR")] = Path(),
    out: Annotated[Path, Option(help="Holds the shared stages and the results.", metavar="DIR")] = Path(
        "runs/experiments"
    ),
    jobs: Annotated[int, Option(help="Systems to train at once; worthwhile on a GPU.", metavar="N", min=1)] = 1,
) -> None:
    """Train and score a grid of systems, sharing what they have in common. The same command resumes it."""
    from reordernat.cli.console import create_trial_callbacks, exit_on_stop
    from reordernat.experiments.runner import run_experiments

    with exit_on_stop():
        for tables in run_experiments(files, data, out, jobs, create_trial_callbacks):
            print(tables, flush=True)
