"""What a night does to a run: kills at random moments, and time."""

import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from anna.core.errors import AnnaError
from anna.training.models.model_file import read_model

CHECKPOINT_EVERY = 20_000
_CURRICULUM = "curriculum --from-scratch --stage arena:100k --stage pillars:150k --set episodes=20"
_PATIENCE_SECONDS = 180
_ORPHAN_SECONDS = 5


class Anna:
    """One call of the command line, with every process that it has been seen to start."""

    def __init__(self, line: str, godot_bin: str, run_dir: Path) -> None:
        self.run_dir = run_dir.absolute()
        self.family: set[psutil.Process] = set()
        self._log = run_dir.with_suffix(".log")
        flags = ["--engine", "godot", "--godot-bin", godot_bin, "--run-dir", str(self.run_dir)]
        with self._log.open("wb") as log:
            command = [sys.executable, "-m", "anna", *line.split(), *flags]
            self.process = psutil.Popen(command, cwd=run_dir.parent, stdout=log, stderr=log)

    @property
    def output(self) -> str:
        return self._log.read_text(errors="replace")

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def games(self) -> list[psutil.Process]:
        found = []
        with suppress(psutil.Error):
            children = self.process.children(recursive=True)
            self.family.update(children)
            found = [each for each in children if "--fixed-fps" in each.cmdline() and not each.children()]
        return found

    def reports(self) -> list[int]:
        """The step count of each line of progress. A kill may have cut the last one short."""
        path = self.run_dir / "metrics.jsonl"
        return list(map(int, re.findall(r'"steps": ?(\d+),', path.read_text()))) if path.exists() else []

    def wait(self, seconds: float, until: Callable[[], object] = lambda: False) -> None:
        deadline = time.monotonic() + seconds
        while self.running and not until() and time.monotonic() < deadline:
            self.games()
            time.sleep(0.1)

    def wait_for_progress(self) -> None:
        before = len(self.reports())
        self.wait(_PATIENCE_SECONDS, until=lambda: len(self.reports()) > before)

    def kill(self) -> int:
        """End it, and count the processes that outlive it. Those are ended too."""
        if self.running:
            self.games()
            self.process.kill()
            self.process.wait()
        deadline = time.monotonic() + _ORPHAN_SECONDS
        while (orphans := list(filter(_is_alive, self.family))) and time.monotonic() < deadline:
            time.sleep(0.05)
        for orphan in orphans:
            with suppress(psutil.Error):
                orphan.kill()
        return len(orphans)


def random_kills(godot_bin: str, folder: Path, kills: int = 50) -> dict[str, Any]:
    """SIGKILL the trainer or a game, over and over, resuming each time; then let the run finish."""
    folder.mkdir(parents=True, exist_ok=True)
    dice, began = random.Random(0), time.monotonic()
    counts: Counter[str] = Counter()
    unreadable: set[Path] = set()
    most_lost = reached = 0

    while True:
        run_dir = folder / f"kills-{counts['finished_runs']}"
        resume = "--resume" if (run_dir / "run.json").exists() else ""
        line = f"{_CURRICULUM} --checkpoint-every {CHECKPOINT_EVERY} {resume}"
        with _running(line, godot_bin, run_dir, counts) as anna:
            reported = len(anna.reports())
            _strike(anna, dice, counts, kills)
            status = anna.process.poll()
        counts["restarts"] += anna.output.count("Restarting")

        # Against the step that this call really began at, where it lived long enough to say.
        if began_at := re.search(r"Resuming .* at step ([\d,]+)", anna.output):
            most_lost = max(most_lost, reached - int(began_at[1].replace(",", "")))
        unreadable.update(_unreadable(folder))
        checkpoints = set(run_dir.glob("checkpoints/step_*.zip")) - unreadable
        saved = max((read_model(path).manifest.timesteps for path in checkpoints), default=0)
        reached = 0 if status == 0 else max([saved, *anna.reports()[reported:]])
        most_lost = max(most_lost, reached - saved)

        if status not in (None, 0):
            raise subprocess.SubprocessError(f"A run ended by itself:\n{anna.output[-2000:]}")
        counts["finished_runs"] += status == 0
        if status == 0 and counts["kills"] == kills:
            break
    return {
        **{name: counts[name] for name in ("kills", "trainer_kills", "restarts", "finished_runs", "orphans")},
        "unreadable_files": len(unreadable),
        "most_steps_lost": most_lost,
        "checkpoint_every": CHECKPOINT_EVERY,
        "seconds": time.monotonic() - began,
    }


def long_run(godot_bin: str, folder: Path, minutes: float = 20) -> dict[str, Any]:
    """Median resident megabytes in the second tenth of a run, once it has warmed up, and in the last."""
    folder.mkdir(parents=True, exist_ok=True)
    counts: Counter[str] = Counter()
    samples: dict[str, list[int]] = {"trainer": [], "games": []}
    with _running(
        "train --from-scratch --scene pillars --timesteps 10000M", godot_bin, folder / "long", counts
    ) as anna:
        anna.wait_for_progress()
        deadline = time.monotonic() + 60 * minutes
        while anna.running and time.monotonic() < deadline:
            with suppress(psutil.Error):
                samples["games"].append(sum(game.memory_info().rss for game in anna.games()))
                samples["trainer"].append(anna.process.memory_info().rss)
            time.sleep(1)
        if not anna.running:
            raise subprocess.SubprocessError(f"The run ended early:\n{anna.output[-2000:]}")

    figures = {"minutes": minutes, "timesteps": anna.reports()[-1], "orphans": counts["orphans"]}
    for name, sizes in samples.items():
        tenth = max(1, len(sizes) // 10)
        figures[f"{name}_early_mb"] = median(sizes[tenth : 2 * tenth]) / 1e6
        figures[f"{name}_late_mb"] = median(sizes[-tenth:]) / 1e6
    return figures | {"restarts": anna.output.count("Restarting")}


@contextmanager
def _running(line: str, godot_bin: str, run_dir: Path, counts: Counter[str]) -> Iterator[Anna]:
    anna = Anna(line, godot_bin, run_dir)
    try:
        yield anna
    finally:
        counts["orphans"] += anna.kill()


def _strike(anna: Anna, dice: random.Random, counts: Counter[str], kills: int) -> None:
    """Kill games until it is the trainer's turn, or until the run ends."""
    while anna.running and counts["kills"] < kills:
        if dice.random() < 0.8:  # the other blows may fall on a start or a restart
            anna.wait_for_progress()
        anna.wait(dice.uniform(0, 3))
        if anna.running and dice.random() < 0.5:
            counts.update(("kills", "trainer_kills"))
            return
        anna.wait(_PATIENCE_SECONDS, until=anna.games)
        with suppress(psutil.NoSuchProcess, IndexError):
            dice.choice(anna.games()).kill()
            counts["kills"] += 1
    anna.wait(_PATIENCE_SECONDS)
    if anna.running:
        raise subprocess.SubprocessError(f"A run did not finish:\n{anna.output[-2000:]}")


def _unreadable(folder: Path) -> Iterator[Path]:
    for path in (*folder.rglob("*.zip"), *folder.rglob("*.json"), *folder.rglob("*.jsonl")):
        try:
            if path.suffix == ".zip":
                read_model(path)
            else:
                text = path.read_text()
                list(map(json.loads, text.splitlines() if path.suffix == ".jsonl" else [text]))
        except (AnnaError, ValueError):
            yield path


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
