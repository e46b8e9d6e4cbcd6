"""The file of a recording: JSON lines, written as play goes on, so that a crash loses at most one line.

Each sitting begins with a header, and has one line for each decision. So files can be joined end to end.
"""

import base64
import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np
from gymnasium import Space, spaces
from pydantic import BaseModel, ValidationError

from anna.core.demonstrations import Demonstrations
from anna.core.errors import InputError, RunError, check_version
from anna.core.spaces import bounds_of, space_from_json
from anna.core.step import Observation, map_arrays
from anna.core.system.files import drop_torn_line

VERSION = 1
MARK = "anna_recording"
MOST_BYTES = 2**29
_MOST_HEADER_BYTES = 2**20  # in which to look for the mark
_MOST_LISTED = 256  # a larger array, such as a picture, is written in base 64

PlayedBy = Literal["person", "script", "model"]


class Header(BaseModel):
    anna_recording: int = VERSION
    played_by: PlayedBy
    model: str | None = None
    scene: str
    action_repeat: int
    observation_space: dict[str, Any]
    action_space: dict[str, Any]
    declared: dict[str, str] = {}  # see `Scene.declared_parts`


class Ending(NamedTuple):
    how: Literal["succeeded", "terminated", "truncated"]
    last_obs: Observation


class Sitting:
    """The play that one call of `anna record` added."""

    def __init__(self, header: Header) -> None:
        self.header = header
        self.observation_space = space_from_json(header.observation_space)
        self.action_space = space_from_json(header.action_space)
        self.episodes: dict[int, list[tuple[Observation, np.ndarray]]] = {}
        self.last_obs: dict[int, Observation] = {}  # of the episodes that ended

    def add(self, line: Mapping[str, Any]) -> None:
        obs = _decoded(line["obs"], self.observation_space, "observation")
        action = _decoded(line["action"], self.action_space, "action")
        self.episodes.setdefault(int(line["episode"]), []).append((obs, action))
        if "last_obs" in line:
            self.last_obs[int(line["episode"])] = _decoded(
                line["last_obs"], self.observation_space, "observation"
            )


class Writer:
    def __init__(self, file: BinaryIO, header: Header) -> None:
        self._file, self._header = file, header
        self._has_begun = False

    @property
    def is_full(self) -> bool:
        return self._file.tell() > 0.95 * MOST_BYTES

    def add(
        self, episode: int, obs: Observation, action: np.ndarray, reward: float, ending: Ending | None = None
    ) -> None:
        line = {"episode": episode, "obs": map_arrays(_encoded, obs), "action": _encoded(action)}
        line["reward"] = reward
        if ending:
            line |= {"end": ending.how, "last_obs": map_arrays(_encoded, ending.last_obs)}
        if not self._has_begun:
            self._file.write(self._header.model_dump_json().encode() + b"\n")
            self._has_begun = True
        self._file.write(json.dumps(line).encode() + b"\n")
        self._file.flush()


@contextmanager
def appending(path: Path, header: Header) -> Iterator[Writer]:
    """Add a sitting to the recording at `path`, which must be a recording if it holds anything."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        drop_torn_line(path)
        file = path.open("ab")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.", "Give --out another name.") from error
    try:
        with file:
            yield Writer(file, header)
    except OSError as error:
        raise RunError(f"Cannot write {path}: {error.strerror}.", "The play before that is kept.") from error
    finally:
        if path.is_file() and not path.stat().st_size:
            path.unlink()


def is_recording(path: Path) -> bool:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES >> 20} MB.", "Record fewer episodes in one file.")
        with path.open("rb") as file:
            return f'"{MARK}"'.encode() in file.readline(_MOST_HEADER_BYTES)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}.", "`anna record` makes a recording."
        ) from error


def read_sittings(path: Path) -> list[Sitting]:
    sittings: list[Sitting] = []
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    _read_line(json.loads(line), sittings, path)
            except (
                ValueError,
                TypeError,
                LookupError,
                AttributeError,
                ArithmeticError,
                RecursionError,
            ) as error:
                if not line.endswith(b"\n"):  # the recorder was killed as it wrote
                    break
                why = "it is not a whole header" if isinstance(error, ValidationError) else error
                raise InputError(
                    f"Line {number:,} of {path} is damaged: {why!s:.100}.",
                    "Remove that line, or record again.",
                ) from error
    return sittings


def demonstrations_of(sittings: list[Sitting]) -> Demonstrations | None:
    rows: list[tuple[Any, ...]] = []
    for sitting in sittings:
        for number, steps in sitting.episodes.items():
            obs, actions = zip(*steps, strict=True)
            following = [*obs[1:], sitting.last_obs.get(number, obs[-1])]
            rows += zip(obs, actions, following, np.arange(len(steps)) == 0, strict=True)
    columns = [map_arrays(lambda *each: np.stack(each), *column) for column in zip(*rows, strict=True)]
    return Demonstrations(*columns) if rows else None


def _read_line(data: dict[str, Any], sittings: list[Sitting], path: Path) -> None:
    if MARK in data:
        check_version(path, data[MARK], VERSION)
        # One may be left by a crash. Each costs the memory of its spaces, however short it is.
        if len(sittings) > 1 and not any(each.episodes for each in sittings[-2:]):
            raise ValueError("it is the third header in a row")
        sittings.append(Sitting(Header.model_validate(data)))
    else:
        sittings[-1].add(data)


def _encoded(array: np.ndarray) -> Any:
    if array.size > _MOST_LISTED:
        return base64.b64encode(array.astype(array.dtype.newbyteorder("<")).tobytes()).decode()
    # Through text, so that a float32 keeps its short spelling.
    return (array.astype(str).astype(float) if array.dtype == np.float32 else array).tolist()


def _decoded(value: Any, space: Space, what: str) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _decoded(value[key], part, what) for key, part in space.items()}
    shape, dtype = space.shape or (), np.dtype(space.dtype)
    if isinstance(value, str):
        array = np.frombuffer(base64.b64decode(value), dtype.newbyteorder("<"))
    else:
        with np.errstate(over="ignore"):
            array = np.array(value, dtype)
    if array.size != math.prod(shape):
        raise ValueError(f"its {what} has {array.size} number(s), where {math.prod(shape)} are expected")
    array, (low, high) = array.reshape(shape), bounds_of(space)
    if not np.isfinite(array).all():
        raise ValueError(f"its {what} is not finite")
    if not isinstance(space, spaces.Box) and ((array < low) | (array > high)).any():
        raise ValueError(f"its {what} is outside {space}")
    return array
