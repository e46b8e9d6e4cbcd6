"""The scene `drag`: copies of one mobile network, each with traffic of its own."""

import logging
from collections.abc import Mapping

import numpy as np
from gymnasium import spaces

import anna
from anna_drag.day_log import DayLog
from anna_drag.evaluation import Evaluation, observe
from anna_drag.network import Bill, Costs, Network
from anna_drag.picture import DayPicture
from anna_drag.settings import CellularSettings
from anna_drag.tabular import TabularQ
from anna_drag.traffic import HISTORY, open_traffic

log = logging.getLogger("anna.drag")

_BASELINE_SEED = 2**32  # beyond every seed that anna plays


def spaces_for(cells: int) -> tuple[spaces.Dict, spaces.MultiBinary]:
    shapes = {"loads": (cells + 1,), "on": (cells,), "rates": (HISTORY, cells)}
    parts: dict[str, spaces.Space] = {name: spaces.Box(0, 1, shape) for name, shape in shapes.items()}
    return spaces.Dict(parts), spaces.MultiBinary(cells)


class DragScene(anna.SimpleScene):
    """A mobile network that runs for ever. An episode is a day, and the next day continues from it."""

    headline_metrics = (
        *("cost", "cost_ratio_to_optimum", "cost_ratio_to_all_on"),
        *("power", "switching", "delay", "macro_at_cap"),
    )
    always_drawn = True

    def __init__(self, context: anna.SceneContext) -> None:
        settings = context.settings or CellularSettings()
        if context.run.action_repeat != 1:
            raise anna.InputError("drag takes one decision for each slot.", "Leave out --action-repeat.")
        self._context = context
        self._sources = sources = open_traffic(settings)
        self._traffic = sources.evaluation if context.purpose == "eval" else sources.training
        costs = Costs.of(self._traffic.cells, settings.cost, settings.max_load)
        self.network = Network(costs, settings.site)
        self.observation_space, self.action_space = spaces_for(costs.cells)
        self.games = context.run.num_envs or 1
        self.episode_limit = self._traffic.day
        pinned = {"cost": settings.cost, "max_load": settings.max_load, "trained_on": sources.trained_on}
        self.pinned = {f"cellular.{key}": value for key, value in pinned.items() if value is not None}
        self._day_log = (
            DayLog(self.network, context.log_dir / "days.csv") if context.purpose == "train" else None
        )
        self._evaluations: dict[tuple[int, int, int], Evaluation] = {}
        self._picture: DayPicture | None = None

    def start(self) -> None:
        if self._sources.overlap and self._context.purpose == "eval":
            raise anna.InputError(
                "The model trained on some of the slots that held_out now gives to evaluation.",
                "Lower held_out to what it was in training.",
            )
        for remark in self._sources.remarks:
            log.info("%s", remark)
        if self.network.costs.mode == "throughput":
            log.warning(
                "Under the throughput cost an overloaded macro cell is free, so all off tends to win."
            )

    def reset(self, seed: int) -> anna.Step:
        self._streams = [self._traffic.slots(seed + game) for game in range(self.games)]
        self._history = np.stack([self._next_rates() for _ in range(HISTORY)], 1)
        self._on = np.ones((self.games, self._traffic.cells))
        self._bills: list[Bill] = []
        if self._day_log:
            self._day_log.begin()
        return anna.Step.first(observe(self.network, self._history, self._on), self.games)

    def step(self, actions: np.ndarray) -> anna.Step:
        network, rates, on = self.network, self._next_rates(), (actions > 0.5).astype(float)
        self._bills.append(network.costs.bill(network.loads(rates, on), on, self._on))
        self._history, self._on = np.concatenate([self._history[:, 1:], rates[:, None]], 1), on
        step = anna.Step.first(observe(network, self._history, on), self.games)
        step.reward[:] = network.costs.reward(self._bills[-1].cost)
        if self._day_log:
            self._day_log.add(rates[0], on[0])
        if len(self._bills) == self._traffic.day:
            step.truncated[:], step.final_obs = True, step.obs
            step.metrics = dict(zip(Bill._fields, np.mean(self._bills, 0), strict=True))
            self._bills = []
            if self._day_log:
                self._day_log.end_day()
        return step

    def evaluate(self, policy: anna.Policy, episodes: int, seed: int, max_steps: int | None) -> anna.Episodes:
        costs = self.network.costs
        if (own := getattr(policy, "costs", None) or costs) != costs:
            raise anna.MisfitError(
                f"The model estimates the {own.mode} cost with loads up to {own.max_load:.4g}, "
                f"but the scene charges the {costs.mode} cost with loads up to {costs.max_load:.4g}.",
                "Leave out cost and max_load, or train a model with them.",
            )
        evaluation = self._evaluation(episodes, seed, max_steps)
        plan = evaluation.play(policy)
        if self._picture:
            self._picture.show(evaluation, plan)
        return evaluation.days(plan)

    def baselines(self, episodes: int, seed: int, max_steps: int | None) -> Mapping[str, anna.Policy | str]:
        q_learning = TabularQ(self.network, self._sources.training, _BASELINE_SEED + seed)
        return self._evaluation(episodes, seed, max_steps).baselines(q_learning)

    def summarise(self, episodes: anna.Episodes, common: Mapping[str, float]) -> Mapping[str, float]:
        return {"score": float(episodes.returns.mean())}

    def record(self) -> DayPicture:
        self._picture = DayPicture(self._traffic.day)
        return self._picture

    def _next_rates(self) -> np.ndarray:
        return np.array([next(stream) for stream in self._streams])

    def _evaluation(self, days: int, seed: int, max_steps: int | None) -> Evaluation:
        """Return the evaluation for these days. With a trace it may be shorter, as no day is repeated."""
        traffic = self._sources.evaluation
        most = traffic.length or days * traffic.day
        day = min(traffic.day, max_steps or traffic.day, most)
        if (key := (min(days, most // day), day, seed)) not in self._evaluations:
            self._evaluations = {key: Evaluation(self.network, traffic.take(seed, key[0] * day), day)}
        return self._evaluations[key]
