"""Players for a `Sketch`, whose controllers run in either generation."""

from textwrap import dedent, indent

ACTIONS = ("move_forward", "move_back", "move_left", "move_right", "jump", "sprint", "quit_run", "reset")

WALKER = """
    var stick = Input.get_action_strength("move_back") - Input.get_action_strength("move_forward")
    velocity.x = 0
    velocity.z = stick * 5
    velocity.y -= 20 * delta
    if is_on_floor() and Input.is_action_just_pressed("jump"):
        velocity.y = 8
"""


def add_actions(sketch, actions=ACTIONS):
    sketch.settings += "[input]\n" + "".join(
        f'{name}={{\n"deadzone": 0.2,\n"events": []\n}}\n' for name in actions
    )


def add_player(sketch, *ticks, members="", at=(0, 0, 0), actions=ACTIONS, has_floor=True, **properties):
    """A character body that runs `ticks` before each move, in a level with a floor."""
    is_old = sketch.engine.major == 3
    move = "velocity = move_and_slide(velocity, Vector3.UP)" if is_old else "move_and_slide()"
    steps = "".join(dedent(each) + "\n" for each in (*ticks, move))
    code = f"{'var velocity = Vector3()' * is_old}\n{dedent(members)}\nfunc _physics_process(delta):\n"
    add_actions(sketch, actions)
    if has_floor:
        sketch.floor()
    sketch.character("Player", at, code=code + indent(steps, "    "), **properties)


def add_area(sketch, name, at, effect="pass", size=(2, 1, 2), members="", **properties):
    """An area that runs `effect` when the player, as `body`, enters it."""
    listener = 'self, "_on_entered"' if sketch.engine.major == 3 else "_on_entered"
    code = (
        f'{dedent(members)}\nfunc _ready():\n    connect("body_entered", {listener})\n'
        f'func _on_entered(body):\n    if body.name == "Player":\n{indent(dedent(effect), " " * 8)}\n'
    )
    sketch.box(name, size, at, "Area", code=code, **properties)
