from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna.core.config import Request
from anna.core.configuration.layers import Layer
from anna.core.errors import InputError
from anna.core.registry import Registry
from anna.core.sections import flatten, nest, parse_assignment, parse_text
from tests.toys import Toys


def resolve(toml="", *, layers=None, **overrides):
    if toml:
        Path("anna.toml").write_bytes(toml if isinstance(toml, bytes) else toml.encode())
    return Request(Registry([Toys()]), {"scene": "cues", **overrides}, **layers or {}).resolve()


def test_each_layer_overrules_those_below(monkeypatch):
    def timesteps(*args, **kwargs):
        entry = resolve(*args, **kwargs).entries["timesteps"]
        return entry.value, entry.source

    layers = {"pinned": Layer("model", {"timesteps": 2})}
    assert timesteps() == (400, "recommended by the scene")
    assert timesteps("timesteps = 1") == (1, str(Path.cwd() / "anna.toml"))
    assert timesteps(layers=layers) == (2, "model")
    assert timesteps(layers=layers, profile="brief") == (80, "profile brief")
    monkeypatch.setenv("ANNA_TIMESTEPS", "3k")
    assert timesteps(layers=layers, profile="brief") == (3000, "ANNA_TIMESTEPS")
    assert timesteps(layers=layers, profile="brief", timesteps="1.5M") == (1_500_000, "flag")


def test_the_environment_reaches_nested_keys_and_ignores_strangers(monkeypatch):
    for name, value in {"ANNA_CUES_NOISE_LEVEL": "0.5", "GODOT_BIN": "4", "ANNA_RL_MODE": "1"}.items():
        monkeypatch.setenv(name, value)
    config = resolve()
    assert (config.scene_settings.noise.level, config.run.godot_bin) == (0.5, "4")


def test_a_nested_key_keeps_its_siblings_defaults():
    noise = resolve(level="0.1").scene_settings.noise
    assert (noise.level, noise.rate) == (0.1, 2.0)


def test_tails_must_be_unambiguous():
    assert resolve(**{"noise.rate": "3"}).scene_settings.noise.rate == 3
    assert resolve(**{"tags.red": "3"}).scene_settings.tags == {"red": 3}
    with pytest.raises(InputError, match=r"cues\.noise\.rate or table\.rate"):
        resolve(rate="3")


def test_a_list_and_a_table_replace_each_other():
    towers = "[ppo]\nnet_arch = {pi = [8], vf = [4]}"
    assert resolve(towers, algo="ppo").algorithm_settings.net_arch.vf == (4,)
    assert resolve(towers, algo="ppo", net_arch="16,16").algorithm_settings.net_arch == (16, 16)


def test_only_the_chosen_algorithms_settings_apply():
    assert resolve().algorithm_settings.rate == 0.25
    config = resolve("[table]\nrate = 0.1", algo="ppo")
    assert not any(key.startswith("table.") for key in config.entries)
    with pytest.raises(InputError, match="is a setting of table"):
        resolve(algo="ppo", **{"table.rate": "1"})


def test_an_algorithm_with_no_model_takes_any_key():
    config = resolve("[a2c]\ngamma = 0.9\npolicy_kwargs.net_arch = [8]", algo="a2c", n_steps="16")
    assert config.algorithm_settings == {"gamma": 0.9, "policy_kwargs": {"net_arch": [8]}, "n_steps": 16}


def test_a_profile_in_the_file_adds_to_a_plugins():
    run = resolve('profile = "brief"\n[profiles.brief]\nseed = 9').run
    assert (run.timesteps, run.seed) == (80, 9)


def test_paths_start_from_the_file(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/godot").touch()
    Path("anna.toml").write_text('model_out = "é m.zip"\ngodot_bin = "bin/godot"\ncues.notes = "n"', "utf-8")
    monkeypatch.chdir("bin")
    config = resolve()
    assert config.run.model_out == tmp_path / "é m.zip"
    assert config.run.godot_bin == str(tmp_path / "bin/godot")
    assert config.scene_settings.notes == tmp_path / "n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("count", ["200_000", '"200k"', "2e5"])
def test_files_as_people_save_them(encoding, count):
    assert resolve(f"# é\r\nversion = 1\r\ntimesteps = {count}\r\n".encode(encoding)).run.timesteps == 200_000


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("timestep = 1", "Did you mean 'timesteps'"),
        ("[cues]\nlenght = 1", "Did you mean 'cues.length'"),
        ("[cues]\nseed = 1", r"above the first \[table\]"),
        ("[pop]\ngamma = 1", "Unknown setting 'pop.gamma'"),
        ("length = 1", "Did you mean 'cues.length'"),
        ("cues.noise = 1", "It is a table"),
        ("timesteps = true", "timesteps = True .*should be a number"),
        ("cues.length = 0", r"cues.length = 0 \(from .*anna.toml\)"),
        ("timesteps = 200k", "line 1"),
        (r'godot_bin = "C:\games\godot.exe"', "single quotes"),
        ("scene = \u201cmaze\u201d", "curly quotes"),
        ("# é".encode("cp1252"), "not UTF-8"),
        ("version = 2", "Upgrade anna"),
        ('profile = "breif"', "Did you mean 'brief'"),
        ("profiles = 3", r"\[profiles.NAME\]"),
    ],
)
def test_a_bad_file_names_its_cause(toml, message):
    with pytest.raises(InputError, match=message):
        resolve(toml)


