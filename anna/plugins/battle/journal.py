"""battles.jsonl: one line for each battle of a training run."""

import json
from pathlib import Path

from anna import RunError, Selves
from anna.plugins.battle.field import Army
from anna.toolkit import drop_torn_line

VERSION = 1


class Journal:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "battles.jsonl"
        self._opened = False

    def add(self, army: Army, opponent: str, pool: Selves | None) -> None:
        line = {
            "version": VERSION,
            "steps": pool.steps if pool else None,
            "opponent": opponent,
            "cycles": army.field.cycles,
            "result": "win" if army.has_won else "loss" if army.enemy.has_won else "draw",
            "kills": army.enemy.losses,
            "losses": army.losses,
            "return": round(army.total_reward / army.size, 4),
            "reward_gap": round(army.figures()["reward_gap"], 4),
            "epsilon": pool.metrics.get("train/epsilon") if pool else None,
        }
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if not self._opened:
                drop_torn_line(self._path)
                self._opened = True
            with self._path.open("ab") as file:
                file.write(json.dumps(line).encode() + b"\n")
        except OSError as error:
            raise RunError(f"Cannot write {self._path}: {error.strerror}.") from error
