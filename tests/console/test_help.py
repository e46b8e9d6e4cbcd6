"""--help states each default once, and truly."""

import re
from pathlib import Path

import pytest

from anna import RunSettings
from anna.core.registry import Registry
from scripts.generate_reference import built_in_commands, built_in_specs, shown_default


@pytest.fixture(scope="module")
def flags():
    commands = built_in_commands(Registry(run_files=False))
    return {(name, each.name): each for name, command in commands.items() for each in command.params}


def test_no_flag_states_its_default_twice(flags):
    in_words = {key for key, each in flags.items() if re.search(r"[Uu]nset|[Dd]efault:", each.help or "")}
    assert [key for key in in_words if shown_default(flags[key])] == []


def test_a_default_that_a_scene_may_change_says_so(flags):
    registry = Registry(run_files=False)
    specs = [*built_in_specs(registry, registry.scenes), *built_in_specs(registry, registry.schemes)]
    recommended = {key for spec in specs for key in spec.recommends} & set(RunSettings.model_fields)
    stated = {key: shown_default(each) for key, each in flags.items() if key[1] in recommended}
    assert stated.pop(("playtest", "episodes")) == "4,096 in the twin, fewer in Godot"
    assert stated.pop(("record", "episodes")) == "10, or until the person stops"
    assert {key: text for key, text in stated.items() if not re.search("the (scene|model)'s", text)} == {}


def test_a_plain_default_is_the_value_that_a_run_gets(flags, cli):
    values = cli("config --scene gym:CartPole-v1 --json").json["settings"]
    for (command, name), flag in flags.items():
        stated = shown_default(flag).removeprefix("the scene's, else ")
        if command in ("train", "curriculum") and name in values and re.fullmatch(r"[\w.]+", stated):
            assert {"on": "True", "off": "False", "greedy": "False"}.get(stated, stated) == str(
                values[name]["value"]
            )


def test_playtest_shows_one_default_for_its_episodes(cli):
    text = " ".join(cli("playtest --help").out.replace("│", " ").split())
    about = text.partition("--episodes")[2].partition("--verify")[0]
    assert "4,096" in about and "200" not in about


def test_config_lists_the_sweep_table(cli):
    Path("anna.toml").write_text("[sweep]\ntrials = 7\n[sweep.space]\ngamma = [0.9, 0.99]")
    rows = [line.split()[:3] for line in cli("config --scene gym:CartPole-v1").out.splitlines()]
    assert ["sweep.trials", "7", "anna.toml"] in rows
    assert ["sweep.metric", '"score"', "default"] in rows
    changed = cli("config --scene gym:CartPole-v1 --changed --json").json["sweep"]
    assert {key: entry["value"] for key, entry in changed.items()} == {
        "sweep.trials": 7,
        "sweep.space": {"gamma": [0.9, 0.99]},
    }
