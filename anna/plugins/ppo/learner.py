"""PPO's training loop: collect a rollout of steps from the scene, then update the policy from it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO

from anna import FeedForward, Learner, LearnerContext, Policy, Run, Scene, Step
from anna.plugins.ppo.rollout import Decision, RewardScale, Rollout
from anna.plugins.ppo.settings import PPOSettings, Towers
from anna.plugins.ppo.update import Updater
from anna.rl.networks.actor_critic import ACTIVATIONS, ActorCritic, ActorPolicy
from anna.rl.sb3.feed_forward import feed_forward_of
from anna.rl.sb3.model import SpacesOnly, check_spaces, choose_device, policy_name, weights_of, zip_members
from anna.rl.threads import torch_threads
from anna.rl.updates.flat_adam import FlatAdam
from anna.toolkit.playing import opening_of

_SHARED_WITH_SB3 = {
    *("learning_rate", "n_epochs", "gamma", "gae_lambda", "clip_range", "ent_coef", "vf_coef"),
    *("max_grad_norm", "target_kl", "normalize_advantage"),
}


class PPOLearner(Learner):
    def __init__(self, context: LearnerContext) -> None:
        self.settings: PPOSettings = context.settings or PPOSettings()
        self.model = _stock_model(context, self.settings)
        optimizer = FlatAdam(self.model.policy.parameters(), self.settings.learning_rate, eps=1e-5)
        self.network = ActorCritic(self.model.policy, context.observation_space)
        self.updater = Updater(self.network, optimizer, self.settings, context.cpu_threads)
        self.model.policy.optimizer = optimizer  # type: ignore[assignment]
        self._reward_scale = RewardScale(self.settings.gamma)
        self._seed = context.seed
        self._observations = context.observation_space

    def learn(self, scene: Scene, run: Run) -> None:
        settings = self.settings
        n_steps, batch_size = settings.sizes(scene.rows, run.stage_steps)
        scale = self._reward_scale if settings.normalize_reward else None
        rng = np.random.default_rng([self._seed, run.seed, run.steps])
        first = scene.reset(run.seed)
        latest = [opening_of(first, rows) for rows in scene.groups]

        with torch_threads(1):  # idle torch threads busy-wait on cores that the environments need
            while run.remaining:
                progress = run.progress
                rollout = self._collect(scene, run, latest, n_steps, rng)
                latest = list(rollout.outcomes[-scene.group_count :])
                with run.timed("learning"):
                    experience = rollout.experience(
                        self.updater.values, settings.gamma, settings.gae_lambda, scale
                    )
                    metrics = self.updater.update(experience, batch_size, progress, rng)
                run.tick(0, metrics)

    def _collect(
        self, scene: Scene, run: Run, latest: list[Step], n_steps: int, rng: np.random.Generator
    ) -> Rollout:
        """Collect a rollout. Each group of environments steps while the next group's actions are chosen."""
        distribution = self.network.distribution
        decisions: list[Decision] = []
        outcomes: list[Step] = []

        def decide(group: int, seen: Step) -> None:
            with run.timed("inference"):
                outputs = self.network.outputs(seen.obs)
                draws = distribution.sample(outputs, rng)
                actions = distribution.actions(draws)
            scene.send(actions, group)
            decisions.append(Decision(seen, outputs, draws))

        for group, seen in enumerate(latest):
            decide(group, seen)
        while in_play := decisions[len(outcomes) :]:
            steps = sum(decision.steps for decision in in_play)
            goes_on = len(decisions) < n_steps * scene.group_count and steps < run.remaining
            for group in range(scene.group_count):
                outcomes.append(scene.receive(group))
                if goes_on:
                    decide(group, outcomes[-1])
            run.tick(steps)
        return Rollout(decisions, outcomes, scene.group_count)

    def policy(self, *, sample: bool, seed: int) -> Policy:
        return ActorPolicy(self.network, np.random.default_rng(seed) if sample else None)

    def weights(self) -> dict[str, Any]:
        return weights_of(self.model)

    def load_weights(self, weights: Mapping[str, Any]) -> None:
        self.model.policy.load_state_dict(weights)

    def state_dict(self) -> dict[str, Any]:
        return {
            "optimizer": self.updater.optimizer.state_dict(),
            "reward_scale": self._reward_scale.state_dict(),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.updater.optimizer.load_state_dict(state["optimizer"])
        self._reward_scale.load_state_dict(state["reward_scale"])

    def feed_forward(self) -> FeedForward | None:
        return feed_forward_of(self.model.policy, self._observations)

    def extra_files(self) -> dict[str, bytes]:
        return zip_members(self.model)


def _stock_model(context: LearnerContext, settings: PPOSettings) -> PPO:
    """Build the Stable-Baselines3 PPO model that holds the policy, so that SB3 can load the saved zip."""
    check_spaces(context)
    layers = settings.net_arch
    towers = layers if isinstance(layers, Towers) else Towers(pi=layers, vf=layers)
    with torch.random.fork_rng(devices=[]), torch_threads(1):
        torch.manual_seed(context.seed)
        model = PPO(
            policy_name(PPO, context.observation_space),
            SpacesOnly(context),
            n_steps=64,  # sizes only SB3's own buffer, which stays empty
            device=choose_device(context),
            policy_kwargs={
                "net_arch": towers.model_dump(mode="json"),
                "activation_fn": ACTIVATIONS[settings.activation],
                "log_std_init": settings.log_std_init,
                "optimizer_class": lambda parameters, lr: None,  # anna's `FlatAdam` replaces it
            },
            **settings.model_dump(include=_SHARED_WITH_SB3),
        )
    del model.policy_kwargs["optimizer_class"]  # so that SB3 uses its default Adam if it loads the model
    return model
