"""`anna.report`, the Python form of the `anna report` command."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anna.core.registry import Registry
from anna.training.api import AnyPath, make_request

if TYPE_CHECKING:
    from anna.reports.write import ReportResult


def report(
    *runs: AnyPath,
    out: AnyPath | None = None,
    play: bool = True,
    plugins: Iterable[object] = (),
    **settings: Any,
) -> ReportResult:
    """Write a web page that summarises `runs`, as `anna report` does. Other keywords are settings."""
    request = make_request(Registry(plugins), settings)
    from anna.reports.write import write_report

    return write_report(request, [Path(run) for run in runs], Path(out) if out else None, play=play)
