"""The training loop of off-policy algorithms: act, store the step, and update while the environment steps."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from time import monotonic
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
import torch
from gymnasium import Space
from torch import nn

from anna.core.learner import Learner, LearnerContext, Run
from anna.core.scene import Scene
from anna.core.step import Step, opening_of
from anna.rl.off_policy_settings import OffPolicySettings, ReplaySettings
from anna.rl.replay.steps import Replay
from anna.rl.threads import torch_threads
from anna.rl.updates.phases import Phases

_REPORT_SECONDS = 0.25
_WORK_FOR_EACH_THREAD = 2 * 10**7  # weights times batch size; with less, another thread does not help


class Memory(Protocol):
    def __len__(self) -> int: ...
    def begin(self, first: Step) -> None: ...
    def add(self, actions: np.ndarray, step: Step, rows: slice) -> None: ...
    def state_dict(self) -> dict[str, Any]: ...
    def load_state_dict(self, state: Mapping[str, Any]) -> None: ...


Kept = TypeVar("Kept", bound=Memory)


class OffPolicyLearner(Learner, Generic[Kept]):
    """The base of off-policy algorithms. A subclass sets `network` and implements the abstract methods."""

    network: nn.Module  # its state dict is saved as the model's weights

    def __init__(self, context: LearnerContext, settings: OffPolicySettings) -> None:
        self.context = context
        self.phases = Phases(settings.diagnostics)
        self.rng = np.random.default_rng(context.seed)
        self.steps = 0  # agent steps stored so far
        self.updates = 0
        self.warm_up = settings.learning_starts
        self._pace = settings
        self._owed = 0  # updates that are due
        self._noted: dict[str, list[float]] = defaultdict(list)
        self._report_at = 0.0

    @abstractmethod
    def make_memory(self) -> Kept: ...

    @abstractmethod
    def explore(self, seen: Step, rows: slice, run: Run) -> tuple[np.ndarray, np.ndarray]:
        """Choose training actions for the agents in `rows`. Return them for the scene, and for the buffer."""

    @abstractmethod
    def update(self, progress: float) -> None:
        """Sample one batch from the replay buffer, and take a gradient step on it."""

    @abstractmethod
    def move_targets(self, tau: float) -> None: ...

    def begin(self, scene: Scene) -> None:
        """Prepare for a scene that was just reset. Its number of agents may differ from the last scene's."""

    @cached_property
    def memory(self) -> Kept:
        """The replay buffer. It is made at first use, so a model that only plays never allocates it."""
        return self.make_memory()

    def check_room(self) -> None:
        self.make_memory()  # raises if the buffer is too large; its pages are never touched

    @property
    def warming_up(self) -> bool:
        return self.steps < self.warm_up

    def progress_since_warm_up(self, run: Run) -> float:
        spent = self.warm_up / run.total_steps  # 1 or more only if an earlier, longer run did the warm-up
        return (run.progress - spent) / (1 - spent) if spent < 1 else 1.0

    def note(self, metrics: Mapping[str, float]) -> None:
        """Record metrics. Their means are logged at the next report."""
        for name, value in metrics.items():
            self._noted[name].append(value)

    def learn(self, scene: Scene, run: Run) -> None:
        memory = self.memory
        self.rng = np.random.default_rng([self.context.seed, run.seed, run.steps])
        if not self.updates:
            self.warm_up = min(self._pace.learning_starts, run.total_steps // 2)
        first = scene.reset(run.seed)
        memory.begin(first)
        self.begin(scene)
        groups = scene.groups
        _keep_freed_memory()

        def decide(group: int, seen: Step) -> tuple[np.ndarray, int]:
            with run.timed("inference"):
                played, remembered = self.explore(seen, groups[group], run)
            scene.send(played, group)
            return remembered, len(played) if seen.alive is None else int(np.count_nonzero(seen.alive))

        with torch_threads(self._threads()):
            in_play = [decide(group, opening_of(first, rows)) for group, rows in enumerate(groups)]
            while in_play:
                steps = sum(count for _, count in in_play)
                goes_on, decided, in_play = steps < run.remaining, in_play, []
                for group, (actions, _) in enumerate(decided):
                    step = scene.receive(group)
                    with run.timed("learning"):
                        memory.add(actions, step, groups[group])
                    if goes_on:
                        in_play.append(decide(group, step))
                self._count(steps)
                run.tick(steps, self._report())
                self._catch_up(run)
        run.tick(0, self._report(now=True))

    def weights(self) -> dict[str, Any]:
        return {name: tensor.clone() for name, tensor in self.network.state_dict().items()}

    def load_weights(self, weights: Mapping[str, Any]) -> None:
        self.network.load_state_dict(weights)
        self.move_targets(1.0)

    def state_dict(self) -> dict[str, Any]:
        counts = {"steps": self.steps, "updates": self.updates, "warm_up": self.warm_up, "owed": self._owed}
        return counts | ({"memory": self.memory.state_dict()} if self.steps else {})

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.steps, self.updates = state["steps"], state["updates"]
        self.warm_up, self._owed = state["warm_up"], state["owed"]
        if "memory" in state:
            vars(self).pop("memory", None)
            self.memory.load_state_dict(state["memory"])

    def _count(self, steps: int) -> None:
        every = self._pace.train_freq
        before = max(0, self.steps - self.warm_up) // every
        self.steps += steps
        if len(self.memory):
            self._owed += (max(0, self.steps - self.warm_up) // every - before) * self._pace.gradient_steps

    def _catch_up(self, run: Run) -> None:
        while self._owed:
            with run.timed("learning"), _without_denormals():
                self.phases.start()
                self.update(run.progress)
                self.updates += 1
                if self.updates % self._pace.updates_between_targets == 0:
                    self.move_targets(self._pace.tau)
                self.phases.lap("target_networks")
            self._owed -= 1
            run.tick(0, self._report())

    def _report(self, *, now: bool = False) -> dict[str, float] | None:
        if not now and monotonic() < self._report_at:
            return None
        self._report_at = monotonic() + _REPORT_SECONDS
        means = {name: sum(values) / len(values) for name, values in self._noted.items()}
        self._noted.clear()
        return (
            means | self.phases.metrics() | {"train/updates": self.updates, "replay/size": len(self.memory)}
        )

    def _threads(self) -> int:
        """Return the number of torch threads. Small networks get 1, since idle threads waste CPU time."""
        if _convolves(self.network):
            return self.context.cpu_threads
        work = self._pace.batch_size * sum(each.numel() for each in self.network.parameters())
        return max(1, min(self.context.cpu_threads, work // _WORK_FOR_EACH_THREAD))


Network = TypeVar("Network", bound=nn.Module)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch within the block, so that initial weights are reproducible, then restore its generator."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def placed(network: Network, device: str) -> Network:
    """Move a network to `device`. "auto" picks the accelerator only for convolutions, which gain from it."""
    if device == "auto":
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        device = accelerator.type if accelerator and _convolves(network) else "cpu"
    return network.to(device)


def replay_for(observations: Space, actions: Space, settings: ReplaySettings) -> Replay:
    return Replay(
        observations,
        actions,
        settings.buffer_size,
        gamma=settings.gamma,
        n_steps=settings.n_steps,
        alpha=settings.priority_alpha,
        frame_stack=settings.frame_stack,
        storage=settings.storage,
    )


def _convolves(network: nn.Module) -> bool:
    return any(isinstance(each, nn.Conv2d) for each in network.modules())


def _keep_freed_memory() -> None:
    """Stop glibc from returning an update's arrays to the system, only to fault their pages in again.

    It keeps twice the size of the largest block, up to 32 MiB, that was ever freed.
    """
    np.empty(32_000_000, np.uint8)


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Flush denormal floats to zero in the block. Adam's averages decay into them, which slows many CPUs."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
