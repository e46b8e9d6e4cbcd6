"""Finds the training runs or the sweep (settings search) that a user names, and writes their report."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from anna.core.config import Request
from anna.core.configuration.play_keys import shapes_play
from anna.core.errors import InputError
from anna.core.system.files import atomic_write
from anna.reports.evaluations import evaluate_runs
from anna.reports.history import History, find_runs
from anna.reports.page import render
from anna.reports.sweep_page import render_sweep
from anna.reports.variants import variants_of
from anna.sweeps.folder import RECORD_FILE, SWEEPS_DIR, SweepFolder
from anna.training.evaluation.evaluate import EvalResult
from anna.training.models.model_file import read_model
from anna.training.models.staleness import warn_if_stale


@dataclass(frozen=True)
class ReportResult:
    report: Path
    runs: dict[Path, EvalResult | None]  # each run folder's evaluation, or None if there was none

    def to_json(self) -> dict[str, Any]:
        runs = [
            {"run_dir": str(path), "score": score and score.to_json()} for path, score in self.runs.items()
        ]
        return {"report": str(self.report), "runs": runs}


def write_report(request: Request, runs: Sequence[Path], out: Path | None, *, play: bool) -> ReportResult:
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write a report as {out}.", "End --out with .html.")
    if sweep := _find_sweep(request, runs):
        _save(render_sweep(sweep), out := out or sweep.path / "report.html")
        return ReportResult(out.absolute(), {})
    folders = find_runs(runs, request.run_settings().runs_dir)
    out = out or (folders[0].path if len(folders) == 1 else folders[0].path.parent) / "report.html"
    variants = variants_of([History.read(folder) for folder in folders])
    evaluations = evaluate_runs(request, variants) if play else []
    changes = {run.name: words for each in variants for run in each.runs if (words := _change(request, run))}
    given = [key for key in request.overrides if key == "profile" or shapes_play(key, request.registry)]
    _save(render(variants, evaluations, changes, given), out)
    scores = {evaluation.run.folder: evaluation.result for own in evaluations for evaluation in own}
    return ReportResult(out.absolute(), {folder.path.absolute(): scores.get(folder) for folder in folders})


def _change(request: Request, run: History) -> str:
    """Say if the scene of a run's model has changed since, or return ""."""
    with suppress(InputError):  # the report can do without a model
        if (model := run.folder.own_model()) and (manifest := read_model(model).manifest).scene:
            return warn_if_stale(manifest, manifest.scene, request.registry)
    return ""


def _find_sweep(request: Request, paths: Sequence[Path]) -> SweepFolder | None:
    """Return the sweep that `paths` names. With no paths, return the latest sweep unless a run is newer."""
    if not paths:
        sweeps = [each.record_path for each in SweepFolder.all_in(request.file.beside(SWEEPS_DIR))]
        records = [*sweeps, *request.run_settings().runs_dir.glob("*/run.json")]
        paths = sorted(records, key=lambda each: each.stat().st_mtime_ns)[-1:]
    named = [SweepFolder(path.parent if path.name == RECORD_FILE else path) for path in paths]
    sweep = next((each for each in named if each.record_path.is_file()), None)
    if sweep and len(paths) > 1:
        raise InputError(
            f"{sweep.path} is a sweep, which gets a page to itself.",
            f"To compare its runs with others, name their folders in {sweep.of('')}.",
        )
    return sweep


def _save(page: str, out: Path) -> None:
    try:
        with atomic_write(out) as file:
            file.write(page.encode(errors="replace"))
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.", "Choose another --out.") from error
