"""From an actor's real numbers to the cells that are on: rounding, repair, and a search of the neighbours."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from anna_drag.decay import decayed
from anna_drag.network import Costs
from anna_drag.settings import DragSettings, Mode
from anna_drag.traffic import HISTORY

REPAIR_MARGIN, SCORING_MARGIN = 0.05, 0.02  # added to the estimated macro load

OfRows = Callable[[np.ndarray, np.ndarray], np.ndarray]


def estimate_share(slot: float, slots: float) -> float:
    """Return the chance that hybrid mode scores by the estimate alone, at `slot` of a run of `slots`."""
    return min(1.0, decayed("linear", 3, 0, slot, HISTORY, 0.75 * slots))


@dataclass(frozen=True)
class Refiner:
    costs: Costs
    loads: OfRows  # from rates and actions
    values: OfRows  # from the agent's states, which are rates and then the cells that were on, and actions
    settings: DragSettings

    def refine(self, mode: Mode, states: np.ndarray, proposals: np.ndarray) -> np.ndarray:
        """Turn the actor's proposals into on-off actions. The caller must have resolved hybrid mode."""
        on = proposals.round().clip(0, 1).astype(np.float32)
        if mode == "round":
            return on
        rows, cells = on.shape
        rates = states[:, :cells]
        on = self.repair(rates, on)
        for _ in range(self.settings.search_rounds):
            candidates = self.candidates(rates, on)
            scores = self.scores(mode, states.repeat(candidates.shape[1], 0), candidates.reshape(-1, cells))
            if not (best := scores.reshape(rows, -1).argmax(1)).any():
                break
            on = candidates[np.arange(rows), best]
        return on

    def candidates(self, rates: np.ndarray, on: np.ndarray) -> np.ndarray:
        """Return each action followed by its neighbours, as (rows, candidates, cells).

        While the macro cell is busy, no single switch can relieve a small cell that is about to fill up.
        So `swaps` adds the neighbours of the action with its busiest cell asleep.
        """
        cells = on.shape[1]
        found = np.abs(on[:, None] - np.eye(cells + 1, cells, -1, np.float32))
        if not self.settings.swaps:
            return found
        relieved = on.copy()
        relieved[np.arange(len(on)), (rates * on).argmax(1)] = 0
        return np.concatenate([found, np.abs(relieved[:, None] - np.eye(cells, dtype=np.float32))], 1)

    def repair(self, rates: np.ndarray, on: np.ndarray) -> np.ndarray:
        """Wake the busiest sleeping cells while the macro cell seems to be full."""
        on, rows = on.copy(), np.arange(len(on))
        for _ in range(on.shape[1]):
            passed_on = rates[rows] * (1 - on[rows])
            full = self.loads(rates[rows], on[rows])[:, 0] + REPAIR_MARGIN >= self.costs.max_load
            full &= passed_on.max(1) > 0
            if not len(rows := rows[full]):
                break
            on[rows, passed_on[full].argmax(1)] = 1
        return on

    def scores(self, mode: Mode, states: np.ndarray, on: np.ndarray) -> np.ndarray:
        if mode == "critic":
            return self.values(states, on)
        rates, was_on = np.split(states, 2, 1)
        loads = self.loads(rates, on).astype(float)
        loads[:, 0] += SCORING_MARGIN
        loads[:, 1:] += self.settings.cell_margin
        reward = self.costs.reward(self.costs.cost(loads, on, was_on))
        # Q holds this slot's reward too, so "both" counts it twice: it is a blend, and no lookahead.
        return reward + self.settings.gamma * self.values(states, on) if mode == "both" else reward
