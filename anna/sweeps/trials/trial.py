"""The entry point of a trial's process: `python -m anna.sweeps.trials.trial FOLDER` runs FOLDER/job.json."""

import logging
import os
import sys
import traceback
from pathlib import Path
from time import monotonic

from anna.core.system.files import write_json
from anna.core.system.machine import limit_threads
from anna.sweeps.trials.jobs import JOB_FILE, LOOKS_FILE, OUTCOME_FILE, Look, Outcome, TrialJob


def run_job(job: TrialJob, folder: Path) -> Outcome:
    """Run a job, writing its evaluations and outcome to `folder`, where a resumed sweep can find them."""
    began = monotonic()

    def on_look(number: int, value: float) -> None:
        with (folder / LOOKS_FILE).open("a", encoding="utf-8") as file:
            file.write(Look(name=job.name, number=number, value=value).model_dump_json() + "\n")

    try:
        from anna.sweeps.trials.judged_training import train_and_judge

        metrics = train_and_judge(job, folder, on_look)
        outcome = Outcome(name=job.name, status="done", metrics=metrics)
    except Exception as error:
        traceback.print_exc()
        outcome = Outcome.failed(job.name, error)
    outcome = outcome.model_copy(update={"seconds": monotonic() - began})
    write_json(folder / OUTCOME_FILE, outcome.model_dump())
    return outcome


def _main(folder: Path) -> None:
    job = TrialJob.model_validate_json((folder / JOB_FILE).read_bytes())
    limit_threads(job.threads)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("anna").setLevel(logging.INFO)
    run_job(job, folder)
    sys.stdout.flush()
    os._exit(0)  # unloading PyTorch takes half a second, and a scene's stray thread might take for ever


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
