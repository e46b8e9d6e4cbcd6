"""Ctrl-C, SIGTERM and SIGHUP: all unwind the stack, so that scenes close and a learner can be saved."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def stop_on_signals() -> Iterator[None]:
    """Within the block, make SIGTERM and SIGHUP raise `KeyboardInterrupt`, as Ctrl-C does."""
    with _handled_by(signal.default_int_handler):
        yield


@contextmanager
def deferred_signals() -> Iterator[threading.Event]:
    """Within the block, a stop signal only sets the yielded event. A second one raises at once."""
    received = threading.Event()

    def note(number: int, _frame: Any) -> None:
        if received.is_set() and number in (signal.SIGINT, signal.SIGTERM):  # a hang-up often comes twice
            raise KeyboardInterrupt
        received.set()

    with _handled_by(note):
        yield received


@contextmanager
def _handled_by(handler: Callable[[int, Any], Any]) -> Iterator[None]:
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    if hasattr(signal, "SIGBREAK"):  # Ctrl-Break on Windows
        numbers.append(signal.SIGBREAK)
    in_main_thread = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if in_main_thread}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous or signal.SIG_DFL)
