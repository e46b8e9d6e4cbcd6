"""Small games with players of their own, for either generation. Each function returns the level's file."""

from tests.godot.levels_2d import RUNNER, Sketch2D
from tests.godot.players import add_area, add_player

EMPTY_SCENE = '[gd_scene format=2]\n[node name="Screen" type="Node"]\n'

# It moves as its level's camera looks, which is along no axis.
_EXPLORER = """
    var stick = Vector3()
    stick.x = Input.get_action_strength("move_right") - Input.get_action_strength("move_left")
    stick.z = Input.get_action_strength("move_back") - Input.get_action_strength("move_forward")
    stick = (get_parent().get_node("Eye").global_transform.basis * stick).normalized() * 5
    velocity = Vector3(stick.x, velocity.y - 20 * delta, stick.z)
    if is_on_floor() and Input.is_action_just_pressed("jump"):
        velocity.y = 8
    if Input.is_action_pressed("quit_run"):
        get_tree().quit()
"""
DASHER = RUNNER.replace("var motion", "var dash = 0\nvar can_dash = false\nvar motion").replace(
    "\t{slide}",
    """	can_dash = can_dash or is_on_floor()
	if Input.is_action_just_pressed("dash") and can_dash:
		can_dash = false
		dash = 24
	if dash > 0:
		dash -= 1
		motion = Vector2(wish * 30.0 * size, 0)
	{slide}""",
)
_TYPIST = """
var motion = Vector2()
func _physics_process(_delta):
	motion.x = int(Input.is_key_pressed(KEY_D)) - int(Input.is_key_pressed(KEY_A))
	motion.y = int(Input.is_key_pressed(KEY_S)) - int(Input.is_key_pressed(KEY_W))
	motion = motion.normalized() * 6.0 * {size}
	{slide}
"""
_LEVER = """
func _unhandled_input(event):
	if event.is_action_pressed("interact") and get_parent().get_node("Player") in get_overlapping_bodies():
		if get_parent().has_node("Gate"):
			get_parent().get_node("Gate").queue_free()
"""


def area_2d(flat, name, x, y, effect="queue_free()", half=(8, 8)):
    """An area that runs `effect`, one statement a line, when the player enters it as `body`."""
    listener = 'self, "_on_entered"' if flat.engine.major == 3 else "_on_entered"
    code = f'func _ready():\n\tconnect("body_entered", {listener})\nfunc _on_entered(body):\n'
    code += '\tif body.name == "Player":\n' + "".join(f"\t\t{line}\n" for line in effect.splitlines())
    flat.box(name, x - half[0], y - half[1], x + half[0], y + half[1], "Area2D", code=code)


def add_input(sketch, *actions):
    sketch.settings += "[input]\n" + "".join(f'{a}={{\n"deadzone": 0.2,\n"events": []\n}}\n' for a in actions)


def saved(sketch):
    sketch.save()
    return sketch.root / "level.tscn"


def yard(root, godot, *, coins=((-200, -16), (160, -130), (330, -16)), build=None, code=RUNNER):
    """A walled 2D side view with coins and a ledge. `build` may add to the sketch."""
    flat = Sketch2D(root, godot)
    flat.room(-320, -800, 400, 0)
    flat.box("Ledge", 100, -96, 220, -80)
    for number, (x, y) in enumerate(coins, 1):
        area_2d(flat, f"Coin{number}", x, y)
    flat.player(0, 0, code=code)
    if build:
        build(flat)
    return saved(flat)


def chasm(root, godot):
    """A 2D side view whose exit lies beyond a gap that takes a dash. To fall into it reloads the level."""
    flat = Sketch2D(root, godot)
    add_input(flat, "dash", "pause")
    flat.box("West", -232, -900, -200, 32)
    flat.box("East", 1100, -900, 1132, 32)
    flat.box("Home", -200, 0, 160, 32)
    flat.box("Island", 720, 0, 1100, 32)
    area_2d(flat, "Bottom", 450, 300, "get_tree().reload_current_scene()", half=(1500, 40))
    area_2d(flat, "Coin", -150, -16)
    area_2d(flat, "Portal", 1000, -32, 'get_tree().change_scene("res://next.tscn")', half=(16, 32))
    flat.write("next.tscn", EMPTY_SCENE)
    flat.player(0, 0, code=DASHER)
    return saved(flat)


def cellar(root, godot):
    """A top-down level whose player reads keys. A lever, worked with `interact`, opens the way to a gem."""
    flat = Sketch2D(root, godot)
    add_input(flat, "interact")
    flat.room(0, 0, 420, 200)
    flat.box("Wall", 300, 0, 316, 60)
    flat.box("Gate", 300, 60, 316, 140)
    flat.box("Wall2", 300, 140, 316, 200)
    flat.box("Lever", 20, 150, 60, 190, "Area2D", code=_LEVER)
    area_2d(flat, "Gem", 380, 100)
    flat.player(150, 60, 20, _TYPIST)
    return saved(flat)


def vault(sketch, key=(-6, 0.5, 5)):
    """A walled 3D yard with two coins. Its key opens the door to a goal. The vault lies beyond x = 4."""
    sketch.box("Floor", (18, 1, 14), (0, -0.5, 0))
    for name, size, at in (
        ("North", (18, 6, 1), (0, 3, -7.5)),
        ("South", (18, 6, 1), (0, 3, 7.5)),
        ("West", (1, 6, 14), (-9.5, 3, 0)),
        ("East", (1, 6, 14), (9.5, 3, 0)),
        ("Wall", (0.5, 6, 5.5), (4, 3, -4.25)),
        ("Wall2", (0.5, 6, 5.5), (4, 3, 4.25)),
        ("Door", (0.5, 6, 3), (4, 3, 0)),
        ("Crate", (2, 1.2, 2), (-5, 0.6, -4)),
    ):
        sketch.box(name, size, at)
    sketch.node("Eye", "Camera", at=(0, 9, 0), basis=[[0.6, 0, 0.8], [0, 1, 0], [-0.8, 0, 0.6]])
    add_player(sketch, _EXPLORER, members="var has_key = false", has_floor=False)
    small = (0.6, 0.6, 0.6)
    add_area(sketch, "Coin1", (-5, 1.8, -4), "queue_free()", small)
    add_area(sketch, "Coin2", (1, 0.5, 5), "queue_free()", small)
    add_area(sketch, "Key", key, "body.has_key = true\nqueue_free()", small)
    opening = 'if body.has_key and has_node("../Door"):\n    get_node("../Door").queue_free()'
    add_area(sketch, "Lock", (3, 1, 0), opening, (1.5, 2, 3))
    add_area(sketch, "Goal", (7.5, 0.5, -4), size=(1, 1, 1))
    return saved(sketch)
