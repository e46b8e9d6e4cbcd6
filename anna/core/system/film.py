"""Saving frames as a video. A GIF needs no other program; .mp4 and .webm need ffmpeg."""

import itertools
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from anna.core.errors import InputError, RunError
from anna.core.system.files import atomic_write
from anna.core.system.scratch import ScratchFolder

_CODECS = {".mp4": ("libx264", "-movflags", "+faststart"), ".webm": ("libvpx-vp9", "-cpu-used", "8")}
_MOST_BYTES = 400_000_000
_GIF_FRAMES_PER_SECOND = 50  # viewers slow down anything faster
_LAST_FRAME_SECONDS = 1
_ENOUGH_SECONDS = 20


def check_video_path(path: Path) -> None:
    """Raise `InputError` if `path` is not a supported video type, or needs ffmpeg and it is missing."""
    suffix = path.suffix.lower()
    if suffix not in (".gif", *_CODECS):
        raise InputError(f"Cannot write a video as {path.name}.", "End its name with .mp4, .webm or .gif.")
    if suffix in _CODECS and not shutil.which("ffmpeg"):
        raise InputError(
            f"Writing {path.name} takes ffmpeg, which is not on PATH.",
            "Install it, or end the name with .gif.",
        )


class Film:
    """Collects RGB frames to save as a video. If they take too much memory, it halves the frame rate."""

    def __init__(self, frames_per_second: float) -> None:
        self.saved = False
        self._frames_per_second = frames_per_second
        self._frames: list[np.ndarray] = []
        self._offered = 0
        self._stride = 1

    @property
    def wants_more(self) -> bool:
        """False once the film is saved or long enough to watch, so that a scene can stop drawing."""
        return not self.saved and self._offered < _ENOUGH_SECONDS * self._frames_per_second

    def add(self, frame: np.ndarray) -> None:
        """Add a uint8 frame, (height, width, 3) or greyscale. It is resized to match the first frame."""
        if not self.saved and self._offered % self._stride == 0:
            self._frames.append(_as_rgb(frame, self._frames[0].shape if self._frames else None))
            if len(self._frames) * self._frames[0].nbytes > _MOST_BYTES:
                self._frames, self._stride = self._frames[::2], 2 * self._stride
        self._offered += 1

    def save(self, path: Path) -> None:
        """Write the video, or the last frame if `path` is a .png."""
        self.saved = True
        if not self._frames:
            raise RunError(f"The scene drew no frame for {path.name}.")
        if path.suffix.lower() == ".png":
            with atomic_write(path) as file:
                Image.fromarray(self._frames[-1]).save(file, "PNG")
            return
        check_video_path(path)
        write = _write_gif if path.suffix.lower() == ".gif" else _write_with_ffmpeg
        write(path, self._frames, self._frames_per_second / self._stride)


def write_video(path: Path, frames: Iterable[np.ndarray], rate: float) -> None:
    """Write RGB frames of one size as they come. Only a GIF is held in memory, and thinned if it is long."""
    if path.suffix.lower() in _CODECS:
        _write_with_ffmpeg(path, frames, rate)
        return
    film = Film(rate)
    for frame in frames:
        film.add(frame)
    film.save(path)


def _as_rgb(frame: np.ndarray, shape: tuple[int, ...] | None) -> np.ndarray:
    pixels = np.atleast_3d(np.asarray(frame))
    if np.ndim(frame) not in (2, 3) or not pixels.size:
        raise RunError(f"The scene drew {type(frame).__name__} {np.shape(frame)}, where an image is due.")
    rgb = np.ascontiguousarray(pixels[..., [0, 1, 2] if pixels.shape[2] >= 3 else [0, 0, 0]], np.uint8)
    if shape is None or shape == rgb.shape:
        return rgb
    return np.asarray(Image.fromarray(rgb).resize((shape[1], shape[0])))


def _write_gif(path: Path, frames: list[np.ndarray], rate: float) -> None:
    stride = int(np.ceil(rate / _GIF_FRAMES_PER_SECOND))
    shown = [*frames[:-1:stride], frames[-1]]
    images = [Image.fromarray(frame).quantize(128, Image.Quantize.FASTOCTREE) for frame in shown]
    durations = [round(1000 * stride / rate)] * (len(images) - 1) + [1000 * _LAST_FRAME_SECONDS]
    with atomic_write(path) as file:
        images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)


def _write_with_ffmpeg(path: Path, frames: Iterable[np.ndarray], rate: float) -> None:
    rest = iter(frames)
    height, width, _ = (first := next(rest)).shape
    suffix = path.suffix.lower()
    with ScratchFolder("video") as folder:
        draft = folder / f"video{suffix}"
        command = [
            *("ffmpeg", "-loglevel", "error", "-f", "rawvideo", "-pix_fmt", "rgb24"),
            *("-s", f"{width}x{height}", "-r", f"{rate:g}", "-i", "-"),
            *("-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p"),  # for all video players
            *("-c:v", *_CODECS[suffix], str(draft)),
        ]
        log = folder / "log"
        with (
            log.open("wb") as said,
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=said, stderr=said) as ffmpeg,
        ):
            assert ffmpeg.stdin
            for frame in itertools.chain([first], rest):
                try:
                    ffmpeg.stdin.write(frame.tobytes())
                except OSError:  # it has failed, and its log says why; Windows reports that as EINVAL
                    break
            ffmpeg.communicate()
        if ffmpeg.returncode:
            output = log.read_text(errors="replace")[-1000:]
            raise RunError(f"ffmpeg could not write {path.name}.", "End its name with .gif.", output=output)
        with draft.open("rb") as source, atomic_write(path) as file:
            shutil.copyfileobj(source, file)
