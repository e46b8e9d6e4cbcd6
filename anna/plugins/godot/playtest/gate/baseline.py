"""The baseline: a TOML file to commit, with each level's accepted findings and its tapes."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from anna import InputError, atomic_write
from anna.godot.project import Project, find_project
from anna.godot.tapes.tape import Tape
from anna.godot.tapes.toml_text import read_toml, toml_list, toml_value
from anna.nav.levels.view import View, ViewName
from anna.plugins.godot.playtest.gate.record import Accepted, LevelRecord, acceptance_of, in_order
from anna.plugins.godot.playtest.result import PlaytestResult
from anna.toolkit import check_version

FILE_NAME = "playtest-baseline.toml"
FORMAT = "anna playtest baseline"
FORMAT_VERSION = 1
MAX_BYTES = 16 * 2**20

_HEADER = (
    "# The findings that are accepted in each level, and tapes that reach its objectives. Commit this file.",
    "# `anna playtest --baseline FILE` checks the levels against it, and with --accept records them again.",
)
_CONFLICT = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)
_RESTORE = "Restore it from version control, or delete it and run `anna playtest --accept`."

_Key = Annotated[str, Field(pattern=r"^(res://[^\x00]+|[\w-]+)$")]  # a scene, or a bundled level


class _Accepted(BaseModel, extra="forbid", allow_inf_nan=False):
    kind: str
    name: str = ""
    position: tuple[float, ...] = Field(min_length=2, max_length=3)
    detail: str = ""


class _Level(BaseModel, extra="forbid", allow_inf_nan=False):
    view: ViewName = "3d"
    pixels: float = Field(1.0, gt=0)
    others: tuple[str, ...] = ()
    accepted: tuple[_Accepted, ...] = ()
    tapes: tuple[dict[str, Any], ...] = ()


class _File(BaseModel, extra="forbid"):
    format: str
    version: Literal[1]
    project: str = ""
    levels: dict[_Key, _Level] = {}


@dataclass(frozen=True)
class Baseline:
    levels: Mapping[str, LevelRecord] = field(default_factory=dict)  # by res:// path, or by bundled name
    project: str = ""  # its folder, relative to the file; empty if the file is in the project

    @classmethod
    def load(cls, path: Path) -> Self:
        fields = _read(path)
        if fields.get("format") != FORMAT:
            raise InputError(f"{path} is not a playtest baseline.", "Name another file with --baseline.")
        if isinstance(version := fields.get("version"), int):
            check_version(f"The baseline {path}", version, FORMAT_VERSION)
        try:
            file = _File.model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"]))
            cause = f"The baseline {path} is damaged: {where}: {problem['msg']}."
            raise InputError(cause, _RESTORE) from error
        return cls({key: _record(level, key, path) for key, level in file.levels.items()}, file.project)

    @classmethod
    def load_if_any(cls, path: Path) -> Self:
        is_blank = not os.path.exists(path) or (path.is_file() and not path.stat().st_size)  # noqa: PTH110
        return cls() if is_blank else cls.load(path)

    def text(self) -> str:
        head = {"format": FORMAT, "version": FORMAT_VERSION, "project": self.project}
        lines = [*_HEADER, *(f"{key} = {toml_value(value)}" for key, value in head.items() if value)]
        for key in sorted(self.levels):
            lines += _lines(f"levels.{toml_value(key)}", self.levels[key])
        return "\n".join((*lines, ""))

    def save(self, path: Path) -> None:
        content = self.text().encode()
        if len(content) > MAX_BYTES:
            raise InputError(
                f"The baseline {path} would be larger than {MAX_BYTES >> 20} MB.",
                "Share the levels among several files, with --baseline.",
            )
        with atomic_write(path.resolve()) as file:  # a link stays a link
            file.write(content)


def record_of(result: PlaytestResult) -> LevelRecord:
    """The record that accepts all that a playtest found."""
    view, outcome = result.view, result.by_player
    return LevelRecord(
        view=view,
        tapes=tuple(outcome.proofs) if outcome else (),
        accepted=in_order(filter(None, (acceptance_of(each, view) for each in result.findings))),
        others=tuple(sorted(set(outcome.others))) if outcome else (),
    )


def way_to(project: Project, path: Path) -> str:
    """What the baseline at `path` keeps as its `project`."""
    folder, root = path.resolve().parent, project.root.resolve()
    if (around := find_project(folder)) and around.root == root:
        return ""
    try:
        return Path(os.path.relpath(root, folder)).as_posix()
    except ValueError:  # on another drive of Windows
        return ""


def _read(path: Path) -> dict[str, Any]:
    if not os.path.isfile(path):  # noqa: PTH113 - is_file() raises on a closed folder
        if os.path.exists(path):  # noqa: PTH110
            raise InputError(f"The baseline {path} is not a file.", "Name a file with --baseline.")
        raise InputError(f"There is no baseline at {path}.", "Check the path, or add --accept to write it.")
    try:
        return read_toml(path, "baseline", MAX_BYTES)
    except InputError as error:
        if not isinstance(error.__cause__, ValueError | RecursionError):
            raise
        content = path.read_bytes()
        if _CONFLICT.search(content):
            raise InputError(
                f"The baseline {path} has a merge conflict.",
                "Take either side's file whole, then run this command with --accept.",
            ) from error
        mend = _RESTORE if FORMAT.encode() in content else "Name another file with --baseline."
        raise InputError(error.cause, mend) from error


def _record(level: _Level, key: str, path: Path) -> LevelRecord:
    try:
        tapes = tuple(
            Tape.parse(fields, f"Tape {number} of {key} in {path}")
            for number, fields in enumerate(level.tapes, 1)
        )
    except InputError as error:
        raise InputError(error.cause, _RESTORE if error.__cause__ else error.mend) from error
    if any(tape.view != level.view for tape in tapes):
        raise InputError(f"The baseline {path} is damaged: {key} and its tapes differ in view.", _RESTORE)
    return LevelRecord(
        view=View(level.view, level.pixels),
        tapes=tapes,
        accepted=tuple(Accepted(**dict(each)) for each in level.accepted),
        others=level.others,
    )


def _lines(table: str, record: LevelRecord) -> Iterator[str]:
    yield from ("", f"[{table}]", f"view = {toml_value(record.view.name)}")
    yield f"pixels = {toml_value(float(record.view.pixels))}"
    accepted = [{key: value for key, value in asdict(each).items() if value} for each in record.accepted]
    for key, values in (("accepted", accepted), ("others", record.others)):
        if values:
            yield from toml_list(key, values)
    for tape in record.tapes:
        yield from ("", f"[[{table}.tapes]]", tape.model_copy(update={"project": ""}).text().rstrip("\n"))
