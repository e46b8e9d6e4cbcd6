"""The result of a playtest: its findings, its pass or fail check, and its JSON form."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from anna import GateError
from anna.console.figures import counted
from anna.nav.levels.view import IN_3D, View
from anna.nav.pilot import Y
from anna.plugins.godot.playtest.findings import LevelFinding, rounded
from anna.plugins.godot.playtest.folder import REPORT_FILE
from anna.plugins.godot.playtest.play import Played
from anna.plugins.godot.playtest.search.outcome import Objective, Outcome
from anna.plugins.godot.playtest.struggles import goal_episodes
from anna.toolkit.playing import falls_short, wilson_interval

if TYPE_CHECKING:
    from anna.plugins.godot.playtest.examine import Examination

FORMAT_VERSION = 1

_WITHOUT_PILOT: dict[str, Any] = {
    **dict.fromkeys(("episodes", "careless_episodes"), 0),
    **dict.fromkeys(
        ("success_rate", "success_rate_interval", "godot", "coverage", "paths_from", "reachable_area")
    ),
    **dict.fromkeys(("unfaithful", "not_imitated", "starts", "floors", "passed_over"), ()),
}


@dataclass(frozen=True, kw_only=True)
class PlaytestResult:
    scene: str
    engine: str  # where the pilot's episodes were played
    model: Path
    folder: Path
    heat_maps: list[Path]  # by floor
    found: "Examination | None"  # None if the pilot did not play, as when a baseline's tapes all hold
    in_godot: Played | None = None  # the first simulated episodes, played again in Godot
    not_replayed: str = ""  # why the findings were not checked in Godot
    by_player: Outcome | None = None  # None if the level's own player did not play
    without_player: str = ""  # why it did not, and what to set
    has_baseline: bool = False

    @property
    def title(self) -> str:
        return Path(self.scene).stem

    @property
    def view(self) -> View:
        return self.by_player.view if self.by_player else self.found.rules.level.view if self.found else IN_3D

    @property
    def played_by(self) -> str:
        return "player" if self.by_player else "pilot"

    @property
    def objectives(self) -> list[Objective]:
        return self.by_player.objectives if self.by_player else []

    @property
    def findings(self) -> list[LevelFinding]:
        """The most serious first. A finding's number is its place in this list, from 1."""
        return self.by_player.findings if self.by_player else self.found.findings if self.found else []

    @property
    def faults(self) -> list[LevelFinding]:
        return [finding for finding in self.findings if finding.is_fault]

    @property
    def new_faults(self) -> list[LevelFinding]:
        """The faults that no baseline accepts."""
        return [fault for fault in self.faults if not fault.accepted]

    @property
    def was_interrupted(self) -> bool:
        return bool(self.by_player and self.by_player.effort.ended == "interrupted")

    @property
    def report(self) -> Path:
        return self.folder / REPORT_FILE

    @property
    def success_rate(self) -> float:
        """That of the pilot's episodes. NaN if it did not play."""
        return float(self.found.played.arrived.mean()) if self.found else math.nan

    @property
    def goals(self) -> list[dict[str, Any]]:
        if not self.found:
            return []
        rules, goals = self.found.rules, []
        cut_off = {finding.name for finding in self.found.findings if finding.kind == "no_path_to_goal"}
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
        """Raise `GateError` if success is below `min_success` or the level has a fault that counts.

        With a baseline, each fault that it does not accept counts. Without one, all do with `strict`.
        """
        misses = self._misses(min_success) if min_success is not None else []
        if (strict or self.has_baseline) and (count := len(self.new_faults)):
            misses.append(f"the level has {counted(count, 'new fault' if self.has_baseline else 'fault')}")
        if misses:
            raise GateError(f"The playtest failed: {'; '.join(misses)}.", f"See {self.folder}.")

    def _misses(self, least: float) -> list[str]:
        misses = [
            f"no path leads {'to' if fault.kind == 'no_path_to_goal' else 'on from'} {fault.name}"
            for fault in self.new_faults
            if fault.is_pathless_marker
        ]
        if not self.found:
            return [*misses, "the pilot could not play, so it has no rate of success"]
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
        return {
            "version": FORMAT_VERSION,
            "scene": self.scene,
            "view": self.view.name,
            "played_by": self.played_by,
            "without_player": self.without_player or None,
            "engine": self.engine,
            "model": str(self.model),
            "out": str(self.folder),
            "report": str(self.report),
            "faults": len(self.faults),
            "new_faults": len(self.new_faults),
            "findings": [{"number": n} | each.to_json(self.view) for n, each in enumerate(self.findings, 1)],
            **(
                self.by_player.to_json()
                if self.by_player
                else {"objectives": [], "tour": None, "search": None}
            ),
            "goals": self.goals,
            "not_replayed": self.not_replayed or None,
            **(self._of_pilot(self.found) if self.found else _WITHOUT_PILOT),
        }

    def _of_pilot(self, found: "Examination") -> dict[str, Any]:
        played, again, grid, view = found.played, self.in_godot, found.reach.grid, self.view
        return {
            "episodes": len(played),
            "careless_episodes": len(found.careless),
            "success_rate": self.success_rate,
            "success_rate_interval": wilson_interval(int(played.arrived.sum()), len(played)),
            "godot": again and {"episodes": len(again), "success_rate": float(again.arrived.mean())},
            "unfaithful": list(found.rules.level.unfaithful),
            "not_imitated": list(found.rules.level.not_imitated),
            "coverage": found.coverage,
            "paths_from": found.reach.origin,
            "starts": [rounded(point) for point in view.shown(grid.points[found.reach.starts])],
            "reachable_area": view.area(found.reach.reached.sum(), grid.cell),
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
