"""Projects with a character in them, and the ways to drive it."""

from contextlib import closing
from dataclasses import replace
from textwrap import dedent

from anna.godot.bridge.characters import Character, Gait, start_character_games
from anna.godot.bridge.launch import Launch
from anna.godot.bridge.pilots import GodotPilots
from anna.godot.engines import find_engine
from anna.godot.project import find_project
from anna.nav.pilot import sense_width
from anna.plugins.godot.character.adapter import write_adapter
from anna.plugins.godot.character.measurement import measure_character
from benchmarks.character import make_game
from tests.conftest import engine_path
from tests.godot.levels import BODY

GAIT = Gait(walk_speed=4, sprint_speed=7, turn_speed=240, lift=0.0)


class CharacterGame:
    def __init__(self, root, engine="godot4", name="third_person", level="arena"):
        self.godot_bin = engine_path(engine)
        self.root = make_game(root, int(engine[5]), level)
        self.name = name
        self.character = Character(
            scene=f"res://{name}.tscn", adapter=f"res://{name}_anna.gd", level="res://level.tscn"
        )

    def write(self, name, text):
        (self.root / name).write_text(dedent(text).lstrip("\n").replace("    ", "\t"))

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def append(self, name, text):
        (self.root / name).write_text((self.root / name).read_text() + text)

    def adapt(self):
        return write_adapter(find_project(self.root), self.root / f"{self.name}.tscn").read_text()

    def launch(self):
        engine, project = find_engine(None, self.godot_bin), find_project(self.root)
        return Launch(
            engine=engine, project=project, scene="res://level.tscn", log_dir=self.root.parent / "logs"
        )

    def measure(self):
        self.adapt()
        return measure_character(self.launch(), self.character)

    def pilots(self, count=1, repeat=4, **gait):
        self.adapt()
        (game,) = start_character_games(
            [self.launch()], self.character, BODY, replace(GAIT, **gait), count=count, repeat=repeat
        )
        return closing(GodotPilots(game, count, sense_width(BODY)))
