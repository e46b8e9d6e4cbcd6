"""A plugin that adds a kind of Godot scene through the public API alone: a quiz that runs over a socket."""

import socket
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from gymnasium import spaces

import anna
from anna.godot.engines import find_engine
from anna.godot.process import GameProcess
from anna.godot.project import find_project
from anna.godot.scene_kind import ExportNode, SceneKind


def detect(query):
    is_quiz = query.project and 'name="Quiz"' in query.path.read_text()
    return is_quiz and {"answers": 2}


@anna.hookimpl
def anna_extensions():
    node = ExportNode(
        entry="contestant.gd",
        usage="attach {} to the contestant.",
        scripts={"contestant.gd": Path("contestant.gd")},
        constants=lambda job: {"ANSWERS": job.manifest["about"]["answers"]},
    )
    recommends = {"timesteps": 1024, "ppo.rollout": 128, "ppo.learning_rate": 1e-3}
    return [SceneKind(name="quiz", detect=detect, factory="Quiz", recommends=recommends, node=node)]


class Quiz(anna.Scene):
    """The game answers each action with two bytes: the reward, and the next question."""

    engine = "godot"

    def __init__(self, context, answers):
        self._context, self._open = context, ExitStack()
        self.observation_space, self.action_space = spaces.Box(-1, 1, (1,)), spaces.Discrete(answers)
        self.about = {"task": "quiz", "answers": answers}

    def start(self):
        context, project = self._context, find_project(Path(self._context.name))
        engine = find_engine(project, context.run.godot_bin)
        listener = self._open.enter_context(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(60)
        command = [*engine.command, "--path", str(project.root), "--headless", "res://quiz.tscn"]
        context.log_dir.mkdir(parents=True, exist_ok=True)
        port = {"QUIZ_PORT": str(listener.getsockname()[1])}
        self._open.callback(GameProcess(command, port, context.log_dir / "quiz.log", lambda line: None).stop)
        self._game = self._open.enter_context(listener.accept()[0])

    def reset(self, seed):
        self.send([0], 0)
        return anna.Step.first(self.receive(0).obs, 1)

    def send(self, actions, group):
        self._game.sendall(bytes([int(actions[0])]))

    def receive(self, group):
        reward, question = self._game.recv(2, socket.MSG_WAITALL)
        obs = np.float32([[2 * question - 1]])
        return anna.Step(obs, np.float32([reward]), np.ones(1, bool), np.zeros(1, bool), final_obs=obs)

    def close(self):
        self._open.close()
