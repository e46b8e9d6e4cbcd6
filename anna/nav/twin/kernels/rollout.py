"""A whole rollout in one launch: each pilot chooses, moves, is judged and starts anew, step after step."""

import warp as wp

from anna.core.system.kernels import HOT_KERNELS
from anna.nav.episodes.kernels.episodes import Batch, Outcome, Terms, copy_row, draw, judge, order
from anna.nav.pilot import JUMP, YAW
from anna.nav.twin.kernels.drive import play
from anna.nav.twin.kernels.network import Network, Scratch, choose, forward
from anna.nav.twin.kernels.solids import World
from anna.nav.twin.kernels.state import Pilot

wp.set_module_options(HOT_KERNELS)


@wp.struct
class Record:
    """By step, and by pilot of the whole scene."""

    scores: wp.array3d[wp.float32]
    moves: wp.array2d[wp.int32]
    outcomes: wp.array2d[Outcome]
    final_obs: wp.array3d[wp.float32]
    obs: wp.array3d[wp.float32]


@wp.kernel
def roll_out(
    world: World,
    rays: wp.array[wp.vec4],
    pilots: wp.array[Pilot],
    repeat: int,
    terms: Terms,
    batch: Batch,
    moves: wp.array[wp.vec4],
    network: Network,
    scratch: Scratch,
    squad: int,
    seed: int,
    first_row: int,
    record: Record,
) -> None:
    """Each thread plays a `squad` of pilots."""
    first = squad * int(wp.tid())  # type: ignore[arg-type]
    end = wp.min(first + squad, pilots.shape[0])
    for step in range(record.moves.shape[0]):
        side = forward(network, batch.obs, first, end, scratch)
        for i in range(first, end):
            row = first_row + i
            random = wp.rand_init(seed, step * record.moves.shape[1] + row)
            move = choose(scratch.numbers[side, i], wp.randf(random), record.scores[step, row])
            record.moves[step, row] = move

            # The second turn begins the next episode. As a loop, all this code is compiled only once.
            for turn in range(2):
                control = order(terms, batch, i, moves[move])
                pilots[i] = play(
                    world, rays, pilots[i], wp.where(turn == 0, repeat, 0), control, batch.senses[i]
                )
                outcome = judge(terms, batch, i, moves[move][JUMP] > 0.0)
                if turn == 0:
                    record.outcomes[step, row] = outcome
                    copy_row(batch.obs[i], record.final_obs[step, row])
                if not (outcome.terminated or outcome.truncated):
                    break
                pose = draw(terms, batch, i)
                for k in range(YAW + 1):
                    batch.senses[i, k] = pose[k]
            copy_row(batch.obs[i], record.obs[step, row])
