import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from anna.core.errors import InputError, RunError
from anna.core.system import film as film_module
from anna.core.system.film import Film


def filmed(count, rate=10, size=(21, 31)):
    film = Film(rate)
    for shade in range(count):
        film.add(np.full((*size, 3), 5 * shade, np.uint8))
    return film


@pytest.mark.parametrize("name", ["-play.mp4", "play.WEBM"])
def test_ffmpeg_gets_every_frame_even_of_an_odd_size(name):
    if not shutil.which("ffprobe"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("ffmpeg is not installed")
    filmed(30).save(Path(name))
    probe = ["ffprobe", "-count_frames", "-show_streams", "-of", "json", f"./{name}"]
    (stream,) = json.loads(subprocess.run(probe, capture_output=True, check=True).stdout)["streams"]
    assert (stream["nb_read_frames"], stream["r_frame_rate"]) == ("30", "10/1")
    assert (stream["width"], stream["height"]) == (32, 22)


def test_a_long_film_is_thinned_and_keeps_its_length(monkeypatch):
    monkeypatch.setattr(film_module, "_MOST_BYTES", 12 * 21 * 31 * 3)
    filmed(41).save(Path("long.gif"))
    with Image.open("long.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (11, 400)


@pytest.mark.parametrize("shape", [(40, 20, 3), (8, 6), (8, 6, 1), (8, 6, 4)])
def test_a_grey_or_resized_frame_is_made_like_the_first(shape):
    film = filmed(1)
    film.add(np.full(shape, 200, np.uint8))
    film.save(Path("last.png"))
    assert np.array_equal(Image.open("last.png"), np.full((21, 31, 3), 200))


def test_a_render_that_gives_no_image_is_named():
    with pytest.raises(RunError, match="drew NoneType"):
        Film(10).add(None)


def test_without_ffmpeg_the_error_offers_a_gif(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="ffmpeg") as refusal:
        filmed(2).save(Path("play.mp4"))
    assert ".gif" in refusal.value.mend
