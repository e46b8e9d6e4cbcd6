"""The critic's values and PPO's gradient for one choice of action, as kernels that one CPU core runs."""

# Warp treats a bare literal as a constant, so a variable starts as float(0.0).
# ruff: noqa: UP018

import warp as wp

from anna.core.system.kernels import HOT_KERNELS
from anna.rl.networks.tiles import TILE, Dense, Sheet, backward, forward, load, take_gradient

wp.set_module_options(HOT_KERNELS)

MEASURES = ("policy_loss", "entropy", "approx_kl", "clip_fraction", "value_loss")
_DRAW, _LOG_PROB, _RETURN = range(3)


@wp.struct
class Lesson:
    """What an update learns from, and how."""

    obs: wp.array2d[wp.float32]
    steps: wp.array[wp.vec3]  # the draw, its log-probability and the return
    rows: wp.array[wp.int32]  # of the minibatch in hand
    advantages: wp.array[wp.float32]  # of those rows
    clip_range: float
    ent_coef: float
    vf_coef: float


@wp.func
def _judge_choice(
    head: Dense, sheet: wp.ref[Sheet], row: int, step: wp.vec3, advantage: float, lesson: wp.ref[Lesson]
) -> wp.vec4:
    """Write the slopes of a row's logits, and return the actor's `MEASURES`."""
    cells, logits, slopes = sheet.numbers, head.target, head.slopes
    highest = cells[logits, row]
    for k in range(head.outputs):
        highest = wp.where(cells[logits + k, row] > highest, cells[logits + k, row], highest)
    total, mean_logit = float(0.0), float(0.0)
    for k in range(head.outputs):
        cells[logits + k, row] = cells[logits + k, row] - highest
        cells[slopes + k, row] = wp.exp(cells[logits + k, row])
        total += cells[slopes + k, row]
        mean_logit += cells[slopes + k, row] * cells[logits + k, row]
    mean_logit /= total

    draw, log_total = int(step[_DRAW]), wp.log(total)
    log_ratio = cells[logits + draw, row] - log_total - step[_LOG_PROB]
    ratio = wp.exp(log_ratio)
    clipped = wp.clamp(ratio, 1.0 - lesson.clip_range, 1.0 + lesson.clip_range)
    gain, clipped_gain = advantage * ratio, advantage * clipped
    pull = wp.where(gain > clipped_gain, 0.0, gain)  # so that NaN reaches the gradient, where it is reported
    for k in range(head.outputs):
        chance = cells[slopes + k, row] / total
        by_entropy = lesson.ent_coef * (cells[logits + k, row] - mean_logit)
        cells[slopes + k, row] = chance * (pull + by_entropy) - wp.where(k == draw, pull, 0.0)
    was_clipped = wp.where(ratio != clipped, 1.0, 0.0)
    return wp.vec4(-wp.min(gain, clipped_gain), log_total - mean_logit, ratio - 1.0 - log_ratio, was_clipped)


@wp.kernel
def estimate(
    critic: wp.array[Dense],
    weights: wp.array[wp.float32],
    sheet: Sheet,
    obs: wp.array2d[wp.float32],
    values: wp.array[wp.float32],
    first: int,
    end: int,
) -> None:
    for at in range(first, end, TILE):
        count = wp.min(TILE, end - at)
        for row in range(count):
            load(obs[at + row], row, sheet)
        head = forward(critic, weights, sheet)
        for row in range(count):
            values[at + row] = sheet.numbers[head.target, row]


@wp.kernel
def backpropagate(
    actor: wp.array[Dense],
    critic: wp.array[Dense],
    weights: wp.array[wp.float32],
    sheet: Sheet,
    sums: wp.array[wp.float32],
    lesson: Lesson,
    first: int,
    end: int,
) -> None:
    """Write the gradient and then the `MEASURES` to `sums`, each summed over some of a minibatch."""
    of_actor, value_loss = wp.vec4(), float(0.0)
    for turn in range(2):  # as a loop, the layers' code is compiled only once
        tower = wp.where(turn == 0, actor, critic)
        for at in range(first, end, TILE):
            count = wp.min(TILE, end - at)
            for row in range(TILE):  # spare rows repeat the last, since they must be finite
                load(lesson.obs[lesson.rows[wp.min(at + row, end - 1)]], row, sheet)
            head = forward(tower, weights, sheet)
            for row in range(count):
                step = lesson.steps[lesson.rows[at + row]]
                if turn == 0:
                    of_actor += _judge_choice(head, sheet, row, step, lesson.advantages[at + row], lesson)
                else:
                    error = sheet.numbers[head.target, row] - step[_RETURN]
                    sheet.numbers[head.slopes, row] = 2.0 * lesson.vf_coef * error
                    value_loss += error * error
            for row in range(count, TILE):
                for k in range(head.outputs):
                    sheet.numbers[head.slopes + k, row] = 0.0
            backward(tower, weights, sheet)
        take_gradient(tower, sheet, sums)
    for k in range(4):
        sums[weights.shape[0] + k] = of_actor[k]
    sums[weights.shape[0] + 4] = value_loss
