"""Makes a video of a tape, by playing it on a virtual display and taking a screenshot every few ticks."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import ImageGrab

from anna.core.system.film import check_video_path, write_video
from anna.godot import virtual_display
from anna.godot.bridge.launch import Launch
from anna.godot.bridge.screen import on_virtual_display
from anna.godot.project import Project
from anna.godot.tapes.replaying import Replay, open_game, play_tape
from anna.godot.tapes.session import PlaySession
from anna.godot.tapes.tape import Step, Tape

_FRAMES_A_SECOND, _GIF_FRAMES_A_SECOND = 30, 15
_GIF_WIDTH = 480
_DISPLAY = (1920, 1200)
_USUAL_WINDOW = {3: (1024, 600), 4: (1152, 648)}
_SIZE_KEYS = {3: ("test_{}", "{}"), 4: ("window_{}_override", "viewport_{}")}
_DRAWING_PAUSE = 0.055  # seconds, after which pace.gd draws the next frame


@dataclass(frozen=True, kw_only=True)
class _FilmedLaunch(Launch):
    @property
    def display_file(self) -> Path:
        return self.log_dir / "display"

    def command(self) -> list[str]:
        flags = super().command()[len(self.engine.command) :]
        width, height = _window_size(self.project)
        window = ("--position", "0,0", "--resolution", f"{width}x{height}", "--audio-driver", "Dummy")
        display = [*on_virtual_display(), virtual_display.TELL, str(self.display_file)]
        return [*display, *self.engine.program, *flags, *window]


def check_filming(path: Path) -> None:
    check_video_path(path)
    on_virtual_display()


def film(tape: Tape, launch: Launch, path: Path) -> Replay:
    """Play the tape as `replay` does. The engine must be able to draw."""
    filmed = _FilmedLaunch(**vars(replace(launch, window=True)))
    is_gif, rate = path.suffix.lower() == ".gif", launch.project.tick_rate
    stride = max(1, round(rate / (_GIF_FRAMES_A_SECOND if is_gif else _FRAMES_A_SECOND)))
    box = (0, 0, *_window_size(launch.project))

    def frames(session: PlaySession) -> Iterator[np.ndarray]:
        image = None
        for _ in _every(stride, tape, session):
            due = time.monotonic() + _DRAWING_PAUSE
            image = ImageGrab.grab(box, xdisplay=filmed.display_file.read_text())
            if is_gif:
                image.thumbnail((_GIF_WIDTH, _GIF_WIDTH))
            yield np.asarray(image)
            time.sleep(max(0, due - time.monotonic()))
        if image is None:  # the game ended at once
            yield np.zeros((box[3], box[2], 3), np.uint8)

    with open_game(tape, filmed) as session:
        time.sleep(_DRAWING_PAUSE)
        write_video(path, frames(session), rate / stride)
        return Replay(tape, play_tape(tape.model_copy(update={"steps": ()}), session).run)


def _every(stride: int, tape: Tape, session: PlaySession) -> Iterator[None]:
    """Play the tape's steps in parts, and yield after each `stride` ticks."""
    run, before = session.run, Step(1, (0, 0), ())
    for step in tape.steps:
        left = step.ticks
        while left:
            part = step._replace(ticks=min(left, stride - run.ticks % stride))
            if left == step.ticks:
                session.follow([before, part], 1)
            else:  # with the stick as the first part was steered
                session.play([part._replace(stick=run.steps[-1].stick)])
            if run.end:
                return
            left -= part.ticks
            if not run.ticks % stride:
                yield
        before = step


def _window_size(project: Project) -> tuple[int, int]:
    def length(axis: int, word: str) -> int:
        keys = (f"display/window/size/{key.format(word)}" for key in _SIZE_KEYS[project.major])
        given = (int(text) for key in keys if (text := project.settings.get(key, "")).isdecimal())
        return next(filter(None, given), _USUAL_WINDOW[project.major][axis])

    width, height = length(0, "width"), length(1, "height")
    scale = min(1, _DISPLAY[0] / width, _DISPLAY[1] / height)
    return max(1, int(width * scale)), max(1, int(height * scale))
