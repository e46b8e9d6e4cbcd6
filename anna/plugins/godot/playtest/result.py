"""The result of a playtest: its findings, its pass or fail check, and its JSON form."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from anna import GateError
from anna.nav.pilot import Y
from anna.plugins.godot.playtest.examine import Examination
from anna.plugins.godot.playtest.findings import LevelFinding, rounded
from anna.plugins.godot.playtest.play import Played
from anna.plugins.godot.playtest.struggles import goal_episodes
from anna.toolkit.playing import falls_short, wilson_interval

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class PlaytestResult:
    scene: str
    engine: str  # where the episodes were played
    model: Path
    folder: Path
    heat_maps: list[Path]  # by floor
    found: Examination
    in_godot: Played | None = None  # the first simulated episodes, played again in Godot
    not_replayed: str = ""  # why the findings were not checked in Godot

    @property
    def findings(self) -> list[LevelFinding]:
        return self.found.findings

    @property
    def faults(self) -> list[LevelFinding]:
        return [finding for finding in self.findings if finding.is_fault]

    @property
    def success_rate(self) -> float:
        return float(self.found.played.arrived.mean())

    @property
    def goals(self) -> list[dict[str, Any]]:
        rules, goals = self.found.rules, []
        cut_off = {finding.name for finding in self.findings if finding.kind == "no_path_to_goal"}
        for target, point in zip(rules.routes.targets, rules.level.targets, strict=True):
            own = goal_episodes(self.found.played, target)
            goals.append(
                {
                    "name": target.name,
                    "position": rounded(rules.level.view.shown(point)),
                    "path_found": target.name not in cut_off,
                    "episodes": len(own),
                    "success_rate": float(own.arrived.mean()) if len(own) else None,
                }
            )
        return goals

    def enforce(self, min_success: float | None = None, *, strict: bool = False) -> None:
        """Raise `GateError` if success is below `min_success` or, with `strict`, the level has a fault."""
        misses = self._misses(min_success) if min_success is not None else []
        if strict and self.faults:
            misses.append(f"the level has {len(self.faults)} fault{'s' * (len(self.faults) > 1)}")
        if misses:
            raise GateError(f"The playtest failed: {'; '.join(misses)}.", f"See {self.folder}.")

    def _misses(self, least: float) -> list[str]:
        misses = [
            f"no path leads {'to' if fault.kind == 'no_path_to_goal' else 'on from'} {fault.name}"
            for fault in self.faults
            if fault.name
        ]
        rates = {"of the episodes succeed": self.success_rate}
        again = self.in_godot
        # Few episodes are played in Godot, so they count only if clearly worse than the simulated ones.
        if again and falls_short(again.as_episodes(), self.found.played[: len(again)].as_episodes()):
            rates["succeed in Godot"] = float(again.arrived.mean())
        failed = {finding.name for finding in self.findings if finding.kind == "agent_failed"}
        rates |= {f"reach {g['name']}": g["success_rate"] for g in self.goals if g["name"] in failed}
        return misses + [
            f"{rate:.1%} {what}, not {least:.1%}" for what, rate in rates.items() if rate < least
        ]

    def to_json(self) -> dict[str, Any]:
        found, played, again = self.found, self.found.played, self.in_godot
        grid, view = found.reach.grid, found.rules.level.view
        return {
            "version": FORMAT_VERSION,
            "scene": self.scene,
            "view": view.name,
            "engine": self.engine,
            "model": str(self.model),
            "out": str(self.folder),
            "episodes": len(played),
            "careless_episodes": len(found.careless),
            "success_rate": self.success_rate,
            "success_rate_interval": wilson_interval(int(played.arrived.sum()), len(played)),
            "godot": again and {"episodes": len(again), "success_rate": float(again.arrived.mean())},
            "not_replayed": self.not_replayed or None,
            "unfaithful": list(found.rules.level.unfaithful),
            "not_imitated": list(found.rules.level.not_imitated),
            "coverage": found.coverage,
            "paths_from": found.reach.origin,
            "starts": [rounded(point) for point in view.shown(grid.points[found.reach.starts])],
            "reachable_area": view.area(found.reach.reached.sum(), grid.cell),
            "faults": len(self.faults),
            "findings": [{"number": n} | finding.to_json(view) for n, finding in enumerate(self.findings, 1)],
            "goals": self.goals,
            "floors": [
                {
                    "floor": floor + 1,
                    "height": None
                    if view.is_2d
                    else round(float(np.median(grid.points[found.floors.nodes_of(floor), Y])), 2) + 0.0,
                    "heat_map": str(path),
                }
                for floor, path in enumerate(self.heat_maps)
            ],
            "passed_over": [
                {"reason": each.reason, "position": rounded(view.shown(each.position)), "area": each.area}
                for each in found.passed_over
            ],
        }
