"""Runs one game process, and ends it when standard input closes, which happens whenever anna dies.

This file is run as a script, as the leader of a new session or console, and imports nothing of anna.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

GRACE_SECONDS = 1.0  # a healthy game sees its socket close and exits by itself
BATCH = "--batch"  # may precede the command
EPITAPH = "[the game "  # begins the last line of output, unless the supervisor itself is killed
KILLED = f"{EPITAPH}was killed by "
_FIRST_EXCEPTION_CODE = 0x80000000  # on Windows, a crash shows as an exit status from here up


def kill_tree(leader: int) -> None:
    """Kill a process and whatever it started, such as the engine behind a launcher script."""
    if sys.platform == "win32":
        command = ["taskkill", "/F", "/T", "/PID", str(leader)]
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    else:
        os.killpg(leader, signal.SIGKILL)


def epitaph(status: int) -> str:
    """Describe how the game process exited, as a line to append to its output."""
    if status < 0:
        return f"{KILLED}signal {-status}]"
    if status >= _FIRST_EXCEPTION_CODE:
        return f"{KILLED}exception 0x{status:X}]"
    return f"{EPITAPH}exited with status {status}]"


def _lead_a_job() -> None:
    """Have Windows kill all our descendants when we end. taskkill misses those whose parent has gone."""
    if sys.platform == "win32":
        import ctypes
        import struct

        kernel = ctypes.windll.kernel32
        extended_limits, kill_on_job_close, this_process = 9, 0x2000, ctypes.c_void_p(-1)
        limits = struct.pack("16xI124x", kill_on_job_close)  # a JOBOBJECT_EXTENDED_LIMIT_INFORMATION
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        if not (
            kernel.SetInformationJobObject(job, extended_limits, limits, len(limits))
            and kernel.AssignProcessToJobObject(job, this_process)
        ):
            raise ctypes.WinError()


def _become_a_batch_job() -> None:
    """Have Linux let running threads finish their turn when one of ours wakes. Its share of the CPU stays.

    Godot wakes its worker threads many times in every physics tick, mostly for less work than a switch costs.
    """
    if sys.platform == "linux":
        with suppress(OSError):  # a sandbox may forbid it
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _end_with_trainer(game: subprocess.Popen[bytes]) -> None:
    os.read(sys.stdin.fileno(), 1)
    try:
        game.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        game.kill()


def _supervise(command: list[str]) -> None:
    if command[0] == BATCH:
        _become_a_batch_job()
        command = command[1:]
    try:
        _lead_a_job()
        game = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        threading.Thread(target=_end_with_trainer, args=(game,), daemon=True).start()
        print(epitaph(game.wait()), flush=True)
    except OSError as error:
        print(f"{EPITAPH}could not be started: {error}]", flush=True)
    finally:
        if sys.platform == "win32":
            os._exit(0)  # which closes the job, without waiting for the thread that reads
        kill_tree(os.getpid())


if __name__ == "__main__":
    _supervise(sys.argv[1:])
