"""An episode's start, reward and ending."""

# Warp treats a bare literal as a constant, so a variable starts as float(0.0).
# ruff: noqa: RUF046, UP018

import math

import warp as wp

from anna.core.system.kernels import HOT_KERNELS
from anna.nav.episodes.behaviour import ALIGNED, WALL_DISTANCE
from anna.nav.episodes.body import EYE_RAYS
from anna.nav.episodes.kernels.floor import Floor, over_ground, path_length
from anna.nav.episodes.kernels.guide import Atlas, locate, look_ahead
from anna.nav.episodes.kernels.observation import bearing, observe
from anna.nav.episodes.kernels.route_observation import observe_route
from anna.nav.episodes.kernels.senses import Measures, Row, feet_of
from anna.nav.pilot import FALL_SPEED, FORWARD, GROUNDED, HAZARD, JUMP, RAYS, RIGHT, TURN, YAW, Y

wp.set_module_options(HOT_KERNELS)

_EYE_RAYS = len(EYE_RAYS)
_GOLDEN = wp.constant(wp.uint64(0x9E3779B97F4A7C15))
_FIRST_MIXER = wp.constant(wp.uint64(0xBF58476D1CE4E5B9))
_SECOND_MIXER = wp.constant(wp.uint64(0x94D049BB133111EB))
_UNSEEN = wp.constant(-1)  # the age of an episode before its first observation


@wp.struct
class Terms:
    """`Rules`, for kernels."""

    body: Measures
    floor: Floor
    atlas: Atlas
    is_guided: bool  # the layout shows the route
    goals: wp.array[wp.vec3]  # these five are the arrays of `Routes`
    is_aloft: wp.array[wp.bool]
    pool: wp.array[wp.int32]
    starts: wp.array2d[wp.int32]
    distances: wp.array2d[wp.float32]
    bottom: float
    episode_limit: int
    eye_reach: float
    goal_radius: float  # from here on, as in `TaskSettings`
    progress_reward: float
    goal_reward: float
    fail_penalty: float
    time_penalty: float
    wall_penalty: float
    aim_penalty: float
    jump_penalty: float


@wp.struct
class Episode:
    """What the task remembers of a pilot."""

    seed: wp.uint64
    number: wp.uint64  # the episodes that it has begun
    goal: int
    goal_point: wp.vec3
    age: int
    feet: wp.vec3
    grounded: bool
    place: int  # on the roadmap
    distance: float  # the last that was known, along the path


@wp.struct
class Outcome:
    reward: float
    terminated: bool
    truncated: bool
    arrived: bool
    fell: bool
    hurt: bool


@wp.struct
class Batch:
    """A row for each pilot."""

    episodes: wp.array[Episode]
    senses: wp.array2d[wp.float32]
    earlier: wp.array2d[wp.float32]  # the senses of the step before
    obs: wp.array2d[wp.float32]


@wp.func
def _mix(value: wp.uint64) -> wp.uint64:
    """Hash an integer with SplitMix64, which gives each pilot random numbers with no shared state."""
    bits = value + _GOLDEN
    bits = (bits ^ (bits >> wp.uint64(30))) * _FIRST_MIXER
    bits = (bits ^ (bits >> wp.uint64(27))) * _SECOND_MIXER
    return bits ^ (bits >> wp.uint64(31))


@wp.func
def draw(terms: wp.ref[Terms], batch: wp.ref[Batch], i: int) -> wp.vec4:
    """Give pilot i its next goal, and return its starting pose. Only its seed and its count decide them."""
    episode = batch.episodes[i]
    bits = _mix(_mix(episode.seed) + episode.number)
    episode.number += wp.uint64(1)
    episode.goal = terms.pool[int((bits >> wp.uint64(32)) % wp.uint64(terms.pool.shape[0]))]
    episode.goal_point = terms.goals[episode.goal]
    feet = terms.floor.points[terms.starts[episode.goal, int(bits % wp.uint64(terms.starts.shape[1]))]]
    episode.feet = feet
    episode.distance = path_length(terms.floor, terms.distances[episode.goal], feet)
    episode.age = _UNSEEN
    episode.grounded = True
    if terms.is_guided:
        episode.place = terms.atlas.ends[episode.goal]
    batch.episodes[i] = episode
    turn = wp.float64((bits >> wp.uint64(16)) & wp.uint64(0xFFFF)) * wp.float64(math.tau / 65536.0)
    return wp.vec4(feet[0], feet[1], feet[2], float(turn - wp.float64(math.pi)))


@wp.func
def copy_row(source: Row, target: Row) -> None:
    k = int(0)
    while k < source.shape[0]:
        target[k] = source[k]
        k += 1


@wp.func
def _clip(obs: Row) -> None:
    k = int(0)
    while k < obs.shape[0]:
        obs[k] = wp.where(wp.abs(obs[k]) > 1.0, wp.sign(obs[k]), obs[k])  # `wp.clamp` would hide NaN
        k += 1


@wp.func
def _perceive(terms: wp.ref[Terms], batch: wp.ref[Batch], i: int, way: wp.vec3) -> None:
    """Observe pilot i, which has just gone `way`, and bring its place and its distance up to date."""
    episode = batch.episodes[i]
    senses = batch.senses[i]
    earlier = batch.earlier[i]
    obs = batch.obs[i]
    velocity = way / terms.body.step_seconds
    measured = float(math.inf)
    if terms.is_guided:
        footing = locate(terms.floor, terms.atlas, terms.body, senses, earlier, episode.place)
        ahead = look_ahead(terms.atlas, terms.body, senses, earlier, episode.goal, footing)
        observe_route(
            terms.floor, terms.atlas, terms.body, senses, episode.goal_point, velocity, footing, ahead, obs
        )
        episode.place = footing.place
        measured = ahead.cost
    else:
        observe(senses, episode.goal_point, velocity / terms.body.sprint_speed, obs)
        if episode.grounded:
            measured = path_length(terms.floor, terms.distances[episode.goal], episode.feet)
    episode.distance = wp.where(wp.isfinite(measured), measured, episode.distance)
    _clip(obs)
    copy_row(senses, earlier)
    batch.episodes[i] = episode


