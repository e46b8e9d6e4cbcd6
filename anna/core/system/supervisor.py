"""Runs one game process, and ends it when standard input closes, which happens whenever anna dies.

This file is run as a script, as the leader of a new process group, and imports nothing of anna.
"""

import os
import signal
import subprocess
import sys
import threading

GRACE_SECONDS = 1.0  # a healthy game sees its socket close and exits by itself


def kill_tree(leader: int) -> None:
    """Kill a process and whatever it started, such as the engine behind a launcher script."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True, check=False)
    else:
        os.killpg(leader, signal.SIGKILL)


def epitaph(status: int) -> str:
    """Describe how the game process exited, as a line to append to its output."""
    ending = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    return f"[the game {ending}]"


def _end_with_trainer(game: subprocess.Popen[bytes]) -> None:
    os.read(sys.stdin.fileno(), 1)
    try:
        game.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        if sys.platform == "win32":
            kill_tree(game.pid)
        game.kill()


def _supervise(command: list[str]) -> None:
    try:
        game = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        threading.Thread(target=_end_with_trainer, args=(game,), daemon=True).start()
        print(epitaph(game.wait()), flush=True)
    except OSError as error:
        print(f"[the game could not be started: {error}]", flush=True)
    finally:
        kill_tree(os.getpid())


if __name__ == "__main__":
    _supervise(sys.argv[1:])
