"""A tape: the input that takes a level's own player somewhere, from the level's start. Its file is TOML."""

import itertools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, Field, ValidationError, model_validator

from anna.core.errors import InputError, check_version
from anna.core.system.files import atomic_write
from anna.godot.tapes.toml_text import read_toml, toml_list, toml_value
from anna.nav.levels.view import View, ViewName

FORMAT_VERSION = 1
SUFFIX = ".tape"
MAX_BYTES = 8 * 2**20
MAX_SECONDS = 4 * 3600

Frame = Literal["world", "camera", "body", "world reversed", "body reversed"]
_Tilt = Annotated[float, Field(ge=-1, le=1)]
_STEPS_NOTE = "# Each step: its ticks, the stick in the world, the buttons held, and where the player ends."


class Step(NamedTuple):
    ticks: Annotated[int, Field(ge=1)]
    stick: tuple[_Tilt, _Tilt]  # along x and z; in 2D, to the right and down
    buttons: tuple[str, ...]  # input actions, or keys such as "key Space"
    at: tuple[float, ...] = ()  # the player's feet, in the game's own coordinates


class Stick(BaseModel, frozen=True, extra="forbid"):
    """The inputs that move the player, and what their directions are relative to."""

    left: str = ""
    right: str = ""
    forward: str = ""  # up the screen in 2D
    back: str = ""
    frame: Frame = "world"
    analog: bool = False


class Tape(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    version: Literal[1] = 1
    project: str = ""  # its folder, relative to the tape's file
    scene: str = Field(pattern=r"^res://")
    view: ViewName = "3d"
    pixels: float = Field(1.0, gt=0)
    tick_rate: int = Field(ge=1, le=10_000)
    seed: int = Field(0, ge=0)
    ignore: tuple[str, ...] = ()
    player: str = ""  # its path, if anna does not find it by itself
    stick: Stick
    steady: bool = True  # false if the game did not repeat itself
    reaches: tuple[str, ...] = ()  # the paths of objectives
    targets: tuple[str, ...] = ()  # nodes that count though no script waits for the player there
    reach: float = Field(1.0, gt=0)  # metres within which an objective with no area counts as reached
    leads_to: str = ""  # the scene that it ends in, or "quit"
    shows: str = ""  # the kind of finding that it ends in, and after a space what names that
    message: str = ""  # of the script error that it shows
    steps: tuple[Step, ...]

    @model_validator(mode="after")
    def _is_playable(self) -> Self:
        if self.ticks > MAX_SECONDS * self.tick_rate:
            raise ValueError(f"it lasts over {MAX_SECONDS // 3600} hours")
        if any(len(step.at) not in (0, 3 if self.view == "3d" else 2) for step in self.steps):
            raise ValueError("a step's position has too many or too few numbers")
        return self

    @property
    def seen_as(self) -> View:
        return View(self.view, self.pixels)

    @property
    def ticks(self) -> int:
        return sum(step.ticks for step in self.steps)

    @property
    def seconds(self) -> float:
        return self.ticks / self.tick_rate

    @property
    def route(self) -> np.ndarray:
        """The places that it passes, in the game's own coordinates."""
        width = 3 if self.view == "3d" else 2
        return np.array([step.at for step in self.steps if step.at], float).reshape(-1, width)

    def text(self) -> str:
        """Its keys as TOML, with no table header, so that another file can hold it."""
        fields = self.model_dump(exclude={"targets", "reaches", "steps"})
        head = [f"{key} = {toml_value(value)}" for key, value in fields.items() if value not in ("", ())]
        lists = {"targets": self.targets, "reaches": self.reaches}
        names = [line for key, own in lists.items() if own for line in toml_list(key, own)]
        return "\n".join((*head, *names, _STEPS_NOTE, *toml_list("steps", self.steps), ""))

    def save(self, path: Path) -> None:
        with atomic_write(path) as file:
            file.write(self.text().encode())

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.parse(read_toml(path, "tape", MAX_BYTES), f"The tape {path}")

    @classmethod
    def parse(cls, fields: Mapping[str, Any], title: str) -> Self:
        if isinstance(version := fields.get("version"), int):
            check_version(title, version, FORMAT_VERSION)
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"]))
            what = problem["msg"].removeprefix("Value error, ")
            raise InputError(
                f"{title} cannot be played: {f'{where}: ' if where else ''}{what}.",
                "Run `anna playtest` to record it again.",
            ) from error


def merged(steps: Iterable[Step], most_ticks: int) -> tuple[Step, ...]:
    """Join steps with the same input, up to `most_ticks`, so that a tape still knows its course."""
    joined: list[Step] = []
    for _, alike in itertools.groupby(steps, lambda step: (step.stick, step.buttons)):
        first = len(joined)
        for step in alike:
            if len(joined) > first and joined[-1].ticks + step.ticks <= most_ticks:
                step = step._replace(ticks=joined.pop().ticks + step.ticks)
            joined.append(step)
    return tuple(joined)
