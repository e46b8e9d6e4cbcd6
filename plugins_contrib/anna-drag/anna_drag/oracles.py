"""Oracles: exact plans that know the real rates in advance. Each oracle tries all 2^N actions."""

from collections.abc import Iterator

import numpy as np

from anna_drag.network import SWITCHING_COST, Network

MOST_CELLS = 14


class Oracles:
    """Computes (slots, cells) plans. Action number i has cell c on if bit c of i is set."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._bits = 1 << np.arange(network.costs.cells)
        self._on = (np.arange(2 * self._bits[-1])[:, None] & self._bits > 0).astype(float)
        self._off = 1 - self._on

    def best_fixed(self, rates: np.ndarray) -> np.ndarray:
        return self._on[np.full(len(rates), np.argmin(sum(self._running_costs(rates))))]

    def myopic(self, rates: np.ndarray) -> np.ndarray:
        chosen = [len(self._on) - 1]
        for costs in self._running_costs(rates):
            chosen.append(int(np.argmin(costs + SWITCHING_COST * (self._on @ self._off[chosen[-1]]))))
        return self._on[chosen[1:]]

    def optimum(self, rates: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """Return the cheapest plan, by backward dynamic programming over the previous action."""
        to_come, choices = np.zeros(len(self._on)), []
        for costs in self._running_costs(rates[::-1]):
            to_come, choice = self._with_switching(costs + to_come)
            choices.append(choice)
        chosen = [len(self._on) - 1 if start is None else int(start @ self._bits)]
        for choice in reversed(choices):
            chosen.append(choice[chosen[-1]])
        return self._on[chosen[1:]]

    def _running_costs(self, rates: np.ndarray) -> Iterator[np.ndarray]:
        """For each slot, what every action costs before switching."""
        costs = self._network.costs
        small = costs.small_cells(np.minimum(rates, costs.max_load))
        for own, burdens in zip(small, rates * self._network.burden, strict=True):
            yield self._on @ own + costs.macro_cell(np.minimum(self._off @ burdens, costs.max_load))

    def _with_switching(self, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Add switching costs, and return the least cost and the best action for each previous action.

        Switching is a sum over cells, so taking one cell at a time needs N·2^N steps in place of 4^N.
        """
        choice = np.arange(len(costs), dtype=np.uint16)
        for bit in self._bits:
            pairs, picks = costs.reshape(-1, 2, bit), choice.reshape(-1, 2, bit)
            asleep, awake = pairs[:, :1], pairs[:, 1:] + [[SWITCHING_COST], [0]]
            choice = np.where(awake < asleep, picks[:, 1:], picks[:, :1]).ravel()
            costs = np.minimum(asleep, awake).ravel()
        return costs, choice
