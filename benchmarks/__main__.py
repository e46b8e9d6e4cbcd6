"""`python -m benchmarks [NAME...]` runs benchmarks, and keeps their figures in benchmarks/results/.

With no name it runs the headline ones, in about twenty minutes. `all` takes many hours.
"""

import argparse
import os
import sys
import time
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

from anna.core.system.files import write_json
from benchmarks import (
    battle,
    beyond_navigation,
    character,
    cluster,
    drag,
    export,
    games_2d,
    go_learning,
    go_soak,
    headline,
    navigators,
    off_policy,
    own_agents,
    peers,
    playtest,
    playtest_games,
    pretrained,
    real_games,
    released,
    scaling,
    sweep,
    training,
    unattended,
)
from benchmarks.measure import RESULTS, ROOT, Bench

HEADLINE = (headline.startup, headline.time_to_success, headline.speed)
BENCHMARKS = {
    each.__name__: each
    for each in (
        *(*HEADLINE, training.godot, training.twin, training.cartpole),
        *(scaling.scaling, unattended.harness, unattended.short_curriculum, unattended.odisea),
        *(unattended.kills, unattended.memory),
        *(own_agents.own_agents, character.character, character.character_speed, playtest.playtest),
        *(beyond_navigation.sparse_reward, beyond_navigation.gail, beyond_navigation.two_policies),
        *(beyond_navigation.self_play, beyond_navigation.recurrent),
        *(real_games.real_games, released.twin_against_released, peers.peers),
        *(playtest_games.playtest_games, playtest_games.playtest_intact, playtest_games.playtest_large_game),
        *(pretrained.no_training, pretrained.default_training, pretrained.maze_against_released),
        *(games_2d.no_training_2d, games_2d.default_training_2d, games_2d.twin_speed_2d),
        *(games_2d.chase_2d, games_2d.large_tile_map),
        *(export.export, export.export_agents, export.export_character),
        *(navigators.navigators, navigators.navigators_in_games),
        *(battle.battle, battle.qmix, battle.collection),
        *(off_policy.dqn, off_policy.pong_speed, off_policy.pong, off_policy.ddpg, off_policy.rdpg),
        *(off_policy.wolpertinger, off_policy.wolpertinger_cost),
        *(drag.drag, drag.drag_modes, drag.drag_recovery, drag.drag_100_cells),
        *(
            go_soak.go_referee,
            go_soak.go_kills,
            go_soak.go_chat,
            go_learning.go_learning,
            go_learning.go_labelling,
        ),
        *(sweep.killed_sweep, cluster.ray_games, cluster.ray_trials),
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"all, or any of: {', '.join(BENCHMARKS)}")
    parser.add_argument("--scale", type=float, default=1, help="shorten the headline ones, to try them out")
    options = parser.parse_args()
    names = (
        list(BENCHMARKS) if "all" in options.names else options.names or [each.__name__ for each in HEADLINE]
    )
    if unknown := set(names) - BENCHMARKS.keys():
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}")
    os.environ["PYTHONPATH"] = str(ROOT)
    RESULTS.mkdir(exist_ok=True)
    failed = missed = False
    for name in names:
        print(f"\n{name}", flush=True)
        began = time.monotonic()
        with TemporaryDirectory() as folder:
            try:
                BENCHMARKS[name](bench := Bench(Path(folder), options.scale))
            except Exception:  # the others are still worth their time
                traceback.print_exc()
                failed = True
        print(f"{name} took {time.monotonic() - began:,.0f} s", flush=True)
        write_json(RESULTS / f"{name}.json", bench.rows)
        if bench.tables:
            (RESULTS / f"{name}.md").write_text("\n".join(bench.tables), encoding="utf-8")
        missed |= any(row["met"] is False for row in bench.rows)
    return 1 if failed else 3 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
