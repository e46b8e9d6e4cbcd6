"""The scene against the real `battle_v4`, and the traps of counting a battle."""

import numpy as np
import pytest
from magent2.environments import battle_v4

from anna.plugins.battle.actions import ACTIONS, ATTACKS, MOVES, STAY, mirror_actions, mirror_views
from anna.plugins.battle.commanders import PolicyCommander
from anna.plugins.battle.field import Battlefield
from anna.plugins.battle.settings import Rewards
from anna.training.evaluation.baselines import ConstantPolicy
from anna.training.evaluation.episodes import play, play_wave
from anna.training.scenes.step_checks import misfit
from tests.plugins.battle.armies import Charge, battle


class Lent:
    """Selves whose live policy is a given one."""

    steps, metrics, past = 0, None, ()

    def __init__(self, policy):
        self.policy = lambda sample, seed: policy


def charge_as(side, view):
    if side == "blue":
        return Charge().act(view[None])[0]
    return mirror_actions(Charge().act(mirror_views(view[None])))[0]


@pytest.mark.parametrize("seed", [3, 4])
def test_an_evaluated_battle_is_battle_v4_step_for_step(seed):
    scene = battle("self", purpose="eval", selves=Lent(Charge()))
    env = battle_v4.parallel_env(map_size=20, max_cycles=300)
    seen, _ = env.reset(seed=seed + 1)
    step, totals, deaths = scene.reset(seed), dict.fromkeys(env.agents, 0), {"red": 0, "blue": 0}
    while env.agents:
        blue = [agent for agent in env.agents if agent.startswith("blue")]
        slots = [int(agent[5:]) for agent in blue]
        assert step.alive.nonzero()[0].tolist() == slots
        assert np.array_equal(step.state[0], env.state())
        seen, rewards, ends, cuts, _ = env.step({a: charge_as(a.split("_")[0], seen[a]) for a in env.agents})
        step = scene.step(Charge().act(step.obs))
        assert not misfit(step, scene)
        assert np.array_equal(step.final_obs[slots], [seen[agent] for agent in blue])
        for ours, theirs in ((step.reward, rewards), (step.terminated, ends), (step.truncated, cuts)):
            assert ours[slots].tolist() == [theirs[agent] for agent in blue]
            assert not np.delete(ours, slots).any()  # the dead are paid once, and end once
        totals = {agent: total + rewards.get(agent, 0) for agent, total in totals.items()}

    assert step.ended[0]
    deaths = {side: 12 - env.env.get_num(handle) for side, handle in zip(deaths, env.handles, strict=True)}
    assert (step.metrics["kills"][0], step.metrics["losses"][0]) == (deaths["red"], deaths["blue"])
    assert min(deaths.values()) > 3
    red, blue = np.reshape(list(totals.values()), (2, 12)).mean(1)
    assert step.metrics["opponent_return"][0] == pytest.approx(red, abs=1e-5)
    assert step.metrics["reward_gap"][0] == pytest.approx(blue - red, abs=1e-5)


def test_blue_copies_reds_first_actions_in_evaluation_alone():
    for purpose, paid in (("eval", -0.105), ("train", -0.005)):
        field = battle(purpose=purpose)._fields[0]
        field.red.order(np.full(12, ACTIONS - 1), "red")
        field.fight()
        assert field.blue.rewards == pytest.approx(paid)


def test_a_wipe_out_ends_the_winners_without_counting_them_dead():
    scene = battle("self", map_size=12, purpose="eval", selves=Lent(ConstantPolicy([STAY])))
    step = opening = scene.reset(1)
    while not step.ended[0]:
        step = scene.step(Charge().act(step.obs))
    assert step.terminated.all()
    assert not step.truncated.any()
    assert (step.metrics["kills"][0], step.metrics["losses"][0], step.success[0]) == (2, 0, True)
    assert not step.final_state.any()
    assert np.array_equal(step.obs, opening.obs)
    assert np.array_equal(step.state, opening.state)


def test_kills_are_deaths_and_not_large_rewards():
    scene = battle("scripted", purpose="eval", map_size=30, num_envs=4)
    metrics = play(scene, Charge(), 4, 1).metrics
    assert (metrics["kills_by_reward"] <= metrics["kills"]).all()
    assert (metrics["kills_by_reward"] < metrics["kills"]).any()  # some killed and died in one cycle


@pytest.mark.parametrize(
    ("kills", "losses", "won", "drawn", "lost"),
    [
        (9, 4, True, False, False),
        (12, 8, False, True, False),
        (1, 5, False, True, False),
        (0, 5, False, False, True),
    ],
)
def test_a_win_takes_five_more_kills(kills, losses, won, drawn, lost):
    field = Battlefield(20, Rewards())
    field.red.losses, field.blue.losses = kills, losses
    figures = field.blue.figures()
    assert (field.blue.has_won, figures["draw_rate"], figures["opponent_win_rate"]) == (won, drawn, lost)


