"""The file in a project's cache that tells a game started with the editor's Play button anna's port."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from anna.core.errors import InputError
from anna.core.system.files import discard, move
from anna.core.system.locks import try_lock
from anna.godot.project import Project

VERSION = 1


@contextmanager
def editor_handshake(project: Project, port: int, token: str) -> Iterator[Path]:
    path = project.import_cache / "anna_invitation.json"
    with try_lock(f"invitation {path.resolve()}") as is_free:
        if not is_free:
            raise InputError(
                f"Another anna waits for Play in {project.root}.", "Press Play, or stop that one."
            )
        try:
            path.parent.mkdir(exist_ok=True)
            with NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:  # only its owner can read
                json.dump({"version": VERSION, "port": port, "token": token}, draft)
            move(Path(draft.name), path)
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from error
        try:
            yield path
        finally:
            discard(path)
