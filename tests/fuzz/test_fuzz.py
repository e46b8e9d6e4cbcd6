import os
import subprocess
import sys
from pathlib import Path

from tests.platforms import needs_posix


@needs_posix("setrlimit or setitimer")
def test_spoilt_input_is_used_or_refused_in_bounded_time_and_memory():
    """In a process of its own, for the cap on memory. FUZZ_CASES=1000 makes it a long run."""
    command = [sys.executable, "-m", "tests.fuzz", os.environ.get("FUZZ_CASES", "8")]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "run_folders" in done.stdout
