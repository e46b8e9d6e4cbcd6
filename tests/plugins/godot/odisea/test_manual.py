"""Every command in docs/how-to/odisea.md runs against the stand-in, with its budgets shrunk."""

import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.plugins.godot.odisea.games import GAME, by_hand, save_sprinter

PAGE = (GAME.parents[1] / "docs/how-to/odisea.md").read_text(encoding="utf-8")
BLOCKS = "".join(re.findall(r"^```sh\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
COMMANDS = re.findall(r"^anna (.*)", BLOCKS, re.MULTILINE)
SHRUNK = {
    r"(--timesteps\S* |--stage \S+:)\w+": "64",
    r"(--rounds |--min-sps |--(?:eval-)?episodes )\d+": "1",
    r"(--seconds )\d+": "0.1",
}
SMALL = {
    "ANNA_TIMESTEPS": 64,
    "ANNA_NUM_ENVS": 1,
    "ANNA_EPISODES": 1,
    "ANNA_MAX_STEPS": 20,
    "ANNA_VERIFY_EPISODES": 2,
    "ANNA_DEVICE": "cpu",
    "ANNA_PPO_NET_ARCH": "8,8",
    "NUM_ENVS_STAGE3": 1,
    "SKIP_FPS_PROBE": 1,
    **{f"STAGE{number}_STEPS": 64 for number in (1, 2, 3)},
}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_of_the_manual_runs(command, game, cli, monkeypatch):
    for name, value in SMALL.items():
        monkeypatch.setenv(name, str(value))
    for pattern, small in SHRUNK.items():
        command = re.sub(pattern, rf"\g<1>{small}", command)
    if given := re.search(r"--(?:init-)?model (\S+)", command):
        monkeypatch.delenv("ANNA_PPO_NET_ARCH")
        save_sprinter(12, given[1])
    with ExitStack() as running:
        if "--no-launch" in command:
            port = running.enter_context(by_hand(game, ANNA_RL_BLOCKING_SYNC="1"))
            command = re.sub(r"--port \d+", f"--port {port}", command)
            monkeypatch.chdir(game.parent)
        outcome = cli(command)
    if command.startswith(("train", "curriculum", "harness")):
        assert list(Path("agents/models").glob("*.zip"))
        assert ("one_step_delay" in outcome.err) == bool(given)


def test_the_manual_covers_every_job():
    jobs = {command.split()[0] for command in COMMANDS}
    assert jobs == {"train", "eval", "curriculum", "harness", "preimport", "smoke", "probe", "export"}


@pytest.mark.slow
def test_a_short_curriculum_outruns_the_random_policy(game, cli, monkeypatch):
    monkeypatch.setenv("ANNA_MAX_STEPS", "400")
    stages = "--stage TestScene_RL:4000 --stage TestScene_RL_2:4000"
    cli(f"curriculum {stages} --eval-episodes 1 --model-out model.zip")
    monkeypatch.setenv("ANNA_MAX_STEPS", "100")
    result = cli("eval --model model.zip --episodes 4 --json").json
    assert result["mean_return"] > result["baselines"]["random"]["mean_return"] + 30
