"""Running anna as a user does, and putting figures beside their targets."""

import json
import math
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import psutil

ROOT = Path(__file__).absolute().parent.parent
RESULTS = ROOT / "benchmarks/results"
ENGINES = {"3.6": str(ROOT / ".engines/bin/godot3"), "4": str(ROOT / ".engines/bin/godot4")}
SEEDS = (0, 1, 2)


@dataclass(frozen=True)
class Measured:
    report: dict[str, Any]  # what --json printed
    seconds: float  # of the whole command
    megabytes: float  # the peak resident memory of all its processes together

    def __getitem__(self, key: str) -> Any:
        return self.report[key]


@dataclass
class Bench:
    """One benchmark's folder and results."""

    folder: Path
    scale: float = 1  # of the headline benchmarks' steps and seconds
    rows: list[dict[str, Any]] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)

    def scaled(self, count: int) -> int:
        return math.ceil(count * self.scale)

    def anna(self, line: str, *more: object) -> Measured:
        """Run a command. Only `line` is split into words."""
        return self.python("anna", *line.split(), *more, "--json")

    def python(self, module: str, *arguments: object) -> Measured:
        """Run a module that prints one JSON object."""
        command = [sys.executable, "-m", module, *map(str, arguments)]
        began, peak = time.perf_counter(), 0
        with TemporaryFile() as out, TemporaryFile() as err:
            process = psutil.Popen(command, cwd=self.folder, stdout=out, stderr=err)
            while process.poll() is None:
                with suppress(psutil.Error):
                    tree = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(each.memory_info().rss for each in tree))
                with suppress(psutil.TimeoutExpired):
                    process.wait(0.25)
            seconds = time.perf_counter() - began
            out.seek(0), err.seek(0)
            if process.returncode:
                raise subprocess.SubprocessError(f"{command} failed:\n{err.read().decode()[-2000:]}")
            return Measured(json.load(out), seconds, peak / 1e6)

    def baseline(self, godot: str, which: str = "A") -> float:
        """Baseline A's or B's steps per second on pillars."""
        return self.python("benchmarks.baseline", which, godot, self.scale)["steps_per_second"]

    def success(self, model: str, godot: str, *more: object) -> float:
        """Over 200 episodes in Godot, on seeds that no training has."""
        played = self.anna("eval --engine godot --no-baselines --model", model, "--godot-bin", godot, *more)
        return played["success_rate"]

    def table(self, header: list[str], lines: list[list[str]]) -> None:
        """Keep and print a table in Markdown, as the performance page has it."""
        cells = [header, ["---"] * len(header), *lines]
        self.tables.append("".join(f"| {' | '.join(line)} |\n" for line in cells))
        print(f"\n{self.tables[-1]}", flush=True)

    def note(self, what: str, *, met: bool | None = None, **figures: Any) -> None:
        """Keep and print one row. `met` says whether it meets its target, if it has one."""
        self.rows.append({"what": what, "met": met, **figures})
        shown = (
            f"{name} {value:,.3f}".rstrip("0").rstrip(".") if isinstance(value, float) else f"{name} {value}"
            for name, value in figures.items()
        )
        print(
            f"{ {True: 'met   ', False: 'MISSED', None: '      '}[met] } {what}: {', '.join(shown)}",
            flush=True,
        )
