"""The bounds that a model's metrics must reach for `anna harness` to stop training."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from anna.core.settings import HarnessSettings
from anna.core.specs import TargetSpec

SUCCESS_TARGET = TargetSpec(name="success_rate", kind="min", bound=0.5, flag="--success-target")


@dataclass(frozen=True)
class Target:
    metric: str
    kind: Literal["min", "max"]
    bound: float

    def is_met(self, metrics: Mapping[str, float]) -> bool:
        value = metrics.get(self.metric)
        return value is not None and (value >= self.bound if self.kind == "min" else value <= self.bound)

    def __str__(self) -> str:
        return f"{self.metric} {'>=' if self.kind == 'min' else '<='} {self.bound:g}"


def targets_for(
    settings: HarnessSettings, defaults: Iterable[TargetSpec], known: Collection[str]
) -> list[Target]:
    """Return the user's targets, plus the default target of each metric in `known` that has none."""
    usual = [spec for spec in (SUCCESS_TARGET, *defaults) if spec.name in known]
    targets = []
    for kind in ("min", "max"):
        bounds = {spec.name: spec.bound for spec in usual if spec.kind == kind} | getattr(settings, kind)
        targets += [Target(name, kind, bound) for name, bound in bounds.items()]
    return targets
