"""What `ppo` and `bc` share: the network and its optimiser, so that either can go on from the other."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO

from anna import Demonstrations, FeedForward, Learner, LearnerContext, Policy
from anna.plugins.ppo.cloning import Cloner
from anna.plugins.ppo.settings import NetworkSettings, Towers
from anna.plugins.ppo.update import Measures, clip_gradient
from anna.rl.networks.actor_critic import ACTIVATIONS, ActorCritic, ActorPolicy
from anna.rl.networks.memory import MemoryExtractor, RecurrentActorCritic, RecurrentPolicy
from anna.rl.sb3.feed_forward import feed_forward_of
from anna.rl.sb3.model import SpacesOnly, check_spaces, choose_device, policy_name, weights_of, zip_members
from anna.rl.threads import torch_threads
from anna.rl.updates.flat_adam import FlatAdam

_SHARED_WITH_SB3 = {
    *("learning_rate", "n_epochs", "gamma", "gae_lambda", "clip_range", "ent_coef", "vf_coef"),
    *("max_grad_norm", "target_kl", "normalize_advantage"),
}


class ActorLearner(Learner):
    def __init__(self, context: LearnerContext, settings: NetworkSettings, learning_rate: float) -> None:
        self.model = _stock_model(context, settings)
        policy, self._observations = self.model.policy, context.observation_space
        self.optimizer = FlatAdam(policy.parameters(), learning_rate, eps=1e-5)
        policy.optimizer = self.optimizer  # type: ignore[assignment]
        self.network = (
            RecurrentActorCritic(policy, self._observations, settings.memory_span)
            if settings.memory
            else ActorCritic(policy, self._observations)
        )
        self.cloner: Cloner | None = None
        self._seed = context.seed

    def take_demonstrations(self, demonstrations: Demonstrations) -> None:
        self.cloner = Cloner(self.network, self.optimizer, demonstrations)

    def clone_once(
        self, cloning: Iterator[tuple[int, Measures]], learning_rate: float
    ) -> tuple[int, Measures]:
        """Take one step down the next of `Cloner.gradients`, and return its size and its measures."""
        cloned = next(cloning)
        self.optimizer.lr = learning_rate
        clip_gradient(self.optimizer, 1.0)
        self.optimizer.step()
        return cloned

    def policy(self, *, sample: bool, seed: int) -> Policy:
        kind = RecurrentPolicy if isinstance(self.network, RecurrentActorCritic) else ActorPolicy
        return kind(self.network, np.random.default_rng(seed) if sample else None)

    def weights(self) -> dict[str, Any]:
        return weights_of(self.model)

    def load_weights(self, weights: Mapping[str, Any]) -> None:
        self.model.policy.load_state_dict(weights)

    def state_dict(self) -> dict[str, Any]:
        return {"optimizer": self.optimizer.state_dict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.optimizer.load_state_dict(state["optimizer"])

    def feed_forward(self) -> FeedForward | None:
        network = feed_forward_of(self.model.policy, self._observations)
        return network and replace(network, masked=self.network.has_mask)

    def extra_files(self) -> dict[str, bytes]:
        return {} if isinstance(self.network, RecurrentActorCritic) else zip_members(self.model)


def _stock_model(context: LearnerContext, settings: NetworkSettings) -> PPO:
    """Build the Stable-Baselines3 PPO model that holds the policy, so that SB3 can load the saved zip."""
    check_spaces(context)
    layers = settings.net_arch
    towers = layers if isinstance(layers, Towers) else Towers(pi=layers, vf=layers)
    memory = {
        "features_extractor_class": MemoryExtractor,
        "features_extractor_kwargs": {"size": settings.memory, "span": settings.memory_span},
    }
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
                **(memory if settings.memory else {}),
            },
            **settings.model_dump(include=_SHARED_WITH_SB3),
        )
    del model.policy_kwargs["optimizer_class"]  # so that SB3 uses its default Adam if it loads the model
    return model
