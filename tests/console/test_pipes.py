import json
import os
import subprocess
import sys
from pathlib import Path

SCENE = """
import signal
import gymnasium as gym
import anna

class Chatty(gym.Wrapper):
    steps = 0

    def step(self, action):
        print("a scene may print too", flush=True)
        self.steps += 1
        if self.steps == 20:
            signal.raise_signal(signal.SIGINT)
        return super().step(action)

def make():
    return Chatty(gym.make("CartPole-v1"))

@anna.hookimpl
def anna_scenes():
    return [anna.SceneSpec(name="chatty", factory="make")]
"""


def test_training_outlives_the_reader_of_its_output_and_ctrl_c_still_saves():
    Path("chatty.py").write_text(SCENE)
    Path("anna.toml").write_text('plugins = ["chatty.py"]\ndisable_plugins = ["tensorboard"]')
    reader, writer = os.pipe()
    os.close(reader)
    train = "train --scene chatty --algo dqn --timesteps 1000 --cpu-threads 1 --model-out m.zip --run-dir run"
    ended = subprocess.run(
        [sys.executable, "-m", "anna", *train.split()], stdout=writer, stderr=writer, timeout=300
    )
    os.close(writer)
    assert (ended.returncode, json.loads(Path("run/run.json").read_text())["status"]) == (130, "interrupted")
    assert json.loads(Path("m.meta.json").read_text())["timesteps"] >= 19
