"""--stop-with-stdin, which must also work on Windows."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

# It loads a native library while standard input is being watched, and must be left in peace to save.
PROGRAM = """
import sys, time
from pathlib import Path
import anna
from anna.cli import main
from anna.console.options import command
from anna.core.registry import Registry

@command()
def wait(terminal):
    import scipy.linalg
    try:
        terminal.say("waiting")
        time.sleep(600)
    finally:
        time.sleep(0.2)
        Path("saved").touch()

class Plugin:
    @anna.hookimpl
    def anna_commands(self):
        return [anna.CommandSpec(name="wait", summary="", factory="__main__:wait")]

sys.exit(main(["--stop-with-stdin", "wait", "--progress", "json"], Registry([Plugin()])))
"""


@pytest.mark.parametrize("written", [b"stop\n", b""])
def test_a_line_or_the_end_of_input_interrupts_once(written):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", PROGRAM], **pipes) as process:
        assert process.stdout.readline().strip() == b"waiting"
        last = process.communicate(written, timeout=300)[1].splitlines()[-1]
    assert process.returncode == json.loads(last)["exit_code"] == 130
    assert Path("saved").exists()
