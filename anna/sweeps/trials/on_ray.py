"""Trials on a Ray cluster. A worker on a node runs each trial, and a local thread follows it."""

import logging
import math
import threading
import time
from collections import Counter, deque
from contextlib import suppress
from pathlib import Path

from anna.cluster.connection import Cluster, Node, least_busy
from anna.cluster.serving import end_mirrors
from anna.cluster.shipment import Shipment, pack
from anna.cluster.worker import NodeLostError, Worker, WorkerLostError
from anna.core.errors import InputError, RunError
from anna.core.system.files import write_json
from anna.sweeps.trials import trial_files
from anna.sweeps.trials.jobs import OUTCOME_FILE, Event, Outcome, Pool, TrialJob
from anna.sweeps.trials.local import TrialProcess

log = logging.getLogger(__name__)

_LISTEN_SECONDS = 0.5  # how long a node waits for a trial's events in one poll
_ANSWER_SECONDS = 120.0
_STOP_SECONDS = 10.0
_RECOUNT_SECONDS = 1.0


def open_pool(address: str, job: TrialJob, parallel: int | None) -> Pool:
    cluster = Cluster(address)
    try:
        return RayPool(cluster, job, parallel)
    except BaseException:
        cluster.close()
        raise


class RayPool:
    def __init__(self, cluster: Cluster, sample: TrialJob, parallel: int | None) -> None:
        self._cluster, self._threads, self._most = cluster, sample.threads, parallel or math.inf
        self._running: dict[str, _RemoteTrial] = {}
        self._shipments: dict[frozenset[Path], Shipment] = {}
        self._news = threading.Event()
        self._known_nodes: tuple[float, list[Node]] = (-math.inf, [])
        if not self._nodes():
            raise InputError(f"No node has the {sample.threads} cores of a trial.", "Lower --cpu-threads.")
        files = self._shipment(sample)
        self._idle = [Worker(cluster, node) for node in self._nodes()]
        for worker in self._idle:
            with suppress(NodeLostError):
                _prepare(worker, sample, files)
        self._known_nodes = (-math.inf, [])
        log.info("Trials run on %s.", ", ".join(node.host for node in self._nodes()))

    def free_slots(self) -> int:
        load = self._load()
        free = sum(max(0, node.cores // self._threads - load[node]) for node in self._nodes())
        return int(max(0, min(free, self._most - len(self._running))))

    def start(self, job: TrialJob, folder: Path) -> None:
        load, nodes = self._load(), self._nodes()
        node = least_busy([each for each in nodes if load[each] < each.cores // self._threads] or nodes, load)
        if worker := next((each for each in self._idle if each.node == node), None):
            self._idle.remove(worker)
        worker = worker or Worker(self._cluster, node)
        files = self._shipment(job)
        self._running[job.name] = _RemoteTrial(worker, job, files, folder.absolute(), self._news)

    def poll(self, seconds: float) -> list[Event]:
        if not (self._running or self._nodes()):
            raise RunError("The Ray cluster has no node left for a trial.", "Start one with `ray start`.")
        self._news.wait(seconds)
        self._news.clear()
        events = [
            trial.events.popleft() for trial in self._running.values() for _ in range(len(trial.events))
        ]
        for event in events:
            if isinstance(event, Outcome):
                self.stop(event.name)
        return events

    def stop(self, name: str) -> None:
        if trial := self._running.pop(name, None):
            if trial.finish():
                self._idle.append(trial.worker)
            else:
                self._known_nodes = (-math.inf, [])

    def close(self) -> None:
        try:
            for trial in self._running.values():
                trial.is_stopped = True
            for name in list(self._running):
                self.stop(name)
            while self._idle:
                self._idle.pop().kill()
        finally:
            self._cluster.close()

    def _load(self) -> Counter[Node]:
        return Counter(trial.worker.node for trial in self._running.values())

    def _nodes(self) -> list[Node]:
        if time.monotonic() - self._known_nodes[0] > _RECOUNT_SECONDS:
            nodes = [node for node in self._cluster.nodes() if node.cores >= self._threads]
            self._known_nodes = time.monotonic(), nodes
        return self._known_nodes[1]

    def _shipment(self, job: TrialJob) -> Shipment:
        """Pack the files that a job needs on a node. The result is cached, so all trials get the same."""
        named = trial_files.named_files(job)
        if named not in self._shipments:
            self._shipments[named] = pack(*trial_files.with_companions(named, job.plugins))
        return self._shipments[named]


class _RemoteTrial:
    def __init__(
        self, worker: Worker, job: TrialJob, files: Shipment, folder: Path, news: threading.Event
    ) -> None:
        self.worker = worker
        self.events: deque[Event] = deque()
        self.is_stopped = False
        self._job, self._files, self._folder, self._news = job, files, folder, news
        self._is_sound = False
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def finish(self) -> bool:
        """Stop the trial, and return whether its worker can take another trial."""
        self.is_stopped = True
        self._thread.join(_STOP_SECONDS)
        if self._is_sound:
            return True
        self.worker.kill()
        self._thread.join(_STOP_SECONDS)
        return False

    def _follow(self) -> None:
        name = self._job.name
        try:
            outcome = self._run()
            self._is_sound = True
        except WorkerLostError as error:
            outcome = Outcome(name=name, status="lost", cause=error.cause)
        except Exception as error:
            outcome = Outcome.failed(name, error)
        if outcome:
            self.events.append(outcome)
            self._news.set()

    def _run(self) -> Outcome | None:
        worker, outcome = self.worker, None
        try:
            job, cwd = _prepare(worker, self._job, self._files)
        except InputError as error:  # an unfit node that joined late must not fail trials
            worker.cluster.shun(worker.node)
            raise WorkerLostError(f"{error.cause} {error.mend}") from error
        there = worker.mirror(self._folder, without=("checkpoints", OUTCOME_FILE))
        worker.call(_begin, job, there, cwd)
        while not (outcome or self.is_stopped):
            worker.ask(_listen)
            for event in worker.answer(_ANSWER_SECONDS):
                if isinstance(event, Outcome):
                    outcome = event
                else:
                    self.events.append(event)
                    self._news.set()
        worker.call(_end)
        trial_files.rewrite_paths(self._folder, worker.as_here)
        if outcome:
            cause = outcome.cause and f"On {worker.node.host}: {worker.as_here(outcome.cause)}"
            outcome = outcome.model_copy(update={"cause": cause, "mend": worker.as_here(outcome.mend)})
            write_json(self._folder / OUTCOME_FILE, outcome.model_dump())  # last, to mark the folder complete
        return outcome


def _prepare(worker: Worker, job: TrialJob, files: Shipment) -> tuple[TrialJob, Path]:
    """Copy the files to a node and check it. Return the job and working folder with the node's paths."""
    worker.greet()
    job, cwd = trial_files.moved(job, files, worker.ship(files))
    worker.call(trial_files.check_node, job, cwd)
    return job, cwd


# The rest runs on a node, in a worker that has one trial at a time.

_trials: list[TrialProcess] = []


def _begin(job: TrialJob, folder: Path, cwd: Path) -> None:
    cwd.mkdir(parents=True, exist_ok=True)
    _trials.append(TrialProcess(trial_files.with_local_programs(job), folder, cwd))


def _listen() -> list[Event]:
    deadline = time.monotonic() + _LISTEN_SECONDS
    while not (events := _trials[0].poll()) and time.monotonic() < deadline:
        time.sleep(_LISTEN_SECONDS / 10)
    return events


def _end() -> None:
    _trials.pop().stop()
    end_mirrors()
