"""Progress while training: a live panel on a terminal, plain lines anywhere else, or events."""

from collections.abc import Mapping

from rich.console import Console, Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from anna.console.events import EventStream
from anna.console.figures import counted, duration, number
from anna.console.live import LiveArea, is_animated
from anna.core.listener import Listener, Progress


def progress_display(console: Console) -> Listener:
    if isinstance(console.file, EventStream):
        return _Events(console.file)
    return LivePanel(console) if is_animated(console) else PlainLines(console)


class LivePanel(Listener):
    def __init__(self, console: Console) -> None:
        self._console = console
        self._area = LiveArea(console)

    def on_progress(self, progress: Progress) -> None:
        if self._area.is_open or not _needed_no_step(progress):
            self._area.show(self._panel(progress))
        if progress.final:
            self.close()

    def close(self) -> None:
        self._area.close()

    def _panel(self, progress: Progress) -> RenderableType:
        bar = Table.grid(padding=(0, 2))
        width = min(max(self._console.width - 56, 10), 40)
        bar.add_row(ProgressBar(progress.total_steps, progress.steps, width=width), _position(progress))
        return Group(bar, Text("   ".join(_figures(progress)), "bold"), Text(_time_split(progress), "dim"))


class PlainLines(Listener):
    def __init__(self, console: Console) -> None:
        self._console = console
        self._next_at = 1.0

    def on_progress(self, progress: Progress) -> None:
        if (progress.final or progress.seconds >= self._next_at) and not _needed_no_step(progress):
            parts = [f"{progress.phase} {_position(progress)}", *_figures(progress), _time_split(progress)]
            self._console.print(" | ".join(parts), soft_wrap=True)
            pause = min(max(5, progress.seconds / 10), 60)
            self._next_at = 1.0 if progress.final else progress.seconds + pause


class _Events(Listener):
    def __init__(self, stream: EventStream) -> None:
        self._stream = stream

    def on_progress(self, progress: Progress) -> None:
        if not _needed_no_step(progress):
            text = " | ".join([f"{progress.phase} {_position(progress)}", *_figures(progress)])
            fields = {name: _as_floats(value) for name, value in vars(progress).items()}
            self._stream.emit("training", **fields, text=text)


def _as_floats(value: object) -> object:
    return {name: float(each) for name, each in value.items()} if isinstance(value, Mapping) else value


def _needed_no_step(progress: Progress) -> bool:
    return not (progress.seconds or progress.steps_per_second)


def _position(progress: Progress) -> str:
    left = progress.total_steps - progress.steps
    clock = duration(progress.seconds)
    if progress.phase == "fine-tune":  # it has a time limit, so a step count gives no ETA
        return f"{progress.steps:,} steps, {clock}"
    if not progress.final and progress.steps_per_second:
        clock = f"ETA {duration(left / progress.steps_per_second)}"
    done = min(1, progress.steps / progress.total_steps)
    return f"{done:.0%} {progress.steps:,}/{progress.total_steps:,} steps, {clock}"


def _figures(progress: Progress) -> list[str]:
    means = progress.episode_means
    scores = [
        *(f"{name} {number(means[name])}" for name in ("return", "length") if name in means),
        *(f"{name} {means[f'{name}_rate']:.0%}" for name in ("success", "win") if f"{name}_rate" in means),
    ]
    if scores and progress.from_check:
        scores[-1] += " at the last check"
    return [f"{progress.steps_per_second:,.0f} steps/s", *scores, counted(progress.episodes, "episode")]


def _time_split(progress: Progress) -> str:
    return ", ".join(f"{name} {share:.0%}" for name, share in progress.time_shares.items())
