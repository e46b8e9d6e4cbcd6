"""Shows what `report_progress` reports: as a bar on a terminal, as sparse lines elsewhere, or as events."""

import logging
from contextlib import suppress
from numbers import Integral
from time import monotonic

from rich.console import Console
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from anna.console.events import EventStream
from anna.console.live import LiveArea, is_animated
from anna.core.system.notices import TaskProgress

_REDRAW_SECONDS = 0.2
_LINE_SECONDS = 10.0


class TaskDisplay(logging.Handler):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console
        self._bar = LiveArea(console, transient=True)
        self._due: dict[str, float] = {}  # by task: when to show it next

    def emit(self, record: logging.LogRecord) -> None:
        progress: TaskProgress = vars(record)["progress"]
        with suppress(OSError):
            if isinstance(stream := self._console.file, EventStream):
                self._send(stream, progress)
            elif is_animated(self._console):
                self._draw(progress)
            elif self._is_due(progress, _LINE_SECONDS, first_after=_LINE_SECONDS):
                self._console.print(f"{progress.task} {_text(progress)}", soft_wrap=True)
        if progress.is_complete:
            self._due.pop(progress.task, None)

    def clear(self) -> None:
        self._bar.close()

    def _send(self, stream: EventStream, progress: TaskProgress) -> None:
        if progress.is_complete or self._is_due(progress, _REDRAW_SECONDS):
            stream.emit(
                "progress",
                task=progress.task,
                done=_plain(progress.done),
                total=None if progress.total is None else _plain(progress.total),
                unit=progress.unit,
                figures={name: _plain(value) for name, value in progress.figures.items()},
                text=f"{progress.task} {_text(progress)}",
            )

    def _draw(self, progress: TaskProgress) -> None:
        if progress.is_complete:
            self.clear()
        elif self._is_due(progress, _REDRAW_SECONDS):
            row = Table.grid(padding=(0, 2))
            bar = ProgressBar(progress.total, progress.done, width=20)
            row.add_row(Text(progress.task), bar, Text(_text(progress)))
            self._bar.show(row)

    def _is_due(self, progress: TaskProgress, pause: float, *, first_after: float = 0.0) -> bool:
        now = monotonic()
        if now < self._due.setdefault(progress.task, now + first_after):
            return False
        self._due[progress.task] = now + pause
        return True


def _plain(value: float | str) -> float | str:
    """Turn NumPy's numbers into Python's, which JSON can hold."""
    return value if isinstance(value, str) else int(value) if isinstance(value, Integral) else float(value)


def _text(progress: TaskProgress) -> str:
    total = "" if progress.total is None else f" of {progress.total:,.0f}"
    figures = (f"{name.replace('_', ' ')} {_figure(value)}" for name, value in progress.figures.items())
    return " | ".join([f"{progress.done:,.0f}{total} {progress.unit}", *figures])


def _figure(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
