"""A scene spread over worker processes, each of which steps one group (an equal part of the batch).

A worker is a fresh interpreter that takes pickled calls on its standard input. That pipe closes whenever the
training process dies, and the worker then exits.
"""

import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

import numpy as np

from anna.core.discovery.local_files import files_in_use, unpickle_after
from anna.core.errors import AnnaError, SceneLostError
from anna.core.scene import Scene
from anna.core.step import Step, join_steps
from anna.core.system.processes import OWN_SESSION

_GRACE_SECONDS = 2.0  # for a worker to close its environments
_LOG_LINES = 12


class WorkerScene(Scene):
    """Runs a scene in subprocesses. `like` gives the spaces; the picklable `make` builds a worker's part."""

    def __init__(
        self, like: Scene, make: Callable[[], Scene], workers: int, log_dir: Path, timeout: float
    ) -> None:
        self.observation_space, self.action_space = like.observation_space, like.action_space
        self.state_space, self.teams, self.episode_limit = like.state_space, like.teams, like.episode_limit
        self.group_count = workers
        self._make = make
        self._log_dir = log_dir
        self._timeout = timeout
        self._workers: list[_Worker] = []

    def start(self) -> None:
        self._log_dir.mkdir(parents=True, exist_ok=True)
        for index in range(self.group_count):
            self._workers.append(_Worker(self._log_dir / f"worker-{index}.log", self._timeout))
            self._workers[-1].send((files_in_use(), pickle.dumps(self._make)))
        self.games = sum(worker.receive() for worker in self._workers)

    def reset(self, seed: int) -> Step:
        for group, worker in enumerate(self._workers):
            if worker.busy:  # the learner did not receive its last step
                worker.receive()
            worker.send(("reset", seed + group * self.games // self.group_count))
        return join_steps([worker.receive() for worker in self._workers])

    def send(self, actions: np.ndarray, group: int) -> None:
        self._workers[group].send(("step", actions))

    def receive(self, group: int) -> Step:
        return self._workers[group].receive()

    def close(self) -> None:
        for worker in self._workers:
            worker.hang_up()
        while self._workers:
            self._workers.pop().wait()


class _Worker:
    def __init__(self, log: Path, timeout: float) -> None:
        self.busy = False
        self._awaited_since = math.inf
        self._stalled = ""
        self._log = log
        with log.open("ab") as output:
            self._process: Any = subprocess.Popen(
                [sys.executable, "-c", f"from {__name__} import serve; serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
                **OWN_SESSION,  # Ctrl-C must reach only the trainer, which saves first
            )
        threading.Thread(target=self._watch, args=(timeout,), daemon=True).start()

    def _watch(self, timeout: float) -> None:
        """Kill the worker if a reply takes over `timeout` seconds, since a pipe read cannot time out."""
        while self._process.returncode is None:
            time.sleep(min(1, timeout / 2))
            if time.monotonic() - self._awaited_since > timeout:
                self._stalled = f"stalled: it did not answer within {timeout:g} s (worker_timeout_sec)"
                self._process.kill()
                return

    def send(self, message: object) -> None:
        self.busy = True
        with suppress(OSError):  # `receive` reports a dead worker
            _write(self._process.stdin, message)

    def receive(self) -> Any:
        self._awaited_since = time.monotonic()
        try:
            reply = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            code = self.wait()
            fate = f"was killed by signal {-code}" if code < 0 else f"stopped with exit code {code}"
            output = "\n".join(self._log.read_text(errors="replace").splitlines()[-_LOG_LINES:])
            hint = f"Its log is {self._log}. With workers=0 the scene runs in the trainer's own process."
            raise SceneLostError(
                f"A worker of the scene {self._stalled or fate}.", hint, output=output
            ) from None
        finally:
            self._awaited_since = math.inf
        self.busy = False
        if isinstance(reply, AnnaError):
            raise reply
        return reply

    def hang_up(self) -> None:
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                pipe.close()

    def wait(self) -> int:
        try:
            return self._process.wait(2 * _GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the trainer decides when its workers end
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the scene prints goes to the log
    pipe = os.fdopen(os.dup(0), "rb")
    # Importing SciPy looks at standard input, which on Windows waits for any read of it to return.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    calls: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, calls), daemon=True).start()
    if (opening := calls.get()) is None:
        return
    make = unpickle_after(*opening)
    try:
        with suppress(BrokenPipeError), closing(make()) as scene:
            scene.start()
            _write(replies, scene.games)
            for method, argument in iter(calls.get, None):
                _write(replies, getattr(scene, method)(argument))
    except AnnaError as error:
        _write(replies, error)


def _listen(pipe: IO[bytes], calls: SimpleQueue[Any]) -> None:
    """Queue the calls from `pipe`, and exit the process when it closes, even if the scene is stuck."""
    try:
        while True:
            calls.put(pickle.load(pipe))
    except EOFError:
        pass
    except Exception:
        traceback.print_exc()
    calls.put(None)
    time.sleep(_GRACE_SECONDS)
    os._exit(1)


def _write(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()
