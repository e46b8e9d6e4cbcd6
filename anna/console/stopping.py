"""`--stop-with-stdin`: a way to stop anna that needs no signal, and that works if the caller dies."""

import os
import signal
import sys
import threading
from contextlib import suppress


def stop_with_stdin() -> None:
    """Act as on Ctrl-C, once, when anything arrives on standard input or when that closes."""
    # A private copy: on Windows, loading a library hangs while a thread waits on standard input itself.
    private = os.dup(0)
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    threading.Thread(target=_interrupt_after, args=(private,), name="stdin", daemon=True).start()


def _interrupt_after(descriptor: int) -> None:
    with suppress(OSError):
        os.read(descriptor, 1)
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:  # only a signal to the main thread wakes it from a wait
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
