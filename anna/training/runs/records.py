"""Schemas for the JSON files in a run folder. They cover only the keys that anna reads back."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

MAX_RECORD_BYTES = 16 * 2**20

_Model = TypeVar("_Model", bound=BaseModel)
Steps = Annotated[int, Field(ge=0, lt=2**63)]
_Interval = Annotated[list[float], Field(min_length=2, max_length=2)]


class _Shape(BaseModel, strict=True):
    """The base of the schemas. It is strict because callers use the raw JSON, not the converted values."""


class _Score(_Shape):
    engine: str | None
    mean_return: float
    mean_return_interval: _Interval | None
    success_rate: float | None = None
    success_rate_interval: _Interval | None = None


class _Verification(_Shape):
    verified: bool
    stand_in: _Score | None
    real: _Score | None
    reason: str | None


class _Result(_Shape):
    model: str = Field(pattern=r"^[^\x00]*[^\x00/.]$")
    run_dir: str = ""
    timesteps: Steps
    verification: _Verification | None = None


class _Entry(_Shape):
    value: Any
    source: str


class RunRecord(_Shape):
    """The schema of run.json, which records a run's settings, status and result."""

    job: str
    scene: str
    algo: str
    chosen: dict[str, Any]
    folder: str = ""
    status: str = ""
    error: str = ""
    versions: dict[str, str] = {}
    settings: dict[str, _Entry] = {}
    result: _Result | None = None


class _Target(_Shape, extra="forbid"):
    metric: str
    kind: Literal["min", "max"]
    bound: float = Field(allow_inf_nan=False)


class _Round(_Shape, extra="allow"):
    __pydantic_extra__: dict[str, float | bool]  # its metrics

    round: Steps
    timesteps_total: Steps
    collapsed: bool
    regressed: bool


class HarnessSummary(_Shape):
    """The schema of summary.json, which `anna harness` writes."""

    targets: list[_Target]
    history: list[_Round]
    best_round: int | None


class MetricsLine(_Shape):
    steps: Steps
    phase: str = ""
    stage: int = Field(1, ge=1)
    seconds: float | None = Field(None, alias="time/seconds", ge=0, lt=2**63)


def check_shape(value: Any, shape: type[_Model]) -> _Model:
    """Validate `value`, or raise a ValueError that names the first key that is missing or wrong."""
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        whole = fault["ctx"]["error"] if fault["type"] == "value_error" else "it is not a JSON object"
        raise ValueError(f"it has no valid '{key}'" if key else whole) from error


def read_json(path: Path) -> Any:
    """Read a JSON file of bounded size. Raises OSError or ValueError."""
    if path.stat().st_size > MAX_RECORD_BYTES:
        raise ValueError(f"it is over the limit of {MAX_RECORD_BYTES:,} bytes")
    return parse_json(path.read_bytes())


def parse_json(data: bytes) -> Any:
    try:
        return json.loads(data)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
