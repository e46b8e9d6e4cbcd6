"""Recording a video of a game by taking screenshots of its own virtual X display."""

import shutil
import sys
from pathlib import Path

import numpy as np
from PIL import ImageGrab

from anna.core.errors import InputError
from anna.core.system.film import Film
from anna.godot import virtual_display


class Screen:
    def __init__(self, log_dir: Path) -> None:
        self._name_file = log_dir / "display"
        self._window: tuple[int, int, int, int] | None = None
        self._film: Film | None = None

    def showing(self, command: list[str]) -> list[str]:
        """Wrap `command` so that it runs on this virtual display. More engine flags may be appended."""
        self._name_file.parent.mkdir(parents=True, exist_ok=True)
        return [*on_virtual_display(), virtual_display.TELL, str(self._name_file), *command]

    def record(self, frames_per_second: float) -> Film:
        self._film = Film(frames_per_second)
        return self._film

    def shoot(self) -> None:
        """Add a frame to the film. Call it while the game waits for its next actions."""
        if not (self._film and self._film.wants_more):
            return
        whole = ImageGrab.grab(xdisplay=self._name_file.read_text())
        self._window = self._window or whole.getbbox()  # all around the window is black
        if self._window:
            self._film.add(np.asarray(whole.crop(self._window)))


def on_virtual_display() -> list[str]:
    if not shutil.which("Xvfb"):
        raise InputError(
            "Cameras and videos need a virtual display, and Xvfb is not installed.",
            "Install Xvfb. For cameras alone, any DISPLAY will do.",
        )
    return [sys.executable, "-I", "-S", virtual_display.__file__]
