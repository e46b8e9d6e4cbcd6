"""What several tests of Godot projects share."""

from anna.godot.engines import NoEngineError
from anna.plugins.godot import preflight

MOVER = """extends Node
func _physics_process(delta):
	var door = get_node("../Door")
	if door.transform.origin.y < 1.5:
		door.translate(Vector3(0, 10 * delta, 0))
"""


def remove_engines(monkeypatch):
    def none(*args, **kwargs):
        raise NoEngineError("No Godot was found.", "Install it.")

    monkeypatch.setattr(preflight, "find_engine", none)


def files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def script(path, text):
    """An executable that stands in for a program."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path
