"""A scene whose batch is split into equal parts, called shares, that each run on a cluster node."""

import logging
import math
import pickle
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

import numpy as np

from anna.cluster import hosting
from anna.cluster.connection import Cluster, least_busy
from anna.cluster.shipment import Shipment, pack, source_files
from anna.cluster.worker import NodeLostError, Worker
from anna.core.discovery.local_files import files_in_use
from anna.core.errors import AnnaError, RunError, SceneLostError
from anna.core.scene import Scene, SceneContext, Spread, attributes_of
from anna.core.step import Step, join_steps

log = logging.getLogger(__name__)

_MOST_DEFAULT_SHARES = 16  # one training process cannot keep up with more, unless the games are slow
_SEEDS_APART = 1000  # gap between the seeds of shares, whose games may take consecutive seeds
_CLOSE_SECONDS = 10.0


@dataclass(eq=False)
class _Share:
    worker: Worker | None = None
    latest: Step | None = None
    after_move: Step | None = None  # the step to return next, after the share has moved to another node


class ClusterScene(Scene):
    """Runs a scene on a cluster. `like` is that scene, unstarted; the picklable `make` opens one share."""

    def __init__(self, like: Scene, spread: Spread, make: Callable[[SceneContext], Scene]) -> None:
        vars(self).update(attributes_of(like))
        self._spread, self._make, self._context = spread, make, spread.context
        address = self._context.run.ray or ""
        self._cluster = self._context.keeper.keep("ray", lambda: Cluster(address), Cluster.close)
        self._shares: list[_Share] = []
        self._count = 0  # the number of shares, which a restart keeps
        self._opened = 0
        self._next_seed = 0
        self._layout: Any = None

    def start(self) -> None:
        cores = sum(node.cores for node in self._cluster.nodes())
        self._count = self._count or self._context.run.num_envs or min(cores, _MOST_DEFAULT_SHARES) or 1
        self._shares = [_Share() for _ in range(self._count)]
        self._place_shares()
        self.group_count, self.knobs = self._count, {"num_envs": self._count}
        load = Counter(worker.node.host for worker in self._workers())
        log.info("Playing on the cluster: %s.", ", ".join(f"{n} on {host}" for host, n in load.items()))

    def reset(self, seed: int) -> Step:
        self._next_seed = seed + self.games
        for index, worker in enumerate(self._workers()):
            self._shares[index].latest = self._shares[index].after_move = None
            worker.ask(hosting.play, "reset", seed + index * self.games // self._count)
        return join_steps([self.receive(group) for group in range(self._count)])

    def send(self, actions: np.ndarray, group: int) -> None:
        share = self._shares[group]
        if share.worker and not share.after_move:
            share.worker.ask(hosting.play, "step", actions)

    def receive(self, group: int) -> Step:
        share = self._shares[group]
        while not share.after_move:
            assert share.worker
            try:
                share.latest = share.worker.answer(self._context.run.worker_timeout_sec)
                return share.latest
            except NodeLostError as error:
                self._move_from(share.worker, error)
        share.latest, share.after_move = share.after_move, None
        return share.latest

    def close(self) -> None:
        workers, self._shares = self._workers(), []
        try:
            for worker in workers:
                worker.ask(hosting.close)
            deadline = monotonic() + _CLOSE_SECONDS
            for worker in workers:
                with suppress(AnnaError):
                    if (seconds := deadline - monotonic()) > 0:
                        worker.answer(seconds)
        finally:
            for worker in workers:
                worker.kill()

    def _workers(self) -> list[Worker]:
        return [share.worker for share in self._shares if share.worker]

    def _move_from(self, lost: Worker, error: NodeLostError) -> None:
        """Restart a lost node's shares on other nodes and truncate their episodes. Other shares go on."""
        self._evict(lost, error)
        moved = self._place_shares()
        try:
            for share in moved:
                assert share.worker
                first = share.worker.call(hosting.play, "reset", self._next_seed)
                self._next_seed += self.games // self._count
                share.after_move = _cut_short(share.latest, first) if share.latest else first
        except NodeLostError as again:  # some shares have moved and some not, so restart the whole scene
            raise SceneLostError(again.cause) from again

    def _evict(self, lost: Worker, error: NodeLostError) -> None:
        log.warning("%s Its games move to the nodes that remain.", error.cause)
        for share in self._shares:
            if share.worker and share.worker.node == lost.node:
                share.worker.kill()  # in case it was only cut off, and comes back
                share.worker = None

    def _place_shares(self) -> list[_Share]:
        """Start a worker for each share that has none, and return these shares."""
        placed: list[_Share] = []
        while unplaced := [share for share in self._shares if not share.worker]:
            nodes = self._cluster.nodes()
            for share in unplaced:
                load = Counter(worker.node for worker in self._workers())
                share.worker = Worker(self._cluster, least_busy(nodes, load))
            placed += [share for share in unplaced if share not in placed]
            for stage in (Worker.greet, self._open, self._adopt):  # nodes run each stage in parallel
                self._on_each(unplaced, stage)
        return placed

    def _on_each(self, shares: Sequence[_Share], stage: Callable[[Worker], None]) -> None:
        for share in shares:
            if worker := share.worker:
                try:
                    stage(worker)
                except NodeLostError as error:
                    self._evict(worker, error)

    def _open(self, worker: Worker) -> None:
        context, run, files = self._context, self._context.run, self._shipment()
        copy = worker.ship(files)
        timesteps = math.ceil(run.timesteps / self._count)
        own = {"cpu_threads": 1, "num_envs": run.num_envs and 1, "timesteps": timesteps, "device": "cpu"}
        share = replace(
            context,
            name=files.moved(context.name, copy),
            run=run.model_copy(update=own),
            seed=context.seed + _SEEDS_APART * self._opened,
            log_dir=worker.mirror(context.log_dir / self._new_log_folder(worker)),
        )
        self._opened += 1
        worker.ask(hosting.start, files_in_use(), pickle.dumps((self._make, share)), copy)

    def _adopt(self, worker: Worker) -> None:
        attributes = worker.answer()
        layout = [attributes[name] for name in ("games", "teams", "observation_space", "action_space")]
        if self._layout is None:
            self._layout = layout
            vars(self).update(attributes, games=attributes["games"] * self._count)
        elif layout != self._layout:
            raise RunError(
                f"The scene has other agents, observations or actions on {worker.node.host} than elsewhere.",
                "Make them depend on nothing but the scene, and give every node the same engine.",
            )

    def _new_log_folder(self, worker: Worker) -> str:
        taken, host = self._context.log_dir, worker.node.host.replace(":", "_")
        name = next(name for n in range(10**6) if not (taken / (name := f"{host}-{n}")).exists())
        (taken / name).mkdir(parents=True)
        return name

    def _shipment(self) -> Shipment:
        root, files = self._spread.root, self._spread.files
        if root is None:
            return Shipment(self._context.log_dir, {})
        return self._context.keeper.keep(
            ("shipment", root, self._context.name), lambda: pack(root, files or source_files(root))
        )


def _cut_short(last: Step, first: Step) -> Step:
    """Make a step that truncates the episodes running in `last`, and begins the new episodes in `first`."""
    return replace(
        first,
        truncated=last.living.copy(),
        final_obs=last.obs,
        game_over=None if first.game_over is None else np.ones_like(first.game_over),
        final_state=last.state,
    )
