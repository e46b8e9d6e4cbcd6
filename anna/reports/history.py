"""Reads a run's record and metrics from its folder, whether the run finished, failed or is still going."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import numpy as np

from anna.core.errors import InputError, check_version
from anna.training.runs.listeners import MetricsLog
from anna.training.runs.records import HarnessSummary, MetricsLine, check_shape, parse_json, read_json
from anna.training.runs.run_folder import RunFolder

_LABELS = ("version", "phase", "stage", "round", "steps")
_LARGEST_CHARTED = 1e150  # so that squaring a value cannot overflow


@dataclass(frozen=True)
class Span:
    name: str
    first: int
    last: int


@dataclass(frozen=True)
class History:
    folder: RunFolder
    record: dict[str, Any]
    lines: list[dict[str, Any]]  # the lines of metrics.jsonl, in step order
    summary: dict[str, Any] | None  # written by `anna harness`, with the result of each round

    @classmethod
    def read(cls, folder: RunFolder) -> Self:
        summary = None
        with suppress(OSError, ValueError):
            check_shape(stored := read_json(folder.summary_path), HarnessSummary)
            summary = stored
        return cls(folder, folder.read_record(), _surviving(_lines(folder.path / "metrics.jsonl")), summary)

    @property
    def name(self) -> str:
        return self.folder.path.resolve().name

    @property
    def settings(self) -> dict[str, Any]:
        """The run's settings, with `scene` listing the scenes of all curriculum stages."""
        values = {key: entry["value"] for key, entry in self.record.get("settings", {}).items()}
        return values | {"scene": self.record["scene"]}

    @property
    def scenes(self) -> list[str]:
        """The scene of each curriculum stage. A lone scene's path is not split, as it may contain commas."""
        return [self.record["scene"]] if self.record["job"] == "train" else self.record["scene"].split(", ")

    @property
    def steps(self) -> int:
        return self.lines[-1]["steps"] if self.lines else 0

    @property
    def seconds(self) -> float:
        """The total training time. The logged clock restarts at each stage and each resume."""
        clock = np.array([0, *(line.get("time/seconds") or 0 for line in self.lines)])
        return float(np.where(np.diff(clock) < 0, clock[1:], np.diff(clock)).sum())

    @property
    def metrics(self) -> list[str]:
        named = (name for line in self.lines for name, value in line.items() if _is_number(value))
        return [name for name in dict.fromkeys(named) if name not in _LABELS]

    def curve(self, metric: str) -> tuple[np.ndarray, np.ndarray]:
        points = [(line["steps"], line[metric]) for line in self.lines if _is_number(line.get(metric))]
        steps, values = np.array(points, float).reshape(-1, 2).T
        return steps, values

    @property
    def spans(self) -> list[Span]:
        scenes = [Path(scene).name for scene in self.scenes]
        if len(set(scenes)) < len(scenes):
            scenes = [f"{stage}. {scene}" for stage, scene in enumerate(scenes, 1)]
        spans: list[Span] = []
        places = groupby(
            self.lines, lambda line: (line.get("phase"), line.get("round"), line.get("stage", 1))
        )
        for (phase, number, stage), lines in places:
            name = scenes[min(stage, len(scenes)) - 1]
            name = f"{name}, round {number}" if self.record["job"] == "harness" and number else name
            first = spans[-1].last if spans else 0
            spans.append(Span(phase if phase == "fine-tune" else name, first, [*lines][-1]["steps"]))
        return spans


def find_runs(paths: Sequence[Path], runs_dir: Path) -> list[RunFolder]:
    """Return the runs in `paths` (run folders, their parents or run.json files), or else the latest run."""
    if not paths:
        if records := [*runs_dir.glob("*/run.json")]:
            return [RunFolder(max(records, key=lambda record: record.stat().st_mtime_ns).parent.resolve())]
        raise InputError(f"There is no run in {runs_dir}.", "Name a run's folder, as `anna train` prints it.")
    found: dict[Path, RunFolder] = {}
    for path in paths:
        own = path.parent if path.name == "run.json" else path
        records = [*own.glob("run.json")] or sorted(own.glob("*/run.json"))
        if not records:
            raise InputError(
                f"{path} is not a run's folder.", f"`anna train` prints the folder; look in {runs_dir}."
            )
        for record in records:
            found.setdefault(record.parent.resolve(), RunFolder(record.parent))
    return list(found.values())


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    with suppress(FileNotFoundError), path.open("rb") as file:
        for text in file:
            with suppress(ValueError, LookupError, TypeError):  # skip a partly written line
                line = parse_json(text)
                check_version(path, line["version"], MetricsLog.VERSION)
                check_shape(line, MetricsLine)
                yield line


def _surviving(lines: Iterator[dict[str, Any]]) -> list[dict[str, Any]]:
    """Drop the metrics lines of steps that a resumed run later played again."""
    kept: list[dict[str, Any]] = []
    for line in lines:
        while kept and kept[-1]["steps"] >= line["steps"]:
            kept.pop()
        kept.append(line)
    return kept


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < _LARGEST_CHARTED
