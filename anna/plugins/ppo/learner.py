"""PPO's training loop: collect a rollout of steps from the scene, then update the policy from it."""

import logging
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from anna import Demonstrations, InputError, LearnerContext, RolloutPlayer, Run, Scene, Step
from anna.plugins.ppo.actor import ActorLearner
from anna.plugins.ppo.rewards import Rewards
from anna.plugins.ppo.rollout import Decision, Rollout
from anna.plugins.ppo.settings import BCSettings, PPOSettings
from anna.plugins.ppo.update import Measures, Updater
from anna.rl.networks.memory import RecurrentActorCritic, with_state
from anna.rl.threads import torch_threads
from anna.toolkit.playing import join_steps, opening_of

log = logging.getLogger(__name__)

_STEPS_AT_ONCE = 2**19  # that a scene plays by itself, which Ctrl-C cannot interrupt


class PPOLearner(ActorLearner):
    def __init__(self, context: LearnerContext) -> None:
        self.settings: PPOSettings = context.settings or PPOSettings()
        super().__init__(context, self.settings, self.settings.learning_rate)
        self.updater = Updater(self.network, self.optimizer, self.settings, context.cpu_threads)
        self._rewards = Rewards(self.settings, context.observation_space, context.seed)
        self._recurrent = self.network if isinstance(self.network, RecurrentActorCritic) else None
        self._cloned_steps = 0

    def take_demonstrations(self, demonstrations: Demonstrations) -> None:
        super().take_demonstrations(demonstrations)
        if self._rewards.likeness:
            self._rewards.likeness.take(demonstrations)

    def learn(self, scene: Scene, run: Run) -> None:
        settings = self.settings
        if settings.gail and not self.cloner:
            raise InputError("ppo.gail needs recordings of every policy.", "Name them with --demos.")
        n_steps, batch_size = settings.sizes(scene.rows, run.stage_steps)
        rng = np.random.default_rng([self._seed, run.seed, run.steps])
        cloning = self.cloner.gradients(rng) if self.cloner else None
        first = scene.reset(run.seed)
        latest = [opening_of(first, rows) for rows in scene.groups]
        if recurrent := self._recurrent:
            latest = [_remembering(step, recurrent.blank_state(len(step.reward))) for step in latest]

        if player := self._player_of(scene):  # such a scene is so quick that learning would hold it up
            self.updater.use_kernels()

        with torch_threads(1):  # idle torch threads busy-wait on cores that the environments need
            if cloning:
                self._clone(cloning, run)
            while run.remaining:
                progress = run.progress
                if player:
                    rollout = self._let_play(player, run, latest, n_steps, rng)
                    latest = [rollout.outcomes[-1]]
                else:
                    rollout = self._collect(scene, run, latest, n_steps, rng)
                    latest = list(rollout.outcomes[-scene.group_count :])
                with run.timed("learning"):
                    rewards = partial(self._rewards, rollout, progress, rng)
                    experience = rollout.experience(
                        self.updater.values,
                        settings.gamma,
                        settings.gae_lambda,
                        rewards,
                        by_agent=bool(recurrent),
                    )
                    metrics = self.updater.update(experience, batch_size, progress, rng, cloning)
                run.tick(0, metrics | self._rewards.metrics)

    def _clone(self, cloning: Iterator[tuple[int, Measures]], run: Run) -> None:
        """Start from a clone of the recordings, once in a run. This takes none of the run's steps."""
        wanted, rate = self.settings.clone_steps, BCSettings().learning_rate
        if self._cloned_steps < wanted:
            log.info("Cloning the recordings first.")
        while self._cloned_steps < wanted and run.remaining:
            with run.timed("learning"):
                self._cloned_steps += self.clone_once(cloning, rate * (1 - self._cloned_steps / wanted))[0]
            if self._cloned_steps >= wanted:
                self.optimizer.forget()
            run.tick(0)

    def _player_of(self, scene: Scene) -> RolloutPlayer | None:
        is_plain = isinstance(scene.action_space, Discrete) and not (self._recurrent or self.network.has_mask)
        policy = self.feed_forward() if is_plain else None
        return scene.rollout_player(policy) if policy else None

    def _let_play(
        self, play: RolloutPlayer, run: Run, latest: list[Step], n_steps: int, rng: np.random.Generator
    ) -> Rollout:
        """Have the scene collect a rollout by itself."""
        policy, seen = self.feed_forward(), join_steps(latest)
        assert policy
        rows = len(seen.reward)
        decisions: list[Decision] = []
        outcomes: list[Step] = []
        while not outcomes or (len(outcomes) < n_steps and run.remaining):
            most = math.ceil(min(run.remaining, _STEPS_AT_ONCE) / rows) or 1
            played = play(policy, min(n_steps - len(outcomes), most), int(rng.integers(2**31)))
            for scores, actions, outcome in zip(*played, strict=True):
                decisions.append(Decision(seen, scores, actions.reshape(rows, 1)))
                outcomes.append(seen := outcome)
            run.tick(len(played.outcomes) * rows)
        return Rollout(decisions, outcomes, 1)

    def _collect(
        self, scene: Scene, run: Run, latest: list[Step], n_steps: int, rng: np.random.Generator
    ) -> Rollout:
        """Collect a rollout. Each group of environments steps while the next group's actions are chosen."""
        network, recurrent = self.network, self._recurrent
        decisions: list[Decision] = []
        outcomes: list[Step] = []
        states: dict[int, np.ndarray] = {}

        def decide(group: int, seen: Step) -> None:
            with run.timed("inference"):
                if recurrent:
                    outputs, states[group] = recurrent.step(seen.obs)
                else:
                    outputs = network.outputs(seen.obs)
                draws = network.distribution.sample(outputs, rng)
                actions = network.actions(draws, seen.obs)
            scene.send(actions, group)
            decisions.append(Decision(seen, outputs, draws))

        for group, seen in enumerate(latest):
            decide(group, seen)
        while in_play := decisions[len(outcomes) :]:
            steps = sum(decision.steps for decision in in_play)
            goes_on = len(decisions) < n_steps * scene.group_count and steps < run.remaining
            for group in range(scene.group_count):
                step = scene.receive(group)
                outcomes.append(_remembering(step, states[group]) if recurrent else step)
                if goes_on:
                    decide(group, outcomes[-1])
            run.tick(steps)
        return Rollout(decisions, outcomes, scene.group_count)

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), **self._rewards.state_dict(), "cloned_steps": self._cloned_steps}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self._rewards.load_state_dict(state)
        self._cloned_steps = state.get("cloned_steps", 0)


def _remembering(step: Step, state: np.ndarray) -> Step:
    """Join a step's observations to the agents' recurrent `state`, which a new episode clears."""
    goes_on = ~np.repeat(step.ended, len(state) // len(step.ended))
    final_obs = None if step.final_obs is None else with_state(step.final_obs, state)
    return replace(step, obs=with_state(step.obs, state * goes_on[:, None]), final_obs=final_obs)
