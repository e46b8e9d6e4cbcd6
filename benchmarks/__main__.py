"""`python -m benchmarks [NAME...]` runs the benchmarks, and keeps their figures in benchmarks/results/."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from anna.core.files import write_json
from benchmarks import (
    battle,
    character,
    drag,
    export,
    off_policy,
    own_agents,
    playtest,
    scaling,
    training,
    unattended,
)
from benchmarks.measure import ROOT, Bench


def startup(bench: Bench) -> None:
    def seconds(*arguments: str) -> float:
        began = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return time.perf_counter() - began

    own, libraries = (
        statistics.median(seconds(*arguments) for _ in range(9))
        for arguments in (("-m", "anna", "--help"), ("-c", "import typer, pluggy"))
    )
    bench.note("anna --help", seconds=own, importing_typer_alone=libraries, ratio=own / libraries)


BENCHMARKS = {
    each.__name__: each
    for each in (
        *(startup, training.speed, training.godot, training.twin, training.unseen, training.cartpole),
        *(scaling.scaling, unattended.harness, unattended.short_curriculum, unattended.odisea),
        *(unattended.kills, unattended.memory),
        *(own_agents.own_agents, character.character, character.character_speed, playtest.playtest),
        *(export.export, export.export_agents, export.export_character),
        *(battle.battle, battle.qmix, battle.collection),
        *(off_policy.dqn, off_policy.pong_speed, off_policy.pong, off_policy.ddpg, off_policy.rdpg),
        *(off_policy.wolpertinger, off_policy.wolpertinger_cost),
        *(drag.drag, drag.drag_modes, drag.drag_recovery, drag.drag_100_cells),
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(BENCHMARKS)}")
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := set(names) - BENCHMARKS.keys():
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}")
    os.environ["PYTHONPATH"] = str(ROOT)
    missed = False
    for name in names:
        print(f"\n{name}", flush=True)
        with TemporaryDirectory() as folder:
            BENCHMARKS[name](bench := Bench(Path(folder)))
        write_json(ROOT / "benchmarks/results" / f"{name}.json", bench.rows)
        missed |= any(row["met"] is False for row in bench.rows)
    return 3 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
