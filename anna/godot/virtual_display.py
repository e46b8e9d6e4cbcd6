"""Runs a command on an X display of its own. Unlike `xvfb-run -a`, several can start at once.

This file is run as a script, and imports nothing of anna.
"""

import os
import subprocess
import sys
from pathlib import Path

_XVFB = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1920x1200x24"]
TELL = "--tell"  # as the first argument, it is followed by a file to write the display's name to


def _run(command: list[str]) -> int:
    with subprocess.Popen(_XVFB, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            if not (number := server.stdout.readline().strip()):
                sys.exit("[Xvfb could not open a display]")
            if command[0] == TELL:
                Path(command[1]).write_text(f":{number}")
                command = command[2:]
            return subprocess.call(command, env={**os.environ, "DISPLAY": f":{number}"})
        finally:
            server.terminate()


if __name__ == "__main__":
    sys.exit(_run(sys.argv[1:]))
