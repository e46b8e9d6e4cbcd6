"""overlay.json: a playtest as an editor shows it. Every point is in the game's own coordinates."""

import hashlib
import json
from itertools import chain
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, Field

from anna import InputError, atomic_write
from anna.godot.project import Project
from anna.godot.projects.dependencies import dependencies
from anna.nav.levels.view import View, ViewName
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.folder import OVERLAY_FILE
from anna.plugins.godot.playtest.gate.record import Accepted, LevelRecord
from anna.toolkit import check_version

FORMAT_VERSION = 1
MAX_BYTES = 64 * 2**20

_AUTHORED = (".tscn", ".scn", ".tres", ".res", ".gd", ".cs", ".glb", ".gltf", ".obj", ".fbx", ".blend")

Points = list[list[float]]


class Item(BaseModel):
    """A finding, the tour or an objective."""

    group: str = ""  # the heading above an objective
    number: int | None = None  # of a finding
    title: str
    tone: str
    lines: list[str] = []  # what there is to say about it
    node: str = ""  # its path from the level's root
    position: list[float] | None = None
    cover: Points = []
    route: list[Points] = []
    tape: str = ""  # relative to the playtest's folder
    acceptance: Accepted | None = None  # what a baseline would hold of it


class Overlay(BaseModel):
    version: Literal[1] = 1
    scene: str  # as a baseline names it
    digest: str = ""  # of the level's files when the playtest began
    view: ViewName
    pixels: float = Field(gt=0, allow_inf_nan=False)  # to a metre
    headline: str
    tone: str
    remarks: list[str]
    items: list[Item]
    cell: float  # the width that each point of `floor` stands for
    floor: Points  # that the geometry has a path to
    stood: Points
    routes: list[Points]
    deaths: Points
    unreached: Points

    @classmethod
    def load(cls, folder: Path) -> Self:
        path, again = folder / OVERLAY_FILE, "Run `anna playtest` again."
        if not path.is_file():
            raise InputError(f"{folder} holds no playtest.", "Name the folder that `anna playtest` printed.")
        try:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MB.", again)
            fields = json.loads(path.read_bytes())
            check_version(path, fields["version"], FORMAT_VERSION)
            overlay = cls.model_validate(fields)
            overlay._check()
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.", again) from error
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{path} is damaged.", again) from error
        return overlay

    def _check(self) -> None:
        """Raise ValueError unless the points fit the view, and a baseline could hold the findings."""
        points = [*self.floor, *self.stood, *self.deaths, *self.unreached, *chain(*self.routes)]
        for item in self.items:
            own = item.acceptance
            if own and not own.kind:
                raise ValueError("a finding has no kind")
            (item.tape + (own.kind + own.name + own.detail if own else "")).encode()
            places = item.position, list(own.position) if own else None
            points += [*item.cover, *chain(*item.route), *(each for each in places if each is not None)]
        width = 3 if self.view == "3d" else 2
        if not np.isfinite(np.reshape(points, (len(points), width))).all():
            raise ValueError("its points are not finite")

    def save(self, folder: Path) -> None:
        with atomic_write(folder / OVERLAY_FILE) as file:
            file.write(json.dumps(self.model_dump(), separators=(",", ":")).encode())

    def is_accepted(self, item: Item, record: LevelRecord) -> bool:
        if not (own := item.acceptance):
            return False
        view = View(self.view, self.pixels)
        points = view.in_metres(np.array([own.position, *item.cover]))
        finding = LevelFinding(
            kind=own.kind, name=own.name, detail=own.detail, position=points[0], cover=points[1:]
        )
        return any(each.is_like(finding, view) for each in record.accepted)


def level_digest(project: Project, scene: str) -> str:
    """A hash of the level's scenes, scripts and models, but of no file that the editor writes unasked."""
    digest = hashlib.sha256()
    files = (each for each in dependencies(project, scene) if project.import_cache not in each.parents)
    for file in sorted(each for each in files if each.suffix in _AUTHORED):
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()
