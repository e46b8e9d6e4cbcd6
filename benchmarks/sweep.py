"""A search on the maze that is killed on the way."""

import json
import subprocess
import sys
import time

import psutil

from benchmarks.measure import Bench

_COMMAND = (
    "sweep --from-scratch --scene maze --engine twin --timesteps 600k --trials 20 --confirm-seeds 4"
    " --sweep-dir sweep"
)
_KILLED_AFTER = 7  # trials


def killed_sweep(bench: Bench) -> None:
    """The figures are on seeds that took no part in the search, and on episodes that chose nothing."""
    before, orphans = _run_and_kill(bench)
    result = bench.anna(f"{_COMMAND} --resume")
    kept = all(trial in result["trials"] for trial in before)
    is_whole = len(result["trials"]) == 20 and "running" not in result["counts"]
    bench.note(
        "killed sweep",
        met=kept and is_whole and not orphans,
        kept=len(before),
        orphans=orphans,
        **result["counts"],
    )
    for name in ("defaults", "winner"):
        metrics = result[name]["metrics"]
        bench.note(name, **{key: metrics[key]["mean"] for key in ("score", "success_rate", "mean_length")})
    low, high = result["difference"]["interval"]
    bench.note(
        "winner less defaults", verdict=result["verdict"], low=low, high=high, settings=result["settings"]
    )


def _run_and_kill(bench: Bench) -> tuple[list[dict], int]:
    """The trials that had ended, and the number of processes that outlived the sweep."""
    command = [sys.executable, "-m", "anna", *_COMMAND.split()]
    process = psutil.Popen(command, cwd=bench.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while len(_ended(bench)) < _KILLED_AFTER:
        if process.poll() is not None:
            raise subprocess.SubprocessError(f"{command} ended before it could be killed.")
        time.sleep(0.5)
    time.sleep(5)  # into the next trial
    children = process.children(recursive=True)
    process.kill()
    process.wait()
    _, alive = psutil.wait_procs(children, timeout=10)
    return _ended(bench), sum(each.status() != psutil.STATUS_ZOMBIE for each in alive)


def _ended(bench: Bench) -> list[dict]:
    record = bench.folder / "sweep/sweep.json"
    trials = json.loads(record.read_bytes())["trials"] if record.exists() else []
    return [trial for trial in trials if trial["status"] != "running"]
