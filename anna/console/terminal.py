"""Where a command's output goes: results to stdout, and everything else to stderr."""

import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast

from rich.console import Console
from rich.table import Table
from rich.text import Text

from anna.console.events import EventStream, to_json
from anna.console.tasks import TaskDisplay
from anna.core.errors import AnnaError, InterruptError
from anna.core.registry import Registry
from anna.core.system.notices import PROGRESS_LOG


class Terminal:
    """Prints a command's output, never reading it as Rich markup. It also holds the plugin registry."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.report: dict[str, Any] = {}  # what --json prints, even if the command then fails
        if isinstance(sys.stdout, io.TextIOWrapper):  # an accent in a path must not crash an ASCII console
            sys.stdout.reconfigure(errors="backslashreplace")
        self.out = Console(markup=False, highlight=False, emoji=False)
        self.err = Console(markup=False, highlight=False, emoji=False, stderr=True)
        self._tasks = TaskDisplay(self.err)

    def say(self, *parts: str | tuple[str, str]) -> None:
        """Print a line of results. The line is never wrapped, so that a path in it can be copied."""
        self._tasks.clear()
        self.out.print(Text.assemble(*parts), soft_wrap=True)

    def show(self, table: Table) -> None:
        """Print a table. If stdout is not a terminal, long rows are not wrapped."""
        self._tasks.clear()
        if self.out.is_terminal:
            self.out.print(table)
            return
        for line in self.out.render_lines(table, self.out.options.update_width(10_000), pad=False):
            self.say("".join(segment.text for segment in line).rstrip())

    def print_error(self, error: AnnaError) -> None:
        self._tasks.clear()
        if isinstance(self.err.file, EventStream):
            self.err.file.emit("error", text=error.cause, **_details(error))
            return
        label = "" if isinstance(error, InterruptError) else "Error: "
        output = "".join(f"\n  | {line}" for line in error.output.splitlines())
        text = Text.assemble(
            (label, "bold red"), error.cause, (output, "dim"), error.mend and f"\n{error.mend}"
        )
        with suppress(OSError):  # after a hang-up there is no terminal to print to
            self.err.print(text, soft_wrap=True)

    def print_json(self, error: AnnaError | None = None) -> None:
        self._tasks.clear()
        failure = {"error": error.cause, **_details(error)} if error else {}
        print(to_json(self.report | failure), flush=True)

    @contextmanager
    def showing_notices(self) -> Iterator[None]:
        with (
            _handled(logging.getLogger("anna"), _Notices(self.err), logging.INFO),
            _handled(PROGRESS_LOG, self._tasks, logging.DEBUG),
        ):
            try:
                yield
            finally:
                self._tasks.clear()


def plain_table(*headers: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold", show_header=any(headers))
    for header in headers:
        table.add_column(header, overflow="fold")
    return table


@contextmanager
def stdout_reserved() -> Iterator[None]:
    """Redirect to stderr all that Python, native code or a child process prints to stdout."""
    stdout = sys.stdout
    stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        stdout.flush()
        os.dup2(original, 1)
        os.close(original)


@contextmanager
def stderr_as_events() -> Iterator[None]:
    stream = EventStream(sys.stderr)
    with redirect_stderr(cast(TextIO, stream)):
        try:
            yield
        finally:
            stream.finish_line()


@contextmanager
def _handled(logger: logging.Logger, handler: logging.Handler, level: int) -> Iterator[None]:
    before, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(level)
    logger.propagate = False  # a library may have given the root logger a handler of its own
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(before)
        logger.propagate = propagate


def _details(error: AnnaError) -> dict[str, Any]:
    return {"mend": error.mend, "output": error.output, "exit_code": error.exit_code}


class _Notices(logging.Handler):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        # A scene logs the same notices each time it is opened, so show each only once.
        if record.levelno < logging.WARNING or getattr(record, "once", False):
            if record.getMessage() in self._said:
                return
            self._said.add(record.getMessage())
        is_warning = record.levelno >= logging.WARNING
        if isinstance(self._console.file, EventStream):
            self._console.file.emit("warning" if is_warning else "notice", text=record.getMessage())
            return
        label = "Warning: " if is_warning else ""
        with suppress(OSError):
            self._console.print(Text.assemble((label, "bold yellow"), record.getMessage()), soft_wrap=True)
