"""Writes `days.csv`: the daily cost of the first copy of the network during training."""

import csv
from pathlib import Path

import numpy as np

from anna_drag.network import Network
from anna_drag.oracles import MOST_CELLS, Oracles


class DayLog:
    """Logs each day's cost beside its optimum, which starts from the same cells as the agent did."""

    def __init__(self, network: Network, path: Path) -> None:
        self._network, self._path = network, path
        self._oracles = Oracles(network) if network.costs.cells <= MOST_CELLS else None
        self.begin()

    def begin(self) -> None:
        self._day = max(0, len(self._path.read_bytes().splitlines()) - 1) if self._path.exists() else 0
        self._start = np.ones(self._network.costs.cells)
        self._slots: list[tuple[np.ndarray, np.ndarray]] = []

    def add(self, rates: np.ndarray, on: np.ndarray) -> None:
        self._slots.append((rates, on))

    def end_day(self) -> None:
        rates, plan = map(np.array, zip(*self._slots, strict=True))
        plans = [(plan, self._start), (np.ones_like(plan), None)]
        if self._oracles:
            plans.append((self._oracles.optimum(rates, self._start), self._start))
        costs = [f"{self._network.bill(rates, *each).cost.mean():.2f}" for each in plans]
        self._day, self._start, self._slots = self._day + 1, plan[-1], []
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a", newline="") as file:
            header = [] if file.tell() else [["day", "cost", "all_on", "optimum"][: 1 + len(costs)]]
            csv.writer(file).writerows([*header, [self._day, *costs]])
