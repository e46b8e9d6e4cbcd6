"""Tiny scenes and learners, as a plugin. Each isolates one part of the protocols, and learns in moments."""

import signal
from pathlib import Path

import numpy as np
import psutil
import torch
from gymnasium import spaces
from pydantic import Field

import anna

CUES = 3


class Noise(anna.Settings):
    level: float = 0.0
    rate: float = 1.0


class CueSettings(anna.Settings):
    length: int = Field(4, ge=1, description="Steps in an episode.")
    shift: int = 0
    noise: Noise = Noise(rate=2.0)
    notes: Path | None = None
    tags: dict[str, int] = Field(default_factory=dict)


class Cues(anna.Scene):
    """Answer each cue with its own action. It plays as two groups, and succeeds if no answer was wrong."""

    observation_space = spaces.Discrete(CUES)
    action_space = spaces.Discrete(CUES)
    group_count = 2

    def __init__(self, context):
        self.settings = context.settings
        self.games = context.run.num_envs or 8
        self.episode_limit = context.settings.length
        self.shift = context.settings.shift

    def reset(self, seed):
        self.cues = (seed + np.arange(self.games)) % CUES
        self.age, self.right = np.zeros((2, self.games), int)
        self.sent = {}
        return anna.Step.first(self.cues.copy(), self.games)

    def send(self, actions, group):
        self.sent[group] = actions

    def receive(self, group):
        cues, age, right = (array[self.groups[group]] for array in (self.cues, self.age, self.right))
        reward = self.sent.pop(group) == (cues + self.shift) % CUES
        age += 1
        right += reward
        cues[:] = (cues + 1) % CUES
        ended, answers = age == self.episode_limit, right.copy()
        age[ended] = right[ended] = 0
        return anna.Step(
            cues.copy(),
            reward.astype(np.float32),
            ended,
            np.zeros_like(ended),
            success=answers == self.episode_limit,
            metrics={"right": answers.astype(float)},
        )


class Mirage(Cues):
    """A stand-in for `Cues`, whose real form shifts the right answers by `shift`."""

    def __init__(self, context):
        super().__init__(context)
        self.engine = "godot" if context.run.engine == "godot" else "twin"
        if self.engine == "twin":
            self.shift = 0
            absent = context.run.godot_bin == "absent"
            self.stand_in = anna.StandIn(None if absent else {"engine": "godot"}, "Install the engine.")
        self.broken = self.engine == "godot" and context.run.godot_bin == "broken"

    def start(self):
        if self.broken:
            raise anna.RunError("The engine crashed.", "Mend the engine.")


class Drawn(Cues):
    """Notes whether it had a window at each reset, and draws the number of resets that it recorded."""

    def __init__(self, context):
        super().__init__(context)
        self.shows_window = context.run.render and context.run.engine == "godot"
        self.resets = 0

    def reset(self, seed):
        self.resets += 1
        with Path("resets.txt").open("a") as file:
            print("window" if self.shows_window else "unseen", file=file)
        if self.shows_window and self.resets == 3:
            signal.raise_signal(signal.SIGINT)
        return super().reset(seed)

    def record(self):
        return self

    def save(self, path):
        path.write_text(f"{self.resets} resets")


class TableSettings(anna.Settings):
    rate: float = 0.5
    fault: str | None = None  # "nan", "crash" or the names of signals
    fault_at: int = 0


class TableLearner(anna.Learner):
    """The mean reward of each action after each observation, found by acting at random."""

    def __init__(self, context):
        if not isinstance(context.observation_space, spaces.Discrete):
            raise anna.MisfitError("A table needs discrete observations.")
        self.settings = context.settings
        self.table = np.zeros((context.observation_space.n, context.action_space.n))
        self.updates = 0

    def learn(self, scene, run):
        random = np.random.default_rng(run.seed)
        obs = scene.reset(run.seed).obs.copy()
        while run.remaining:
            actions = random.integers(self.table.shape[1], size=scene.rows)
            for group, rows in enumerate(scene.groups):
                scene.send(actions[rows], group)
                step = scene.receive(group)
                with run.timed("learning"):
                    self.update(obs[rows], actions[rows], step.reward)
                obs[rows] = step.obs
            if self.settings.fault and run.steps == self.settings.fault_at:
                self.misbehave()
            run.tick(scene.rows, {"updates": self.updates, "progress": run.progress})

    def update(self, obs, actions, reward):
        self.table[obs, actions] += self.settings.rate * (reward - self.table[obs, actions])
        self.updates += 1

    def misbehave(self):
        if self.settings.fault == "nan":
            self.table[:] = np.nan
        elif self.settings.fault == "crash":
            raise anna.RunError("The game crashed.")
        elif self.settings.fault == "SIGKILL":
            psutil.Process().kill()
        else:
            for name in self.settings.fault.split():
                signal.raise_signal(signal.Signals[name])

    def policy(self, *, sample, seed):
        return self

    def act(self, obs, starts):
        return self.table[obs].argmax(axis=1)

    def weights(self):
        return {"table": torch.tensor(self.table)}

    def load_weights(self, weights):
        self.table = weights["table"].numpy().copy()

    def state_dict(self):
        return {"updates": self.updates}

    def load_state_dict(self, state):
        self.updates = state["updates"]


class Toys:
    @anna.hookimpl
    def anna_scenes(self):
        shared = {"settings": "tests.toys:CueSettings", "section": "cues"}
        recommends = {"algo": "table", "timesteps": 400, "table.rate": 0.25, "absent.depth": 3}
        return [
            anna.SceneSpec(name=name.lower(), factory=f"tests.toys:{name}", recommends=recommends, **shared)
            for name in ("Cues", "Mirage", "Drawn")
        ]

    @anna.hookimpl
    def anna_algorithms(self):
        factory, settings = "tests.toys:TableLearner", "tests.toys:TableSettings"
        return [anna.AlgorithmSpec(name="table", factory=factory, settings=settings, actions=("discrete",))]

    @anna.hookimpl
    def anna_profiles(self):
        return [anna.ProfileSpec(name="brief", settings={"timesteps": 80, "seed": 3})]
