"""What the metrics must reach."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from anna.core.errors import InputError
from anna.core.settings import HarnessSettings

_LEAST = {"success_rate": 0.5, "direction_score": 0.62, "fast_success_score": 0.45}
_MOST = {"wall_touch_ratio": 0.18}


@dataclass(frozen=True)
class Target:
    metric: str
    kind: Literal["min", "max"]
    bound: float

    def is_met(self, metrics: Mapping[str, float]) -> bool:
        if self.metric not in metrics:
            return False
        return (
            metrics[self.metric] >= self.bound if self.kind == "min" else metrics[self.metric] <= self.bound
        )

    def __str__(self) -> str:
        return f"{self.metric} {'>=' if self.kind == 'min' else '<='} {self.bound:g}"


def targets_for(settings: HarnessSettings, known: Collection[str] = (*_LEAST, *_MOST)) -> list[Target]:
    """The user's targets, over the default ones for those metrics that the scene has."""
    least = {name: bound for name, bound in _LEAST.items() if name in known} | settings.min
    most = {name: bound for name, bound in _MOST.items() if name in known} | settings.max
    return [
        *(Target(name, "min", bound) for name, bound in least.items()),
        *(Target(name, "max", bound) for name, bound in most.items()),
    ]


def refuse_unknown(settings: HarnessSettings, known: Collection[str], scene: str) -> None:
    for name in (*settings.min, *settings.max):
        if name not in known:
            nearest = "".join(f"Did you mean '{each}'? " for each in get_close_matches(name, known, n=1))
            raise InputError(
                f"There is a target for '{name}', but {scene} has no such metric.",
                f"{nearest}Its metrics are: {', '.join(sorted(known))}.",
            )
