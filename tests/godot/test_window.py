import shutil
import subprocess

import numpy as np
import pytest
from matplotlib.image import imread

from anna.nav.episodes.body import make_body
from anna.nav.levels.view import View
from anna.nav.settings import PilotSettings
from tests.conftest import engine_path
from tests.godot.levels import STAND, Sketch, place, play
from tests.godot.levels_2d import Sketch2D

PHOTOGRAPHER = """
func _ready():
    RenderingServer.frame_post_draw.connect(photograph)
func photograph():
    get_viewport().get_texture().get_image().save_png(OS.get_environment("PHOTO"))
"""


@pytest.fixture
def display(monkeypatch):
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "640x480x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield
        server.terminate()


@pytest.mark.usefixtures("display")
@pytest.mark.parametrize("view", [View(), View("top-down", 16)])
def test_the_camera_shows_the_first_pilot_and_its_goal(view, tmp_path, monkeypatch):
    monkeypatch.setenv("PHOTO", str(tmp_path / "photo.png"))
    sketch = (Sketch2D if view.is_2d else Sketch)(tmp_path / "project", engine_path("godot4"))
    sketch.settings += "[display]\nwindow/size/viewport_width=200\nwindow/size/viewport_height=200\n"
    sketch.settings += '[rendering]\nrenderer/rendering_method="gl_compatibility"\n'
    if view.is_2d:
        sketch.node("OwnCamera", "Camera2D")
    else:
        sketch.floor()
        sketch.node("OwnCamera", "Camera", current="true")
    sketch.script(PHOTOGRAPHER)
    with sketch.pilots(
        body=make_body(PilotSettings(), view=view), view=view, window=True, real_time=True
    ) as pilots:
        place(pilots, (10, 0, 10, 0))
        pilots.show_goals(np.array([0]), np.array([[15, 0, 10]]))
        play(pilots, STAND, 40)
        place(pilots, (10, 0, 10, 0))  # the game now waits for us, so the photograph is whole
        red, _, blue = imread(tmp_path / "photo.png")[..., :3].transpose(2, 0, 1)
    orange = red > blue + 0.2
    assert orange[100, 100]
    assert orange[:, 130:].any()
    assert not orange[:, :80].any()
