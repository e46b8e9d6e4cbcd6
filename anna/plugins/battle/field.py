"""One battle of MAgent2's `battle_v4`, stepped with arrays, not per-agent dicts. A cycle is one step."""

from typing import Any

import numpy as np
from magent2.environments import battle_v4
from magent2.environments.battle import battle
from scipy.spatial.distance import cdist

from anna.plugins.battle.actions import CENTRE, FRIEND_HP, STAY, mirror_actions, mirror_views
from anna.plugins.battle.settings import Rewards, Side

WINNING_LEAD = 5
_KILL_THRESHOLD = 4.5  # the published evaluation counts any reward above this as a kill
_ENGINE_SEEDS = 2**31 - 2  # MAgent2 treats the seeds 0 and 1 alike, so seeds start at 1


class Army:
    """The agents of one side. Each agent keeps its slot, an index in the arrays, for the whole battle."""

    enemy: "Army"

    def __init__(self, field: "Battlefield", side: Side, handle: Any) -> None:
        self.field = field
        self.side = side
        self.size: int = field.world.get_num(handle)
        self._world, self._handle = field.world, handle
        self.reset()

    def reset(self) -> None:
        self.slots = np.arange(self.size)  # indices of the agents that were alive when the last cycle began
        self.alive = np.ones(self.size, bool)
        self.rewards = np.zeros(self.size, np.float32)
        self.total_reward = 0.0
        self.kills_by_reward = 0
        self.losses = 0
        self.orders = np.full(self.size, STAY, np.int32)
        self._views: np.ndarray | None = None

    def views(self, seen_as: Side) -> np.ndarray:
        """Return this cycle's observation for each agent in `slots`, mirrored if `seen_as` is the enemy."""
        if self._views is None:
            self._views = self._world.get_observation(self._handle)[0]
        return self._views if seen_as == self.side else mirror_views(self._views)

    def positions(self) -> np.ndarray:
        return self._world.get_pos(self._handle)

    def to_nearest_enemy(self) -> np.ndarray:
        """Return the (x, y) offset from each agent in `slots` to the nearest living enemy, seen or not."""
        own, others = self.positions(), self.enemy.positions()[self.enemy.alive[self.enemy.slots]]
        return others[cdist(own, others, "sqeuclidean").argmin(1)] - own

    def order(self, actions: np.ndarray, seen_as: Side) -> None:
        """Set the next action of each agent in `slots`. The actions of dead agents are ignored."""
        self.orders[self.slots] = actions if seen_as == self.side else mirror_actions(actions)

    def send_orders(self) -> None:
        self.slots = self.alive.nonzero()[0]
        self._world.set_action(self._handle, self.orders[self.slots])

    def read_results(self) -> None:
        """Read the last cycle's rewards and deaths. Deaths cannot be inferred from rewards alone."""
        self.alive[self.slots] = self._world.get_alive(self._handle)
        self.losses = self.size - int(np.count_nonzero(self.alive))
        self.rewards[:] = 0
        self.pay(self._world.get_reward(self._handle))
        self.kills_by_reward += int(np.count_nonzero(self.rewards > _KILL_THRESHOLD))
        self._views = None

    def pay(self, rewards: np.ndarray) -> None:
        """Add `rewards` to the last cycle's rewards of the agents in `slots`."""
        self.rewards[self.slots] += rewards
        self.total_reward += float(rewards.sum())

    @property
    def has_won(self) -> bool:
        """Whether the army leads by `WINNING_LEAD` kills, or by its own size if that is smaller."""
        return self.enemy.losses - self.losses >= min(WINNING_LEAD, self.size)

    def figures(self) -> dict[str, float]:
        enemy = self.enemy
        return {
            "draw_rate": not (self.has_won or enemy.has_won),
            "opponent_win_rate": enemy.has_won,
            "kills": enemy.losses,
            "losses": self.losses,
            "kills_by_reward": self.kills_by_reward,
            "opponent_return": enemy.total_reward / enemy.size,
            "reward_gap": self.total_reward / self.size - enemy.total_reward / enemy.size,
        }


class Battlefield:
    """One battle between two armies. `place` is its index among the battles played together.

    `battle_v4` has a bug: a reset counts the armies before it places them, so in the first cycle blue
    carries out red's actions. Published scores include that, and `as_published` keeps it.
    """

    def __init__(
        self, map_size: int, rewards: Rewards, place: int = 0, *, as_published: bool = False
    ) -> None:
        self.map_size, self.place = map_size, place
        self._env = battle_v4.parallel_env(
            map_size=map_size, **rewards.model_dump(include=set(battle.default_reward_args))
        )
        self._env.reset()
        self._blue_opens_as_red = as_published and not self._env.team_sizes[0]
        self.world = self._env.env
        self.observation_space = self._env.observation_space("blue_0")
        self.action_space = self._env.action_space("blue_0")
        self.state_space = self._env.state_space
        self.red = Army(self, "red", self._env.handles[0])
        self.blue = Army(self, "blue", self._env.handles[1])
        self.red.enemy, self.blue.enemy = self.blue, self.red
        self.reset(0)

    def army(self, side: Side) -> Army:
        return self.blue if side == "blue" else self.red

    def reset(self, seed: int | None, scatter: float = 0) -> None:
        """Start a battle, from random positions with probability `scatter`. A None seed does not reseed."""
        if seed is not None:
            self.world.set_seed(1 + seed % _ENGINE_SEEDS)
            self.rng = np.random.default_rng(seed)
        self.world.reset()
        if scatter and self.rng.random() < scatter:
            for handle in self._env.handles:
                self.world.add_agents(handle, "random", n=self.red.size)
        else:
            self._env.generate_map()
        self.red.reset()
        self.blue.reset()
        self.cycles = self.quiet_cycles = 0
        self.wiped_out = False

    def fight(self) -> None:
        """Play one cycle. Agents that die are removed a cycle later, so they get a final observation."""
        losses = self.red.losses + self.blue.losses
        self.world.clear_dead()
        if self._blue_opens_as_red and not self.cycles:
            self.blue.orders[:] = self.red.orders
        self.red.send_orders()
        self.blue.send_orders()
        self.wiped_out = self.world.step()
        self.red.read_results()
        self.blue.read_results()
        self.cycles += 1
        self.quiet_cycles = self.quiet_cycles + 1 if self.red.losses + self.blue.losses == losses else 0

    def state(self, side: Side = "blue") -> np.ndarray:
        """Return the global state, indexed by x, y and channel. For red, it is mirrored and teams swap."""
        state = self._env.base_state.copy()
        own = self.army(side)
        for army, channel in ((own.enemy, 1), (own, 3)):
            living = army.alive[army.slots]
            x, y = army.positions()[living].T
            x = x if side == "blue" else len(state) - 1 - x
            state[x, y, channel] = 1
            state[x, y, channel + 1] = army.views(army.side)[living, CENTRE, CENTRE, FRIEND_HP]
        return state
