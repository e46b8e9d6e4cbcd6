"""The core of a playtest: plays episodes with a trained policy, and collects the level's problems."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from anna import Policy
from anna.nav.episodes.coverage import coverage
from anna.nav.paths.reach import Reach
from anna.nav.pictures.floors import Floors
from anna.nav.scene import NavigationScene
from anna.nav.task import Rules
from anna.nav.twin.probes import Probes
from anna.plugins.godot.playtest import paths, struggles
from anna.plugins.godot.playtest.areas import Areas, PassedOver
from anna.plugins.godot.playtest.drops import drops
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.play import Careless, Played, play
from anna.plugins.godot.playtest.replays import Dashes, run_replays

log = logging.getLogger(__name__)

_CARELESS_SHARE = 0.25
_UNDENIABLE = 3  # a finding with this many real falls is kept, even if it cannot be reproduced


@dataclass(frozen=True, kw_only=True)
class Examination:
    rules: Rules
    reach: Reach
    floors: Floors
    played: Played  # by the trained policy
    careless: Played  # with random actions mixed in, to explore; no success rate counts these
    findings: list[LevelFinding]  # most serious first
    passed_over: list[PassedOver]
    coverage: dict[str, Any]

    @property
    def all_played(self) -> Played:
        return Played.join([self.played, self.careless])


def examine(scene: NavigationScene, policy: Policy, episodes: int, seed: int) -> Examination:
    rules = scene.tasks[0].rules
    reach, probes = rules.routes.reach, Probes(rules.level, rules.body)
    seeds = seed + np.arange(episodes + max(1, round(_CARELESS_SHARE * episodes)))
    counts = f"{episodes:,}", f"{len(seeds) - episodes:,}"
    log.info("The pilot tours the level in %s episodes, and in %s more with some random moves.", *counts)
    played = play(scene, policy, seeds[:episodes])
    careless = play(scene, Careless(policy, scene.action_space, rules.step_seconds, seed), seeds[episodes:])
    both = Played.join([played, careless])

    from_start = both[reach.reached[reach.grid.nearest(both.starts, rules.body.height / 2)]]
    areas = Areas(rules, reach, probes, from_start.traffic(len(reach.parts)))
    untrapped = played[paths.trapped(reach, played) < 0]
    suspected = [*areas.findings, *paths.traps(rules, reach, both), *drops(rules, reach, probes, both)]
    findings = [
        *paths.unreached_goals(rules, reach, probes),
        *paths.stranded_spawns(rules, reach),
        *_replayed(scene, policy, suspected),
        *struggles.failed_goals(rules, untrapped),
        *struggles.stuck_places(rules, reach, untrapped),
    ]

    cut_off = [reach.grid.nearest(f.cover, 0.1) for f in findings if f.kind == "no_path_to_area"]
    shown = np.concatenate([np.flatnonzero(reach.reached), rules.routes.region, *cut_off])
    floors = Floors(reach.grid, np.unique(shown[shown >= 0]))
    for finding in findings:
        finding.floor = int(floors.number(finding.position)) + 1
    return Examination(
        rules=rules,
        reach=reach,
        floors=floors,
        played=played,
        careless=careless,
        findings=sorted(findings, key=lambda finding: finding.rank),
        passed_over=areas.passed_over,
        coverage=coverage(rules.routes, played.traffic(len(reach.parts)) > 0),
    )


def confirm(scene: NavigationScene, policy: Policy, findings: list[LevelFinding]) -> None:
    """Try to reproduce each unchecked finding in Godot, and set its `confirmed` field."""
    replays = {f: f.replay for f in findings if f.replay and f.confirmed is None}
    for finding, holds in zip(replays, run_replays(scene, policy, list(replays.values())), strict=True):
        finding.confirmed = holds


def _replayed(scene: NavigationScene, policy: Policy, suspected: list[LevelFinding]) -> list[LevelFinding]:
    """Drop the findings that a scripted run disproves, such as a crack too narrow to fall through."""
    replays = {f: f.replay for f in suspected if isinstance(f.replay, Dashes)}
    verdicts = run_replays(scene, policy, list(replays.values()))
    if scene.engine == "godot":
        for finding, holds in zip(replays, verdicts, strict=True):
            finding.confirmed = holds
    return [
        finding
        for finding, holds in zip(replays, verdicts, strict=True)
        if holds or (finding.kind != "trap" and (finding.episodes or 0) >= _UNDENIABLE)
    ]
