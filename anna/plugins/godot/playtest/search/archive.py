"""The search's memory: for each cell of the level, the runs in which the player has stood there."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from anna.godot.tapes.session import Run
from anna.plugins.godot.playtest.search.outcome import Objective

CELL = 1.5  # metres
AWAY = (0, 0, 0, 0)  # in place of a cell: the player has died, or has left the level
_MOST_STATES = 4  # of a cell

Cell = tuple[int, ...]
State = frozenset[str]  # the rare things that were touched, and the colliders that changed


def cell_of(feet: Sequence[float] | np.ndarray) -> Cell:
    return math.floor(feet[0] / CELL), math.floor(feet[1] / CELL + 0.37), math.floor(feet[2] / CELL + 0.01)


@dataclass(frozen=True, eq=False)
class Spot:
    """A moment of a run. Playing the run up to it gets back there, with all that had happened by then."""

    run: Run
    step: int
    state: State = frozenset()

    @property
    def feet(self) -> np.ndarray:
        return np.array(self.run.feet[self.step])

    @property
    def ticks(self) -> int:
        return self.run.clock[self.step]


@dataclass
class Archive:
    spots: dict[Cell, list[Spot]] = field(default_factory=dict)
    returns: Counter[tuple[Cell, State]] = field(default_factory=Counter)
    ways: set[tuple[Cell, Cell]] = field(default_factory=set)  # from one cell to the next that it stood in
    deaths: list[np.ndarray] = field(default_factory=list)
    closest: dict[str, tuple[float, Spot]] = field(default_factory=dict)  # by objective

    def add(self, run: Run, first: int, states: Mapping[int, State], *, is_lost: bool) -> int:
        """Take in a run from its step `first` on, and return how many cells or states were new.

        `states` has the state from each step at which it changed. A run that `is_lost` fell for ever.
        """
        state, last, news, teleports = frozenset[str](), None, 0, set(run.teleports)
        for step, (feet, is_grounded) in enumerate(zip(run.feet, run.grounded, strict=True)):
            state = states.get(step, state)
            if step in teleports and last is not None and step >= first and _is_respawn(run, last, step):
                self.deaths.append(np.array(run.feet[last]))
            if not is_grounded:
                continue
            if step >= first:
                news += self._keep(cell := cell_of(feet), Spot(run, step, state))
                if last is not None:
                    self.ways.add((cell_of(run.feet[last]), cell))
            last = step
        if last is not None and (run.end or is_lost):
            self.ways.add((cell_of(run.feet[last]), AWAY))
            if not run.leads_to:
                self.deaths.append(np.array(run.feet[last]))
        return news

    def measure(self, run: Run, objectives: Collection[Objective], middle: np.ndarray) -> bool:
        """Note how near a run came to the objectives. True if it came much nearer to one than any before."""
        steps = [number for number, step in enumerate(run.steps) if step.at and any(run.feet[number])]
        if not (steps and objectives):
            return False
        tree, is_nearer = KDTree(np.array(run.feet)[steps] + middle), False
        for each, gap, row in zip(objectives, *tree.query([o.position for o in objectives]), strict=True):
            known = self.closest.get(each.name, (math.inf,))[0]
            is_nearer |= gap < known - CELL
            if gap < known:
                self.closest[each.name] = float(gap), Spot(run, steps[row])
        return is_nearer

    def all_spots(self) -> Iterator[tuple[Cell, Spot]]:
        return ((cell, spot) for cell, spots in self.spots.items() for spot in spots)

    @property
    def stood(self) -> np.ndarray:
        return np.array([spots[0].run.feet[spots[0].step] for spots in self.spots.values()]).reshape(-1, 3)

    def _keep(self, cell: Cell, spot: Spot) -> bool:
        """A cell keeps its quickest spot, and those that have more to their name."""
        spots = self.spots.setdefault(cell, [])
        if any(each.state >= spot.state and each.ticks <= spot.ticks for each in spots):
            return False
        is_new = not spots
        kept = [each for each in spots if not (spot.state >= each.state and spot.ticks < each.ticks)]
        quickest, *others = sorted([*kept, spot], key=lambda each: each.ticks)
        spots[:] = [quickest, *sorted(others, key=lambda each: -len(each.state))[: _MOST_STATES - 1]]
        return is_new


def _is_respawn(run: Run, stood: int, step: int) -> bool:
    """Whether the game put the player back, after a fall or to its start, rather than onwards."""
    has_fallen = run.feet[step - 1][1] < run.feet[stood][1] - 2 * CELL
    return has_fallen or math.dist(run.feet[step], run.feet[0]) < 2 * CELL
