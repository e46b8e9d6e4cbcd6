"""`preimport`: have a scene import and try its resources, without playing it."""

from anna.core.config import Request
from anna.core.specs import Finding
from anna.training.scenes.opening import configure, open_scene


def preimport(request: Request) -> tuple[str, list[Finding]]:
    """The scene's name, and what was found."""
    config = configure(request)
    with open_scene(config, "probe", config.run.seed, discover=False) as scene:
        findings = list(scene.preimport())
    return config.scene.name, findings or [Finding("import", "note", "This scene has nothing to import.")]
