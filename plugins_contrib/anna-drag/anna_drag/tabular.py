"""The baseline that learns: tabular Q-learning on the last slot's total traffic."""

from collections.abc import Mapping

import numpy as np

from anna_drag.network import Network
from anna_drag.traffic import HISTORY, Traffic

_STREAMS, _SLOTS = 100, 2000
_MOST_ASLEEP = 24
_EXPLORATION = 0.3
_RATE_FALL = 0.7  # a value's learning rate is its visits to the power of minus this


class TabularQ:
    """A Q-learning baseline. It sees total traffic and how many cells sleep, and picks how many will.

    Cells fall asleep in a fixed order, by what they save for the load that they pass on. With all 2^N
    actions in its table it would learn far less in the same time.
    """

    needs = "observation"

    def __init__(
        self, network: Network, traffic: Traffic, seed: int, levels: int = 24, gamma: float = 0.3
    ) -> None:
        rates = np.stack([traffic.take(seed + index, _SLOTS)[HISTORY - 1 :] for index in range(_STREAMS)], 1)
        costs, sample = network.costs, rates[:, :10].reshape(-1, traffic.cells)
        saving = costs.small_cells(sample.clip(0, costs.max_load)).mean(0)
        ranks = np.argsort(np.argsort(-saving / (1e-9 + sample.mean(0) * network.burden)))
        counts = np.arange(min(traffic.cells, _MOST_ASLEEP) + 1)
        self._actions = (ranks >= counts[:, None]).astype(np.int8)
        self._edges = np.quantile(rates.sum(-1), np.linspace(0, 1, levels + 1)[1:-1])
        self._values = np.zeros((levels, len(counts), len(counts)))
        self._learn(network, rates, gamma, np.random.default_rng(seed))

    def act(self, obs: Mapping[str, np.ndarray], starts: np.ndarray) -> np.ndarray:
        asleep = (obs["on"] == 0).sum(1).clip(max=len(self._actions) - 1)
        return self._actions[self._values[self._level(obs["rates"][:, -1]), asleep].argmax(1)]

    def _level(self, rates: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._edges, rates.sum(-1))

    def _learn(self, network: Network, rates: np.ndarray, gamma: float, random: np.random.Generator) -> None:
        values, visits, levels = self._values, np.zeros(self._values.shape), self._level(rates)
        asleep = np.zeros(_STREAMS, int)
        for slot in range(1, len(rates)):
            chosen = values[levels[slot - 1], asleep].argmax(1)
            exploring = random.random(_STREAMS) < _EXPLORATION
            chosen[exploring] = random.integers(len(self._actions), size=exploring.sum())
            on = self._actions[chosen]
            cost = network.costs.cost(network.loads(rates[slot], on), on, self._actions[asleep])
            target = network.costs.reward(cost) + gamma * values[levels[slot], chosen].max(1)
            entries = levels[slot - 1], asleep, chosen
            np.add.at(visits, entries, 1)
            repeats = np.zeros(values.shape)
            np.add.at(repeats, entries, 1)
            rate = np.minimum(visits[entries] ** -_RATE_FALL, 1 / repeats[entries])
            np.add.at(values, entries, rate * (target - values[entries]))
            asleep = chosen
        values[visits == 0] = -np.inf