@wp.func
def _passed_goal(terms: wp.ref[Terms], episode: Episode, back: wp.vec3) -> bool:
    """Whether a pilot met its goal since it was at the offset `back`, and not through a wall or a floor."""
    body = terms.body
    longest = 3.0 * body.sprint_speed * body.step_seconds  # a longer stride went through a teleporter
    offset = episode.goal_point - episode.feet
    if over_ground(offset) > terms.goal_radius + longest:
        return False
    squared = back[0] * back[0] + back[2] * back[2]
    along = (back[0] * offset[0] + back[2] * offset[2]) / wp.max(squared, 1.0e-9)
    nearest = back * wp.where(squared <= longest * longest, wp.clamp(along, 0.0, 1.0), 0.0)
    offset -= nearest
    if not (over_ground(offset) <= terms.goal_radius and wp.abs(offset[Y]) <= body.height):
        return False
    if terms.is_aloft[episode.goal]:
        return True
    # In the air there is no path to measure, so it is measured on the goal's floor below.
    below = wp.vec3(episode.feet[0] + nearest[0], episode.goal_point[Y], episode.feet[2] + nearest[2])
    path = path_length(terms.floor, terms.distances[episode.goal], below)
    return path <= 1.5 * terms.goal_radius + terms.floor.cell and offset[Y] <= 0.5 * body.height


@wp.func
def _cost_of_time(terms: wp.ref[Terms], senses: Row, goal: wp.vec3) -> float:
    free = float(1.0)
    for k in range(_EYE_RAYS):
        free = wp.min(free, senses[RAYS + k])
    cost = terms.time_penalty + wp.where(terms.eye_reach * free < WALL_DISTANCE, terms.wall_penalty, 0.0)
    if terms.aim_penalty != 0.0 and wp.cos(bearing(senses, goal)) <= wp.cos(ALIGNED * math.pi):
        cost += terms.aim_penalty
    return cost * terms.body.step_seconds


@wp.func
def judge(terms: wp.ref[Terms], batch: wp.ref[Batch], i: int, jumps: bool) -> Outcome:
    """Observe and reward the step that pilot i has just taken, or only observe it at a new start."""
    senses = batch.senses[i]
    before = batch.episodes[i]
    batch.episodes[i].age = before.age + 1
    if before.age == _UNSEEN:
        copy_row(senses, batch.earlier[i])
    else:
        batch.episodes[i].feet = feet_of(senses)
        batch.episodes[i].grounded = senses[GROUNDED] > 0.0
    _perceive(terms, batch, i, batch.episodes[i].feet - before.feet)
    outcome = Outcome()
    if before.age == _UNSEEN:
        return outcome

    episode = batch.episodes[i]
    outcome.hurt = senses[HAZARD] > 0.0
    outcome.fell = not outcome.hurt and episode.feet[Y] < terms.bottom
    outcome.arrived = not outcome.hurt and _passed_goal(terms, episode, before.feet - episode.feet)
    outcome.terminated = outcome.arrived or outcome.fell or outcome.hurt
    outcome.truncated = episode.age >= terms.episode_limit and not outcome.terminated
    outcome.reward = (
        terms.progress_reward * (before.distance - episode.distance)
        + wp.where(outcome.arrived, terms.goal_reward, 0.0)
        - wp.where(outcome.fell or outcome.hurt, terms.fail_penalty, 0.0)
        - wp.where(jumps and before.grounded, terms.jump_penalty, 0.0)
        - _cost_of_time(terms, senses, episode.goal_point)
    )
    return outcome


@wp.func
def order(terms: wp.ref[Terms], batch: wp.ref[Batch], i: int, control: wp.vec4) -> wp.vec4:
    """In 2D, make a turn the yaw to face, and let go of a spent jump, so that every landing is sensed."""
    if not terms.body.is_2d:
        return control
    is_spent = batch.earlier[i, GROUNDED] == 0.0 and batch.earlier[i, FALL_SPEED] >= 0.0
    yaw = control[TURN] + batch.earlier[i, YAW]
    return wp.vec4(control[FORWARD], control[RIGHT], yaw, wp.where(is_spent, 0.0, control[JUMP]))


# For pilots that move elsewhere, a step at a time. Each kernel skips the rows that are not `chosen`.


@wp.kernel
def draw_poses(terms: Terms, batch: Batch, chosen: wp.array[wp.bool], poses: wp.array[wp.vec4]) -> None:
    i = wp.tid()
    if chosen[i]:
        poses[i] = draw(terms, batch, i)


@wp.kernel
def give_orders(terms: Terms, batch: Batch, controls: wp.array[wp.vec4], orders: wp.array[wp.vec4]) -> None:
    i = wp.tid()
    orders[i] = order(terms, batch, i, controls[i])


@wp.kernel
def judge_steps(
    terms: Terms,
    batch: Batch,
    chosen: wp.array[wp.bool],
    controls: wp.array[wp.vec4],
    outcomes: wp.array[Outcome],
) -> None:
    i = wp.tid()
    outcomes[i] = Outcome()
    if chosen[i]:
        outcomes[i] = judge(terms, batch, i, controls[i][JUMP] > 0.0)
