"""QMIX and VDN: one Q-network for all agents, trained through a mixer on the team's reward."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import torch
from gymnasium import Space
from torch import Tensor, nn
from torch.nn import functional

from anna import LearnerContext, MisfitError, Run, Scene
from anna.plugins.qmix.mixers import MonotonicMixer, Sum
from anna.plugins.qmix.replay import Cycles, TeamReplay, TeamTransitions
from anna.plugins.qmix.settings import QMIXSettings, VDNSettings
from anna.rl.networks.q_network import QNetwork
from anna.rl.off_policy import placed, seeded
from anna.rl.q_learner import QLearner
from anna.rl.updates.fused_adam import FusedAdam
from anna.rl.updates.targets import Target


class Team(nn.Module):
    def __init__(self, agent: QNetwork, mixer: nn.Module) -> None:
        super().__init__()
        self.agent = agent
        self.mixer = mixer

    def forward(self, cycles: Cycles, actions: Tensor) -> Tensor:
        """Return the team's Q-value for each step in `cycles`, given the action of each living agent.

        An agent's Q-value is the network's output divided by the team's size. Outputs then have the scale of
        one agent's rewards in any team, and do not vanish in the optimiser's noise when the team is large.
        """
        chosen = self.agent(cycles.obs).gather(1, actions[:, None])[:, 0]
        alive, sizes = (torch.as_tensor(each, device=chosen.device) for each in (cycles.alive, cycles.sizes))
        values = chosen.new_zeros(alive.shape).masked_scatter(alive, chosen) / sizes[:, None]
        return self.mixer(values, cycles.state, cycles.teams)


class VDNLearner(QLearner[TeamReplay]):
    network: Team
    default_settings: type[VDNSettings] = VDNSettings

    def __init__(self, context: LearnerContext) -> None:
        self.settings = settings = context.settings or self.default_settings()
        super().__init__(context, settings)
        with seeded(context.seed):
            self.network = placed(Team(self.make_agent(), self.make_mixer()), context.device)
        self.target = Target(self.network)
        self.optimizer = FusedAdam(
            self.network.parameters(), settings.learning_rate, max_grad_norm=settings.max_grad_norm
        )

    def make_mixer(self) -> nn.Module:
        return Sum()

    def state_to_mix(self, offered: Space | None) -> Space | None:
        return None

    def make_memory(self) -> TeamReplay:
        return TeamReplay(self.context.observation_space, self.settings.buffer_size, self.settings.storage)

    def check_room(self) -> None:
        self.make_memory().fit(self.context.teams, self.state_to_mix(self.context.state_space))

    def learn(self, scene: Scene, run: Run) -> None:
        self.memory.fit(scene.teams, self.state_to_mix(scene.state_space))
        self._pace = self.settings.for_team(max(Counter(scene.teams).values()))
        super().learn(scene, run)

    @torch.no_grad()
    def targets(self, batch: TeamTransitions) -> Tensor:
        """Return the TD targets. The online network picks next actions, and the target network rates them."""
        device = next(self.network.parameters()).device
        targets = torch.tensor(batch.rewards, device=device)
        if batch.goes_on.any():
            picks = self.network.agent(batch.following.obs).argmax(1)
            ahead = self.target.network(batch.following, picks)
            targets[torch.as_tensor(batch.goes_on, device=device)] += self.settings.gamma * ahead
        return targets

    def update(self, progress: float) -> None:
        settings = self.settings
        batch = self.memory.sample(settings.batch_size, self.rng)
        self.phases.lap("sample")
        targets = self.targets(batch)
        self.phases.lap("targets")
        values = self.network(batch.now, torch.as_tensor(batch.actions, device=targets.device))
        loss = functional.mse_loss(values, targets)
        self.phases.lap("forward")
        self.optimizer.lr = settings.learning_rate * settings.rate_share(progress)
        self.optimizer.descend(loss)
        self.phases.lap("descent")
        figures = {"loss": loss.item(), "q": values.mean().item(), "learning_rate": self.optimizer.lr}
        self.note({f"train/{name}": value for name, value in figures.items()})

    def move_targets(self, tau: float) -> None:
        self.target.follow(tau)

    def state_dict(self) -> dict[str, Any]:
        own = {"target": self.target.network.state_dict(), "optimizer": self.optimizer.state_dict()}
        return super().state_dict() | own

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self.target.network.load_state_dict(state["target"])
        self.optimizer.load_state_dict(state["optimizer"])


class QMIXLearner(VDNLearner):
    default_settings = QMIXSettings

    def make_mixer(self) -> nn.Module:
        state_space = self.state_to_mix(self.context.state_space)
        return MonotonicMixer(state_space, self.settings.mixer_width, self.settings.hypernet_width)

    def state_to_mix(self, offered: Space | None) -> Space:
        if offered is None:
            raise MisfitError(
                "qmix needs a global state, and this scene has none.",
                "Give it a `state_space` and a state, or use vdn, which needs neither.",
            )
        return offered
