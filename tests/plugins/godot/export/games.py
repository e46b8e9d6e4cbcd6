"""What the tests of the shipped nodes share: playing an export, and running a game with no trainer."""

import json
import re
from contextlib import contextmanager

from anna.core.registry import Registry
from anna.core.system.scratch import passing_log_dir
from anna.godot.bridge.launch import display_flags, project_command
from anna.godot.importing.job import run_job
from anna.plugins.godot.export import playing
from anna.training.api import make_request
from anna.training.scenes.opening import configure, open_scene

_STRICT_3 = (
    "unsafe_property_access unsafe_method_access unsafe_cast unsafe_call_argument treat_warnings_as_errors"
)
_STRICT_4 = """unassigned_variable unused_variable unused_local_constant unused_private_class_variable
    unused_parameter unused_signal shadowed_variable shadowed_variable_base_class shadowed_global_identifier
    unreachable_code standalone_expression standalone_ternary incompatible_ternary untyped_declaration
    inferred_declaration unsafe_property_access unsafe_method_access unsafe_cast unsafe_call_argument
    unsafe_void_return return_value_discarded static_called_on_instance integer_division narrowing_conversion
    int_as_enum_without_cast confusable_identifier confusable_local_declaration confusable_local_usage"""
DIALECT = {
    3: 'func listen(node, event, binds): node.connect(event, self, "_on_event", binds)\n'
    "func json(value): return to_json(value)\n",
    4: "func listen(node, event, binds): node.connect(event, _on_event.bindv(binds))\n"
    "func json(value): return JSON.stringify(value)\n",
}
_PRESET = """[preset.0]
name="Game"
platform="{}"
runnable=true
export_filter="all_resources"
include_filter=""
exclude_filter=""
export_path=""
custom_features=""
patch_list=[]
[preset.0.options]
"""


def strict_settings(major):
    """Those of a project that makes errors of warnings."""
    names, level = (_STRICT_3, "true") if major == 3 else (_STRICT_4, "2")
    return "[debug]\n" + "".join(f"gdscript/warnings/{name}={level}\n" for name in names.split())


def export_pack(engine, root):
    """The project is moved away, so that nothing but the pack can serve."""
    (root / "export_presets.cfg").write_text(_PRESET.format("Linux/X11" if engine.major == 3 else "Linux"))
    pack = root.parent / "game.pck"
    job = run_job([*project_command(engine, root), "--export-pack", "Game", str(pack)], _home(pack), 200)
    assert pack.exists() and "SCRIPT ERROR" not in job.output, job.output
    root.rename(root.parent / "gone")
    return pack


def run_game(engine, game):
    """What a pack or a project prints after REPORT, and all its output."""
    flags = ["--path" if game.is_dir() else "--main-pack", str(game), "--fixed-fps", "60"]
    flags += display_flags(engine.major, window=False)
    flags += ["--quit-after", "1000"] * (engine.major == 4)  # should a script fail
    output = run_job([*engine.command, *flags], _home(game), 60).output
    assert "SCRIPT ERROR" not in output, output[:3000]
    return json.loads(re.search("REPORT (.*)", output)[1]), output


@contextmanager
def opened(export=None, episodes=3, **settings):
    """A started scene, in which the export's node plays if there is one."""
    config = configure(make_request(Registry(), {"sample_actions": False, **settings}))
    with passing_log_dir() as logs, open_scene(config, "eval", 0, logs, episodes) as scene:
        if export:
            with playing.read(export).playing(scene, config.run, 0) as policy:
                yield scene, policy
        else:
            scene.start()
            yield scene, None


def edit(file, old, new):
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new), "utf-8")


def _home(game):
    return {"XDG_CONFIG_HOME": str(game.parent), "XDG_CACHE_HOME": str(game.parent)}
