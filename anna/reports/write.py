"""From the runs that a user names to the finished file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from anna.core.config import Request
from anna.core.errors import InputError
from anna.core.files import atomic_write
from anna.reports.history import History, find_runs
from anna.reports.page import render
from anna.reports.trials import try_out
from anna.reports.variants import variants_of
from anna.training.evaluation import EvalResult


@dataclass(frozen=True)
class ReportResult:
    report: Path
    runs: dict[Path, EvalResult | None]  # by folder: its model's score, if that was played

    def to_json(self) -> dict[str, Any]:
        runs = [
            {"run_dir": str(path), "score": score and score.to_json()} for path, score in self.runs.items()
        ]
        return {"report": str(self.report), "runs": runs}


def write_report(request: Request, runs: Sequence[Path], out: Path | None, *, play: bool) -> ReportResult:
    folders = find_runs(runs, request.run_settings().runs_dir)
    out = out or (folders[0].path if len(folders) == 1 else folders[0].path.parent) / "report.html"
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write a report as {out}.", "End --out with .html.")
    variants = variants_of([History.read(folder) for folder in folders])
    trials = try_out(request, variants) if play else []
    page = render(variants, trials)
    try:
        with atomic_write(out) as file:
            file.write(page.encode(errors="replace"))
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.", "Choose another --out.") from error
    scores = {trial.run.folder: trial.result for own in trials for trial in own}
    return ReportResult(out.absolute(), {folder.path.absolute(): scores.get(folder) for folder in folders})
