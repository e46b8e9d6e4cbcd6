"""The `[godot]` table."""

from typing import Annotated

from pydantic import AfterValidator, Field, JsonValue

from anna import Settings
from anna.nav.settings import PilotSettings, TaskSettings
from anna.plugins.godot.character.settings import CharacterSettings
from anna.plugins.godot.generated.settings import GeneratedSettings
from anna.plugins.godot.godot_rl.settings import GodotRLSettings
from anna.plugins.godot.odisea.settings import OdiseaSettings
from anna.plugins.godot.playtest.settings import PlaytestSettings
from anna.toolkit.settings import NAME_OR_PATH, also_from


def _in_order(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("the lowest value comes first")
    return bounds


class PreimportSettings(Settings):
    before_train: bool = Field(
        True,
        description="Import the project and load its resources before a run.",
        json_schema_extra=also_from("ANNA_PREIMPORT_BEFORE_TRAIN"),
    )
    required: bool = Field(
        True,
        description="A failure stops the run. If false, it is a warning.",
        json_schema_extra=also_from("ANNA_PREIMPORT_REQUIRED"),
    )
    skip_if_unchanged: bool = Field(
        True,
        description="Skip the import and the loading if the project is unchanged since both passed.",
        json_schema_extra=also_from("ANNA_SKIP_PY_PREWARM_AFTER_PREIMPORT"),
    )
    resources: tuple[str, ...] = Field((), description="res:// paths to load besides the scene's own.")
    editor_bin: str | None = Field(
        None,
        description="Import with this Godot executable. If unset, use the one that runs the game.",
        json_schema_extra=also_from("ANNA_IMPORT_GODOT_BIN") | NAME_OR_PATH,
    )
    blender_bin: str | None = Field(
        None,
        description="The Blender that imports .blend files. Unset: the editor's, or one that is installed.",
        json_schema_extra=also_from("ANNA_BLENDER_BIN") | NAME_OR_PATH,
    )
    fbx2gltf_bin: str | None = Field(
        None,
        description="The FBX2glTF that imports .fbx files. Unset: the editor's, or one that is installed.",
        json_schema_extra=also_from("ANNA_FBX2GLTF_BIN") | NAME_OR_PATH,
    )
    disable_editor_plugins: bool = Field(
        True,
        description="Import without the project's editor plugins.",
        json_schema_extra=also_from("ANNA_PREIMPORT_DISABLE_EDITOR_PLUGINS"),
    )
    force_software: bool = Field(
        True,
        description="Import with software OpenGL.",
        json_schema_extra=also_from("ANNA_IMPORT_FORCE_SOFTWARE"),
    )
    timeout_sec: float = Field(
        600.0,
        gt=0,
        description="Seconds that an import, or a build of C# scripts, may take.",
        json_schema_extra=also_from("ANNA_PREIMPORT_TIMEOUT_SEC"),
    )
    smoke_timeout_sec: float = Field(
        180.0,
        gt=0,
        description="Seconds that loading the resources may take.",
        json_schema_extra=also_from("ANNA_PREIMPORT_SMOKE_TIMEOUT_SEC"),
    )


class GodotSettings(Settings):
    portable = ("parameters", "ranges", "packed_scene", "pilot", "task", "generated", "odisea", "godot_rl")

    parameters: dict[str, JsonValue] = Field(
        default_factory=dict, description="Values that the game's own scripts read with parameter()."
    )
    ranges: dict[str, Annotated[tuple[float, float], AfterValidator(_in_order)]] = Field(
        default_factory=dict, description="Parameters that are drawn for each episode, as [lowest, highest]."
    )
    key_map: dict[str, tuple[str, ...]] = Field(
        default_factory=dict,
        description="For `anna record`: the input actions or keys that play each action.",
    )
    packed_scene: str | None = Field(
        None, description="The res:// path of the scene to play in an exported game. Unset: its main scene."
    )
    allow_script_errors: bool = Field(
        False, description="Train a game's own agents even if a script fails in the first steps."
    )
    agents_per_game: int = Field(64, ge=1, le=4096, description="Pilots or agents in each Godot process.")
    twin_agents: int = Field(1024, ge=1, le=2**20, description="Pilots in the twin.")
    ready_timeout_sec: float = Field(60.0, gt=0, description="Seconds for a game to load and connect.")
    connect_max_retries: int = Field(
        0,
        ge=0,
        description="Further attempts to start a game that dies or hangs before it is ready.",
        json_schema_extra=also_from("ANNA_CONNECT_MAX_RETRIES"),
    )
    step_timeout_sec: float = Field(
        30.0, gt=0, description="Seconds of silence after which a game has stalled."
    )
    prefer_server: bool = Field(True, description="Choose Godot 3's server build, unless one is named.")
    server_fallback: bool = Field(False, description="If the server build fails, try the ordinary one.")
    pilot: PilotSettings = PilotSettings()
    task: TaskSettings = TaskSettings()
    character: CharacterSettings = CharacterSettings()
    generated: GeneratedSettings = GeneratedSettings()
    playtest: PlaytestSettings = PlaytestSettings()
    preimport: PreimportSettings = PreimportSettings()
    odisea: OdiseaSettings = OdiseaSettings()
    godot_rl: GodotRLSettings = GodotRLSettings()
