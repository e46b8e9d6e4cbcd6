"""Evaluation: one stretch of unseen traffic, which every policy plays and the oracles solve."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

import anna
from anna_drag.network import Network
from anna_drag.oracles import MOST_CELLS, Oracles
from anna_drag.traffic import HISTORY


def observe(network: Network, history: np.ndarray, on: np.ndarray) -> dict[str, np.ndarray]:
    """Return an agent's observation. `history` is (rows, slots, cells), and `on` is from its last slot."""
    parts = {"loads": network.loads(history[:, -1], on), "on": on, "rates": history}
    return {name: part.astype(np.float32) for name, part in parts.items()}


class Scripted:
    """Follows a plan, slot by slot."""

    def __init__(self, plan: np.ndarray) -> None:
        self._plan = iter(plan)

    def act(self, obs: Mapping[str, np.ndarray], starts: np.ndarray) -> np.ndarray:
        return next(self._plan)[None]


class Evaluation:
    """An evaluation on consecutive days. `traffic` begins with the history, and all cells start on."""

    def __init__(self, network: Network, traffic: np.ndarray, day: int) -> None:
        self.network, self.day = network, day
        self.rates = traffic[HISTORY:]
        self.all_on = np.ones_like(self.rates)
        self._traffic = traffic
        self._oracles = Oracles(network) if network.costs.cells <= MOST_CELLS else None

    @cached_property
    def optimum(self) -> np.ndarray | None:
        return self._oracles.optimum(self.rates) if self._oracles else None

    def play(self, policy: anna.Policy) -> np.ndarray:
        """Play a policy, and return the cells that it has on in each slot."""
        plan = np.ones((1 + len(self.rates), self.rates.shape[1]))
        for slot in range(len(self.rates)):
            obs = observe(self.network, self._traffic[None, slot : slot + HISTORY], plan[None, slot])
            plan[slot + 1] = policy.act(obs, np.array([slot % self.day == 0]))[0] > 0.5
        return plan[1:]

    def days(self, plan: np.ndarray) -> anna.Episodes:
        """Return a plan's days as episodes. Ratios divide by the mean over all days, so that they average."""
        bill = self.network.bill(self.rates, plan)
        by_slot = bill._asdict() | {"cells_on": plan.sum(1)}
        for name, other in (("optimum", self.optimum), ("all_on", self.all_on)):
            # Throughput can make a cost negative, and a ratio to that would rank policies backwards.
            if other is not None and (cost := self.network.bill(self.rates, other).cost.mean()) > 0:
                by_slot[f"cost_ratio_to_{name}"] = bill.cost / cost
        returns = self.network.costs.reward(bill.cost).reshape(-1, self.day).sum(1)
        metrics = {name: values.reshape(-1, self.day).mean(1) for name, values in by_slot.items()}
        return anna.Episodes(returns, np.full(len(returns), self.day), metrics=metrics)

    def baselines(self, q_learning: anna.Policy) -> dict[str, anna.Policy | str]:
        oracles, optimum = self._oracles, self.optimum
        reason = f"{self.network.costs.cells} cells have too many actions to try; the limit is {MOST_CELLS}."
        return {
            "all_on": Scripted(self.all_on),
            "all_off": Scripted(1 - self.all_on),
            "best_fixed": Scripted(oracles.best_fixed(self.rates)) if oracles else reason,
            "q_learning": q_learning,
            "myopic": Scripted(oracles.myopic(self.rates)) if oracles else reason,
            "optimum": reason if optimum is None else Scripted(optimum),
        }
