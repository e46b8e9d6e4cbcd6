"""Where a command's output goes: results to stdout, and everything else to stderr."""

import io
import json
import logging
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from anna.core.errors import AnnaError, InterruptError
from anna.core.registry import Registry


class Terminal:
    """Prints a command's output, never reading it as Rich markup. It also holds the plugin registry."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.report: dict[str, Any] = {}  # what --json prints, even if the command then fails
        if isinstance(sys.stdout, io.TextIOWrapper):  # an accent in a path must not crash an ASCII console
            sys.stdout.reconfigure(errors="backslashreplace")
        self.out = Console(markup=False, highlight=False, emoji=False)
        self.err = Console(markup=False, highlight=False, emoji=False, stderr=True)

    def say(self, *parts: str | tuple[str, str]) -> None:
        """Print a line of results. The line is never wrapped, so that a path in it can be copied."""
        self.out.print(Text.assemble(*parts), soft_wrap=True)

    def show(self, table: Table) -> None:
        """Print a table. If stdout is not a terminal, long rows are not wrapped."""
        if self.out.is_terminal:
            self.out.print(table)
            return
        for line in self.out.render_lines(table, self.out.options.update_width(10_000), pad=False):
            self.say("".join(segment.text for segment in line).rstrip())

    def print_error(self, error: AnnaError) -> None:
        label = "" if isinstance(error, InterruptError) else "Error: "
        output = "".join(f"\n  | {line}" for line in error.output.splitlines())
        text = Text.assemble(
            (label, "bold red"), error.cause, (output, "dim"), error.mend and f"\n{error.mend}"
        )
        with suppress(OSError):  # after a hang-up there is no terminal to print to
            self.err.print(text, soft_wrap=True)

    def print_json(self, error: AnnaError | None = None) -> None:
        report = self.report
        if error:
            details = {"mend": error.mend, "output": error.output, "exit_code": error.exit_code}
            report = report | {"error": error.cause, **details}
        print(json.dumps(_without_nan(report), default=str), flush=True)

    @contextmanager
    def showing_notices(self) -> Iterator[None]:
        logger, handler = logging.getLogger("anna"), _Notices(self.err)
        level, propagate = logger.level, logger.propagate
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False  # a library may have given the root logger a handler of its own
        try:
            yield
        finally:
            logger.removeHandler(handler)
            logger.setLevel(level)
            logger.propagate = propagate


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
        label = "Warning: " if record.levelno >= logging.WARNING else ""
        with suppress(OSError):
            self._console.print(Text.assemble((label, "bold yellow"), record.getMessage()), soft_wrap=True)


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
