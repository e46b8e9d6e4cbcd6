"""The mobile network's loads and their costs. Arrays may have any axes before the axis of cells."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from anna_drag.settings import CostMode

MACRO_CAPACITY = 3  # in small cells
SWITCHING_COST = 100
_OFFLOAD = (0.7667, 0.7476, 0.5798, 0.7856, 0.7317, 0.3986, 0.5497, 0.7269, 0.7855, 0.7124)
_OFFLOAD_RANGE = (0.38, 0.87)
_IDLE_POWER, _LOAD_POWER, _MACRO_POWER = 160, 216, 1080
_DELAY_WEIGHT, _THROUGHPUT_WEIGHT = 50, 400


class Bill(NamedTuple):
    cost: np.ndarray
    power: np.ndarray
    switching: np.ndarray
    delay: np.ndarray
    macro_at_cap: np.ndarray


@dataclass(frozen=True)
class Costs:
    """The cost model that the scene and the agent share. Arrays of loads start with the macro cell's."""

    cells: int
    mode: CostMode
    max_load: float

    @classmethod
    def of(cls, cells: int, mode: CostMode = "delay", max_load: float | None = None) -> Self:
        return cls(cells, mode, max_load or 1 - 150 / (4 * _reference_cost(cells, mode)))

    @property
    def reference(self) -> float:
        return _reference_cost(self.cells, self.mode)

    def small_cells(self, loads: np.ndarray) -> np.ndarray:
        """Return the cost of each small cell while it is on."""
        return _IDLE_POWER + _LOAD_POWER * loads + _service(self.mode, loads)

    def macro_cell(self, load: np.ndarray) -> np.ndarray:
        return _MACRO_POWER * load + MACRO_CAPACITY * _service(self.mode, load)

    def cost(self, loads: np.ndarray, on: np.ndarray, was_on: np.ndarray) -> np.ndarray:
        loads = loads.clip(0, self.max_load)
        running = (on * self.small_cells(loads[..., 1:])).sum(-1) + self.macro_cell(loads[..., 0])
        return running + _switching(on, was_on)

    def bill(self, loads: np.ndarray, on: np.ndarray, was_on: np.ndarray) -> Bill:
        """Return the cost and its components, for loads that are already clipped."""
        small, macro = loads[..., 1:], loads[..., 0]
        return Bill(
            cost=self.cost(loads, on, was_on),
            power=(on * (_IDLE_POWER + _LOAD_POWER * small)).sum(-1) + _MACRO_POWER * macro,
            switching=_switching(on, was_on),
            delay=_service("delay", small).sum(-1) + MACRO_CAPACITY * _service("delay", macro),
            macro_at_cap=(macro >= self.max_load).astype(float),
        )

    def reward(self, cost: np.ndarray) -> np.ndarray:
        return (self.reference - cost) / abs(self.reference)


class Network:
    def __init__(self, costs: Costs, site: int = 0) -> None:
        self.costs = costs
        further = np.random.default_rng([site, 1]).uniform(*_OFFLOAD_RANGE, costs.cells)
        offload = np.concatenate([_OFFLOAD, further])[: costs.cells]
        self.burden = offload / MACRO_CAPACITY  # the macro load that a sleeping cell's traffic makes

    def loads(self, rates: np.ndarray, on: np.ndarray) -> np.ndarray:
        macro = ((1 - on) * rates) @ self.burden
        return np.concatenate([macro[..., None], on * rates], -1).clip(0, self.costs.max_load)

    def bill(self, rates: np.ndarray, plan: np.ndarray, start: np.ndarray | None = None) -> Bill:
        """Return the costs of each slot of a (slots, cells) plan. All cells start on, or as in `start`."""
        was_on = np.vstack([np.ones(self.costs.cells) if start is None else start, plan[:-1]])
        return self.costs.bill(self.loads(rates, plan), plan, was_on)


def _service(mode: CostMode, loads: np.ndarray) -> np.ndarray:
    return _DELAY_WEIGHT * loads / (1 - loads) if mode == "delay" else -_THROUGHPUT_WEIGHT * loads


def _switching(on: np.ndarray, was_on: np.ndarray) -> np.ndarray:
    return float(SWITCHING_COST) * (on > was_on).sum(-1)


def _reference_cost(cells: int, mode: CostMode) -> float:
    """Return the cost with every load at a half and every cell just switched on."""
    power = cells * (_IDLE_POWER + _LOAD_POWER / 2) + _MACRO_POWER / 2
    return float(power + cells * SWITCHING_COST + (cells + MACRO_CAPACITY) * _service(mode, np.array(0.5)))
