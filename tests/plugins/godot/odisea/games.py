"""Ways to get at a game: through a scene, started by hand, or imitated by a script of faults."""

import os
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from gymnasium import spaces
from stable_baselines3 import PPO

from anna.core.learner import LearnerContext
from anna.core.registry import Registry
from anna.plugins.godot.odisea.ports import LOOPBACK, reserved_ports
from anna.rl.sb3.model import SpacesOnly
from anna.training.api import make_request
from anna.training.scenes.opening import configure, open_scene
from tests.conftest import engine_path
from tests.godot.levels import descendants

GAME = Path(__file__).parents[4] / "benchmarks" / "odisea_game"
STAND, FORWARD, SPRINT = 0, 1, 2


@contextmanager
def started(purpose="probe", **settings):
    config = configure(make_request(Registry(), {"num_envs": 1, **settings}))
    with open_scene(config, purpose, 0, Path("logs")) as scene:
        scene.start()
        yield scene


def play(scene, action, steps):
    return [scene.step(np.full(scene.rows, action)) for _ in range(steps)]


def play_to_the_end(scene, action):
    """The steps of the first game's episode."""
    steps = []
    while not steps or not steps[-1].ended[0]:
        steps += play(scene, action, 1)
    return steps


def save_sprinter(width, path="theirs.zip", **policy):
    """A model as Odisea's scripts save one. Like one that they released, it always sprints."""
    shape = LearnerContext(observation_space=spaces.Box(-1, 1, (width,)), action_space=spaces.Discrete(8))
    model = PPO("MlpPolicy", SpacesOnly(shape), policy_kwargs=policy, seed=0)
    model.policy.action_net.bias.data[SPRINT] = 10
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    model.save(path)


def engines():
    return [process for process in descendants() if not process.children()]


@contextmanager
def by_hand(root, count=1, **variables):
    """Games on consecutive ports, as a user would start them. Gives the first port."""
    command = [engine_path("godot3"), "--path", root, "--fixed-fps", "60", "--quiet"]
    processes = []
    with _consecutive_ports(count) as ports:
        try:
            for port in ports:
                told = {"ANNA_RL_MODE": "1", "ANNA_PORT": str(port), **variables}
                processes.append(subprocess.Popen(command, env=os.environ | told, stdout=subprocess.DEVNULL))
            yield ports[0]
        finally:
            for process in processes:
                process.kill()
                process.wait()


@contextmanager
def _consecutive_ports(count):
    while True:
        with reserved_ports(1, None) as (first,), reserved_ports(count, first) as ports:
            if ports == list(range(first, first + count)):
                yield ports
                return


@contextmanager
def scripted(greeting, *replies):
    """A server that answers each command with the next reply, and then says nothing. Gives its port."""

    def serve():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(greeting)
            for reply in replies:
                connection.recv(100)
                connection.sendall(reply)
            while connection.recv(100):
                pass

    with socket.create_server((LOOPBACK, 0)) as listener:
        listener.settimeout(20)
        thread = threading.Thread(target=serve)
        thread.start()
        yield listener.getsockname()[1]
        thread.join()
