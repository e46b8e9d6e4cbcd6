# What an adapter is handed: what the agent wants in this tick, and the ways to pass that on to a body.

const LEAST_STRENGTH = 0.02  # to is_action_pressed(), a rounding error would be a whole press

var direction: Vector3 = Vector3()  # where to go, in the world, up to 1 long
var yaw: float = 0.0  # where to face, in radians to the left of -Z
var turn: float = 0.0  # from -1 to 1, to the left
var sprint: bool = false
var jump: bool = false

var strengths = {}  # of each action that the adapter has named
var unknown_actions = []

var _body = null


# `direction` as a stick would give it to a controller that moves relative to a node, or to the world.
func stick(frame = null) -> Vector2:
	var seen: Vector3 = direction if frame == null else direction.rotated(Vector3.UP, -_yaw_of(frame))
	return Vector2(seen.x, seen.z)


# Turns a node to face as the agent does, and leaves its pitch.
func aim(node):
	node.rotation.y = wrapf(node.rotation.y + yaw - _yaw_of(node), -PI, PI)


# Holds an input action until the next call. `amount` is a strength, or true or false.
func press(action: String, amount):
	var strength: float = float(amount) if float(amount) > LEAST_STRENGTH else 0.0
	if not action in strengths and not _register(action):
		return
	var before: float = strengths[action]
	if strength == before:
		return
	strengths[action] = strength
	if strength > 0.0:
		Input.action_press(action, min(strength, 1.0))
	else:
		Input.action_release(action)
	if strength == 0.0 or before == 0.0:
		_send_event(action, strength)


# The opposite of Input.get_axis().
func press_axis(negative: String, positive: String, amount: float):
	press(negative, -amount)
	press(positive, amount)


func attach(body):
	_body = body


func release_all():
	for action in strengths:
		press(action, 0.0)


func _register(action) -> bool:
	if InputMap.has_action(action):
		strengths[action] = 0.0
	elif action != "" and not action in unknown_actions:
		unknown_actions.append(action)
	return action in strengths


# Only the character hears the event, so ui_accept cannot press a button of the level's.
func _send_event(action, strength):
	if not is_instance_valid(_body) or not _body.is_inside_tree():
		return
	var event = InputEventAction.new()
	event.action = action
	event.pressed = strength > 0.0
	event.strength = strength
	var nodes = [_body]
	while nodes:
		var node = nodes.pop_back()
		if node.get_script() != null:
			if node.is_processing_input() and node.has_method("_input"):
				node.call("_input", event)
			if node.is_processing_unhandled_input() and node.has_method("_unhandled_input"):
				node.call("_unhandled_input", event)
		nodes += Array(node.get_children())


# By its right-hand axis, which stays level when a camera looks straight down.
func _yaw_of(node) -> float:
	var right: Vector3 = node.global_transform.basis.x
	return atan2(-right.z, right.x)
