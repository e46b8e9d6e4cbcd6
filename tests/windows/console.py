"""Runs a command in this process's console, and presses Ctrl-C for each line of standard input."""

import ctypes
import signal
import subprocess
import sys

ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)  # a parent may have switched Ctrl-C off
signal.signal(signal.SIGINT, lambda *_: None)
command = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
for _ in sys.stdin:
    ctypes.windll.kernel32.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)  # to the whole console
sys.exit(command.wait())
