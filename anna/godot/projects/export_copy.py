"""A temporary copy of an exported game that starts in another scene, through an `override.cfg` of its own."""

import json
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from anna.core.errors import InputError
from anna.core.system.files import cache_dir
from anna.core.system.scratch import ScratchFolder
from anna.godot.linking import hard_link_or_copy
from anna.godot.projects.exported import ExportedGame
from anna.godot.projects.scene_text import read_text

_OVERRIDES = "override.cfg"  # read from the executable's folder


class ExportCopy:
    def __init__(self, game: ExportedGame, scene: str) -> None:
        assert game.executable
        root = game.executable.parent
        is_bundle = root != game.pack.parent
        root = root.parents[1] if is_bundle else root
        try:
            # In the cache, since a system may forbid running programs from its temporary folder.
            self._scratch = ScratchFolder("game", cache_dir() / "exports")
            copy = self._scratch.path / root.name
            if is_bundle:
                shutil.copytree(root, copy, symlinks=True, copy_function=hard_link_or_copy)
            else:
                _mirror(game, root, copy)
            executable, pack = (copy / file.relative_to(root) for file in (game.executable, game.pack))
            own = read_text(game.executable.with_name(_OVERRIDES))
            setting = f"run/main_scene={json.dumps(scene, ensure_ascii=False)}"
            overrides = executable.with_name(_OVERRIDES)
            overrides.unlink(missing_ok=True)  # it is a link to the game's own
            overrides.write_text(f"{own}\n[application]\n{setting}\n", encoding="utf-8")
        except OSError as error:
            raise InputError(
                f"{game.executable} cannot be copied to start it in {scene}: {error}.",
                "Check anna's cache folder, or export the game with that scene as its main scene.",
            ) from error
        self.game = replace(game, executable=executable, pack=pack)

    def remove(self) -> None:
        self._scratch.remove()


def _mirror(game: ExportedGame, root: Path, copy: Path) -> None:
    # Godot follows a symbolic link to its executable, also to one that a script of the same name starts.
    namesakes = (file for file in root.iterdir() if file.stem == game.pack.stem and file.is_file())
    for file in {*game.files, *namesakes}:
        (copy / file.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
        hard_link_or_copy(file, copy / file.relative_to(root))
    for other in root.iterdir():
        with suppress(OSError):  # it is there already, or links are not allowed
            (copy / other.name).symlink_to(other, target_is_directory=other.is_dir())
