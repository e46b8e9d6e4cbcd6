"""Learning from play, curiosity, several policies, self-play and memory, in Godot 4, on three seeds each.

Every figure is of 200 episodes (64 in MultiAgentSimple) on seeds that no training or recording had.
"""

import os
import shutil
from pathlib import Path
from typing import Any

from benchmarks.measure import ENGINES, ROOT, SEEDS, Bench
from benchmarks.own_agents import make_example

# A greedy policy that is unsure between a step and a wall stays at the wall, so every arm samples.
_VAULT = "--scene vault.tscn --set ent_coef=0.02 --set sample_actions=true"
_TWO_POLICIES = "godot_rl_agents_examples/examples/MultiAgentSimple"


def _train(game: Bench, line: str, seed: int) -> str:
    one_core = "--cpu-threads 1 --model-out agents/{run}.zip"
    return game.anna(f"train {line} {one_core} --seed {seed} --godot-bin", ENGINES["4"])["model"]


def _score(game: Bench, model: str, line: str = "") -> dict[str, Any]:
    return game.anna(
        f"eval --no-baselines --cpu-threads 1 {line} --model", model, "--godot-bin", ENGINES["4"]
    ).report


def _success(game: Bench, model: str, line: str = "") -> float:
    return _score(game, model, line).get("success_rate", 0.0)


def _small_games(bench: Bench) -> Bench:
    game = Bench(Path(shutil.copytree(ROOT / "benchmarks/agent_games", bench.folder / "games")))
    (game.folder / "anna.toml").write_text("version = 1\n")
    game.anna("init")
    return game


def sparse_reward(bench: Bench) -> None:
    """A key and a vault. The demonstrations are scripted, and get a quarter of the others' steps."""
    game = _small_games(bench)
    for seed in SEEDS:
        demos = f"vault{seed}.jsonl"
        game.anna(
            f"record --scene vault.tscn --scripted --seed {seed} --out {demos} --godot-bin", ENGINES["4"]
        )
        arms = {
            "plain": "--timesteps 2M",
            "curiosity": "--timesteps 2M --set curiosity=1",
            "demos": f"--timesteps 500k --demos {demos}",
        }
        got = {name: _success(game, _train(game, f"{_VAULT} {line}", seed)) for name, line in arms.items()}
        met = got["plain"] < 0.2 and got["demos"] >= 0.9 and got["curiosity"] > got["plain"] + 0.2
        bench.note(f"vault, seed {seed}", met=met, **got)


def gail(bench: Bench) -> None:
    """From ten laps of a model, with the game's reward and all cloning switched off."""
    game = make_example(bench, "racer", "4")
    teacher = _train(game, "", len(SEEDS))
    for seed in SEEDS:
        game.anna(f"record --seed {seed} --out {seed}.jsonl --model", teacher, "--godot-bin", ENGINES["4"])
        alone = "--set gail=1 --set game_reward=0 --set clone_steps=0 --set imitation=0 --timesteps 400k"
        success = _success(game, _train(game, f"--demos {seed}.jsonl {alone}", seed))
        bench.note(f"racer, seed {seed}", met=success >= 0.9, success=success)


def two_policies(bench: Bench) -> None:
    """Each policy gets 100,000 steps, together or while the other acts at random. They share a reward."""
    if not (root := os.environ.get("ANNA_GAMES")):
        print("Left out: set ANNA_GAMES to the folder that holds the games.")
        return
    game = Bench(Path(shutil.copytree(Path(root, _TWO_POLICIES), bench.folder / "game")))
    scene = "--scene scenes/training_scene/training_scene.tscn"
    arms = {"both": "--timesteps 200k"} | {
        name: f"--timesteps 100k --set godot.godot_rl.policy={name}" for name in ("player", "platform")
    }
    for seed in SEEDS:
        models = {name: _train(game, f"{scene} {line}", seed) for name, line in arms.items()}
        got = {name: _score(game, model, "--episodes 64")["mean_return"] for name, model in models.items()}
        bench.note(
            f"MultiAgentSimple, seed {seed}", met=got["both"] > max(got["player"], got["platform"]), **got
        )


def self_play(bench: Bench) -> None:
    """Against its self of a quarter and of half its gain in rating, and the script that it never met."""
    game = make_example(bench, "sumo", "4")
    for seed in SEEDS:
        model = _train(game, "", seed)
        opponents = ("past:0.25", "past:0.5", "script")
        got = {name: _score(game, model, f"--opponent {name}")["win_rate"] for name in opponents}
        bench.note(f"sumo, seed {seed}", met=min(got.values()) >= 0.8, **got)


def recurrent(bench: Bench) -> None:
    """The exported brain plays. Chance is one door in four."""
    game = _small_games(bench)
    for seed in SEEDS:
        got = {}
        for name, size in (("memory", 32), ("feed_forward", 0)):
            model = _train(game, f"--scene signpost.tscn --timesteps 400k --set memory={size}", seed)
            game.anna("export --format gdscript --out ai --model", model)
            got[name] = _success(game, "ai")
        bench.note(f"signpost, seed {seed}", met=got["memory"] >= 0.9 and got["feed_forward"] < 0.35, **got)
