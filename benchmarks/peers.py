"""A minute of anna against five minutes of Godot RL Agents' own trainer, on that project's own games.

ANNA_GAMES names the folder that holds the games. The trainer is installed into a new environment, unless
ANNA_PEER_PYTHON names the Python of one that has it. ANNA_PEER_SEEDS, such as "1 2", chooses the seeds.
"""

import json
import os
import shlex
import socket
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import Any

from anna.core.system.files import write_json
from benchmarks.measure import ENGINES, RESULTS, SEEDS, Bench
from benchmarks.real_games import Game, copies_of_games

_PEER = "godot-rl==0.8.2"
_PEER_SECONDS, _ANNA_SECONDS, _TRIAL_SECONDS = 300, 60, 8
_EXAMPLES = "godot_rl_agents_examples/examples"
# The episodes behind a score. Those of BallChase and JumperHard last up to 2,500 steps, and the others 40.
_EPISODES = {
    Game("BallChase", f"{_EXAMPLES}/BallChase", None, None): 64,
    Game("JumperHard", f"{_EXAMPLES}/JumperHard", None, None): 32,
    Game("CrossTheRoad", f"{_EXAMPLES}/CrossTheRoad/Completed", None, None): 2000,
}


@dataclass
class Contest:
    """Both trainers on one game, whose copy is the folder of `bench`."""

    name: str
    bench: Bench
    episodes: int
    python: str  # the peer's

    def __post_init__(self) -> None:
        # The peer starts only exported games, so a script with an export's name opens the project for it.
        self._launcher = self.bench.folder / "game.x86_64"
        engine = shlex.join([ENGINES["4"], "--path", str(self.bench.folder)])
        self._launcher.write_text(f'#!/bin/sh\nexec {engine} "$@"\n', encoding="utf-8")
        self._launcher.chmod(0o755)
        self.bench.anna("smoke --godot-bin", ENGINES["4"])  # imports the project before any clock starts

    def play(self, seed: int) -> dict[str, Any]:
        bench, pace = self.bench, self._fastest_pace
        theirs = self._train_peer(_PEER_SECONDS, seed, **pace)
        hours = bench.scaled(_ANNA_SECONDS) / 3600
        ours = bench.anna(f"train --seed {seed} --max-hours {hours:.9f} --godot-bin", ENGINES["4"])
        peer, anna = self._score("peer", theirs["model"], seed), self._score("anna", ours["model"], seed)
        bench.note(
            f"{self.name}, seed {seed}",
            met=anna["anna_return"] >= peer["peer_return"],
            share=anna["anna_return"] / peer["peer_return"],
            **(peer | anna | pace),
            peer_steps=theirs["steps"],
            peer_seconds=theirs["seconds"],
            anna_steps=ours["timesteps"],
            anna_command_seconds=ours.seconds,
        )
        return bench.rows[-1]

    @cached_property
    def _fastest_pace(self) -> dict[str, int]:
        """The peer's best number of games, and then its best speed-up, by steps a second in short trials."""
        rates: dict[tuple[int, int], float] = {}

        def best_with(*paces: tuple[int, int]) -> tuple[int, int]:
            for speedup, n_parallel in paces:
                run = self._train_peer(_TRIAL_SECONDS, 0, speedup, n_parallel)
                rates[speedup, n_parallel] = rate = run["steps"] / run["seconds"]
                self.bench.note(f"{self.name}, trial", speedup=speedup, n_parallel=n_parallel, rate=rate)
            return max(rates, key=rates.__getitem__)

        _, games = best_with((64, 2), (64, 4), (64, 8))
        speedup, games = best_with((16, games), (256, games))
        return {"speedup": speedup, "n_parallel": games}

    def _train_peer(self, seconds: int, seed: int, speedup: int, n_parallel: int) -> dict[str, Any]:
        model = self.bench.folder / "peer.zip"
        options = {
            "seconds": self.bench.scaled(seconds),
            "seed": 100 * seed,  # game i gets this seed plus i
            "speedup": speedup,
            "n_parallel": n_parallel,
            "port": _free_ports(n_parallel),
        }
        script = Path(__file__).with_name("peers_trainer.py")
        flags = (f"--{name}={value}" for name, value in options.items())
        command = [self.python, "-I", str(script), str(self._launcher), str(model), *flags]
        ran = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        if ran.returncode:
            raise subprocess.SubprocessError(f"{command} failed:\n{ran.stderr.decode()[-2000:]}")
        return {"model": model, **json.loads(model.with_suffix(".json").read_bytes())}

    def _score(self, who: str, model: object, seed: int) -> dict[str, float]:
        """The mean return of greedy and of sampled actions, and the better one with its 95% margin."""
        line = f"eval --no-baselines --seed {seed} --episodes {max(2, self.bench.scaled(self.episodes))}"
        greedy, sampled = (
            self.bench.anna(f"{line} --set sample_actions={each} --godot-bin", ENGINES["4"], "--model", model)
            for each in ("false", "true")
        )
        best = max(greedy, sampled, key=lambda score: score["mean_return"])
        return {
            f"{who}_return": best["mean_return"],
            f"{who}_margin": best["mean_return_interval"][1] - best["mean_return"],
            f"{who}_greedy": greedy["mean_return"],
            f"{who}_sampled": sampled["mean_return"],
        }


def peers(bench: Bench) -> None:
    if not (copies := copies_of_games(bench, [*_EPISODES])):
        return
    python = os.environ.get("ANNA_PEER_PYTHON") or _install_peer(bench.folder / "peer")
    contests = [Contest(game.name, here, _EPISODES[game], python) for game, here in copies.items()]
    rows: dict[str, list[dict[str, Any]]] = {contest.name: [] for contest in contests}
    for seed in [*map(int, os.environ.get("ANNA_PEER_SEEDS", "").split())] or SEEDS:
        for contest in contests:
            rows[contest.name].append(contest.play(seed))
            write_json(RESULTS / "peers.json", bench.rows)  # an hour's run may be cut short
    bench.table(
        ["game", "Godot RL Agents, 5 minutes", "its steps", "anna, 1 minute", "its steps"],
        [[name, *_cells(own, "peer"), *_cells(own, "anna")] for name, own in rows.items()],
    )


def _cells(rows: list[dict[str, Any]], who: str) -> tuple[str, str]:
    returns = (row[f"{who}_return"] for row in rows)
    steps = fmean(row[f"{who}_steps"] for row in rows)
    return ", ".join(f"{each:.{3 if abs(each) < 10 else 0}f}" for each in returns), f"{steps / 1000:,.0f}k"


def _install_peer(folder: Path) -> str:
    """The peer gets its own pins, and the release of torch that anna has."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    python, torch = str(folder / "bin/python"), f"torch=={version('torch').partition('+')[0]}"
    subprocess.run([python, "-I", "-m", "pip", "install", "--quiet", _PEER, torch], check=True)
    return python


def _free_ports(count: int) -> int:
    """The first of `count` consecutive ports that are free, as the peer needs."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as first:
            port = first.getsockname()[1]
        try:
            for each in range(port, port + count):
                socket.create_server(("127.0.0.1", each)).close()
        except (OSError, OverflowError):
            continue
        return port