def test_the_projects_own_file_is_valid_with_every_example_turned_on():
    lines = (Path(__file__).parents[2] / "anna.toml").read_text("utf-8").splitlines()
    examples = [line[1:] if line[:1] == "#" and line[1:2] not in (" ", "") else line for line in lines]
    Path("anna.toml").write_text("\n".join(examples), "utf-8")
    assert Request(Registry(), {"profile": "quick"}).resolve().entries["timesteps"].source == "profile quick"


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        ("1e-3", float, 0.001),
        ("12", str, "12"),
        ("none", int | None, None),
        ("False", bool, False),
        ("[64, 64]", tuple[int, ...], [64, 64]),
        ("64,64", tuple[int, ...], [64, 64]),
        ("Player", tuple[str, ...], ["Player"]),
    ],
)
def test_text_is_read_as_its_settings_type(text, kind, value):
    assert parse_text(text, kind) == value


@given(st.sampled_from(["seed", "ignore", "length", "tags", "noise", "cues", "x.", "."]), st.text())
def test_any_assignment_resolves_or_is_refused(key, text):
    try:
        resolve(**dict([parse_assignment(f"{key}={text}")]))
    except InputError as error:
        assert error.cause


_keys = st.sampled_from("abc")
_values = st.recursive(st.integers(), lambda inner: st.dictionaries(_keys, inner, min_size=1), max_leaves=6)


@given(st.dictionaries(_keys, _values))
def test_nest_undoes_flatten(table):
    assert nest(flatten(table)) == table


def test_default_outputs_follow_the_anna_toml_in_use(toy_cli, tmp_path, monkeypatch):
    Path("anna.toml").write_text("")
    Path("levels").mkdir()
    monkeypatch.chdir("levels")
    for line in ("train", "harness", "train --profile overnight"):
        plan = toy_cli(f"{line} --scene cues --dry-run --json").json
        assert Path(plan["model"]).parent == tmp_path / "agents/models"
        assert Path(plan["run_dir"]).is_relative_to(tmp_path / "agents/runs")
    typed = toy_cli("train --scene cues --dry-run --json --model-out here.zip").json
    assert typed["model"] == str(tmp_path / "levels/here.zip")


def test_a_profile_may_be_a_file_whose_paths_start_from_it():
    Path("best").mkdir()
    Path("best/profile.toml").write_text('timesteps = 7\ncues.notes = "notes.txt"')
    config = resolve("timesteps = 1", profile="best/profile.toml")
    assert (config.run.timesteps, config.scene_settings.notes) == (7, Path("best/notes.txt").absolute())
    with pytest.raises(InputError, match=r"Cannot read .*absent\.toml"):
        resolve(profile="absent.toml")


@pytest.mark.parametrize(
    "line",
    [
        r'model_out = "models\new.zip"',
        r'run_dir = "my runs\today"',
        r'character = "actors\tank.tscn"',
        r'also = ["levels\forest.tscn"]',
        r'stages = ["levels\bridge.tscn:200k"]',
        r'plugins = ["tools\rewards.py"]',
        r'cues.notes = "notes\first"',
        r'environment.SAVES = "C:\temp"',
    ],
)
def test_a_windows_path_whose_backslash_toml_took_for_an_escape_is_refused(line):
    Path("anna.toml").write_text(f'scene = "cues"\n{line}')
    with pytest.raises(InputError, match=r"(?s)is a control character.*single quotes"):
        Request(Registry([Toys()])).resolve()


def test_free_text_may_hold_line_breaks():
    Path("anna.toml").write_text('scene = "cues"\nenvironment.GREETING = "Hello,\\nworld."')
    assert Request(Registry([Toys()])).resolve().run.environment == {"GREETING": "Hello,\nworld."}
