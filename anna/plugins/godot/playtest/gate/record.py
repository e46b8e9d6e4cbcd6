"""What a baseline knows of one level."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from anna.godot.tapes.tape import Tape
from anna.nav.levels.view import IN_3D, View
from anna.plugins.godot.playtest.findings import LevelFinding, rounded

MISSES = ("no_path_to_goal", "not_reached")  # the kinds of finding for an objective that has no tape
_SAME_PLACE = 4.0  # metres
_ONE_TO_A_LEVEL = ("out_of_bounds", "crash", "freeze")


@dataclass(frozen=True, kw_only=True)
class Accepted:
    kind: str
    name: str = ""
    position: tuple[float, ...]  # in the game's own coordinates
    detail: str = ""

    def is_like(self, finding: LevelFinding, view: View) -> bool:
        if self.kind in MISSES and finding.kind in MISSES:
            return self.name == finding.name
        if self.kind != finding.kind:
            return False
        if self.kind == "script_error":  # an edit above it moves its line
            files = {name.rpartition(":")[0] for name in (self.name, finding.name or "")}
            return len(files) == 1 and self.detail == finding.detail
        if self.name or self.kind in _ONE_TO_A_LEVEL:
            return self.name == (finding.name or "")
        points = view.shown(np.vstack((finding.cover, finding.position)))
        if points.shape[1] != len(self.position):
            return False
        return bool(np.linalg.norm(points - self.position, axis=1).min() < _SAME_PLACE * view.pixels)


@dataclass(frozen=True, kw_only=True)
class LevelRecord:
    view: View = IN_3D
    tapes: tuple[Tape, ...] = ()
    accepted: tuple[Accepted, ...] = ()
    others: tuple[str, ...] = ()  # as in `Outcome`


def acceptance_of(finding: LevelFinding, view: View) -> Accepted | None:
    """What a baseline holds of a finding. None if the finding fails nothing."""
    if not (finding.is_fault or finding.kind in MISSES):
        return None
    position = tuple(rounded(view.shown(finding.position)))
    return Accepted(kind=finding.kind, name=finding.name or "", position=position, detail=finding.detail)


def in_order(accepted: Iterable[Accepted]) -> tuple[Accepted, ...]:
    return tuple(sorted(accepted, key=lambda each: (each.kind, each.name, each.position)))