def test_every_game_differs_even_from_seed_0_and_in_any_batch():
    def games(num_envs):
        return play(
            battle("self", purpose="eval", num_envs=num_envs, selves=Lent(Charge())), Charge(), 4, 0, 40
        )

    apart, together = games(1), games(3)
    assert len(set(apart.metrics["reward_gap"])) == 4
    assert apart.returns.tolist() == together.returns.tolist()


def test_its_own_evaluation_is_the_standard_one():
    scene = battle("scripted", purpose="eval", num_envs=3, max_steps=15)
    own, standard = play(scene, Charge(), 3, 5, 15), play_wave(scene, Charge(), 3, 5, 15)
    assert own.returns == pytest.approx(standard.returns, abs=1e-5)
    assert own.lengths.tolist() == standard.lengths.tolist() == [15] * 3
    assert own.metrics["kills"].tolist() == standard.metrics["kills"].tolist()


def test_training_rewards_and_patience_never_reach_evaluation():
    settings = {"rewards": {"step_reward": -1}, "patience": 3, "max_cycles": 10}
    for purpose, length, paid in (("train", 3, -3), ("eval", 10, -0.05)):
        scene = battle("self", purpose=purpose, selves=Lent(ConstantPolicy([STAY])), **settings)
        scene.selves.metrics = {}
        played = play_wave(scene, ConstantPolicy([STAY]), 1, 1, None)
        assert (played.lengths[0], played.returns[0]) == (length, pytest.approx(paid))


def test_a_battle_that_is_cut_short_bootstraps():
    scene = battle(max_cycles=1)
    opening = scene.reset(1)
    step = scene.step(np.full(12, 0))
    assert step.truncated.all()
    assert not step.terminated.any()
    assert np.array_equal(step.obs, opening.obs)
    assert not np.array_equal(step.final_obs, opening.obs)
    assert not np.array_equal(step.final_state, opening.state)


def test_the_learner_has_both_armies_only_in_self_play():
    games = {name: battle(name, num_envs=3).games for name in ("random", "scripted", "league", "self")}
    assert games == {"random": 3, "scripted": 3, "league": 4, "self": 6}

    scene = battle("self")
    step = scene.reset(1)
    while not step.ended.any():
        assert not misfit(step, scene)
        step = scene.step(Charge().act(step.obs))
    assert step.ended.all()
    assert step.metrics["kills"].tolist() == step.metrics["losses"][::-1].tolist()
    assert step.metrics["kills"].min() > 3


def test_the_mirror_is_exact():
    """The same two agents in a world and in its mirror image, through every action."""
    places = {"red": [[1, 4, 0], [3, 6, 0]], "blue": [[2, 5, 0], [6, 3, 0]]}
    for action in range(ACTIONS):
        seen = []
        for side in ("blue", "red"):
            field = Battlefield(12, Rewards())
            field.world.reset()
            for handle, army in zip(field.world.get_handles(), (field.red, field.blue), strict=True):
                own = np.array(places["blue" if army.side == side else "red"])
                own[:, 0] = own[:, 0] if side == "blue" else 11 - own[:, 0]
                field.world.add_agents(handle, "custom", pos=own)
            field.army(side).order(np.full(2, action), "blue")
            field.fight()
            seen.append((field.army(side).views("blue"), field.army(side).rewards, field.state(side)))
        assert all(map(np.array_equal, *seen)), action
    assert len(MOVES) + len(ATTACKS) == 21


@pytest.mark.parametrize("side", ["blue", "red"])
def test_one_policy_wins_on_either_side(side):
    played = play(battle(purpose="eval", side=side, num_envs=2), Charge(), 2, 1, 50)
    assert played.success.all()


def test_the_scripted_fighter_wipes_out_a_passive_army():
    played = play(battle("scripted", purpose="eval", map_size=45), ConstantPolicy([STAY]), 1, 1)
    assert (played.metrics["losses"][0], played.metrics["opponent_win_rate"][0]) == (81, 1)
    assert played.metrics["opponent_return"][0] > 5


@pytest.mark.parametrize(("needs", "rows"), [("observation", [23]), ("history", [36])])
def test_one_pass_serves_every_army_and_skips_the_dead_unless_it_has_memory(needs, rows):
    class Counting:
        def act(self, obs, starts):
            passes.append(len(obs))
            return np.full(len(obs), STAY)

    passes, Counting.needs = [], needs
    armies = [Battlefield(20, Rewards(), place).red for place in (0, 2)]
    armies[0].slots = armies[0].slots[1:]
    armies[0]._views = armies[0].views("red")[1:]
    PolicyCommander("counting", Counting(), 3).command(armies)
    assert passes == rows
