"""What the game's own player did in a playtest. Positions are in anna's metres: see `View.shown`."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from anna.godot.tapes.tape import Tape
from anna.nav.levels.view import View
from anna.plugins.godot.playtest.findings import LevelFinding, rounded

_ENDINGS = {
    "budget": " The time ran out: give it more with --seconds.",
    "stalled": " It stopped when it found nothing new.",
    "interrupted": " It was interrupted, so what it did not reach says little.",
}


@dataclass(kw_only=True, eq=False)
class Objective:
    name: str  # the node's path from the level's root
    kind: str  # such as "coin" or "exit"
    position: np.ndarray
    tape: Tape | None = None  # which reached it in a fresh process
    tape_file: Path | None = None
    closest: float | None = None  # metres between it and the player at best; None if no play was measured
    closest_at: np.ndarray | None = None  # where the player was then
    path_found: bool | None = None  # whether the geometry has a path to it; None if that is not known
    leads_to: str = ""  # the scene that an exit changed to

    @property
    def reached(self) -> bool:
        return self.tape is not None

    def to_json(self, view: View) -> dict[str, Any]:
        return {
            "name": self.name,
            "kind": self.kind,
            "position": rounded(view.shown(self.position)),
            "reached": self.reached,
            "tape": self.tape_file and str(self.tape_file),
            "steady": self.tape and self.tape.steady,
            "closest": None if self.closest is None else round(self.closest * view.pixels, 2),
            "closest_at": None if self.closest_at is None else rounded(view.shown(self.closest_at)),
            "path_found": self.path_found,
            "leads_to": self.leads_to or None,
        }


@dataclass(frozen=True, kw_only=True)
class Effort:
    seconds: float = 0.0  # on the clock
    ticks: int = 0
    played_seconds: float = 0.0  # in the game
    runs: int = 0
    ended: str = "done"  # "done", "stalled", "budget", "interrupted", or "baseline" if nothing was searched


@dataclass(kw_only=True, eq=False)
class Outcome:
    view: View
    player: str  # its path
    moves: tuple[str, ...]  # the inputs that were pressed
    start: np.ndarray
    objectives: list[Objective]
    findings: list[LevelFinding]
    effort: Effort
    proofs: list[Tape]  # few tapes that together reach all the objectives that were reached
    tour: Tape | None = None  # the one tape that reaches the most
    tour_file: Path | None = None
    hazards: dict[str, np.ndarray] = field(default_factory=dict)  # their positions, by path
    others: tuple[str, ...] = ()  # the nodes that were considered, and are neither objective nor finding
    cell: float = 1.0  # the metres between the points of `stood`
    stood: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))  # a point in each cell it stood in
    deaths: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))  # where it last stood before each
    is_steady: bool = True  # the game repeats itself
    remarks: list[str] = field(default_factory=list)  # whole sentences

    @property
    def tally(self) -> dict[str, tuple[int, int]]:
        """By kind of objective: how many were reached, and how many there are."""
        reached = Counter(each.kind for each in self.objectives if each.reached)
        return {kind: (reached[kind], n) for kind, n in Counter(o.kind for o in self.objectives).items()}

    @property
    def ending(self) -> str:
        """A sentence on why the search ended, with a space before it, if it left something unreached."""
        is_complete = all(each.reached for each in self.objectives) and self.effort.ended != "interrupted"
        return "" if is_complete else _ENDINGS.get(self.effort.ended, "")

    def to_json(self) -> dict[str, Any]:
        tour, view = self.tour, self.view
        return {
            "objectives": [each.to_json(view) for each in self.objectives],
            "tour": tour
            and {
                "tape": str(self.tour_file),
                "reaches": len(tour.reaches),
                "seconds": round(tour.seconds, 1),
            },
            "search": {
                **{key: round(v, 1) if isinstance(v, float) else v for key, v in vars(self.effort).items()},
                "player": self.player,
                "start": rounded(view.shown(self.start)),
                "moves": list(self.moves),
                "hazards": list(self.hazards),
                "cells": len(self.stood),
                "deaths": len(self.deaths),
                "steady": self.is_steady,
            },
        }


def rough_duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"
