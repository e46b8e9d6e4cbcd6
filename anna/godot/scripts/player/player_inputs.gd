# Presses input actions and keys for the level's own player, and tells what its code may read.

const Variables = preload("player_variables.gd")

const KEY_PREFIX: String = "key "
const STAGES: Array = ["input", "unhandled_key_input", "unhandled_input"]
const KEY_FIELDS: Array = ["scancode", "physical_scancode", "keycode", "physical_keycode"]

var _space: Object
var _level: Object
var _held: Dictionary = {}
var _listeners: Array = []  # the nodes whose scripts take input events
# Since Godot 3.6, a press that is made within a tick is held at once, but new only in the next tick.
var _caller: String = "call_deferred" if Engine.get_version_info().hex >= 0x030600 else "call"


func _init(godot: Object, level: Object) -> void:
	_space = godot.space
	_level = level
	godot.listen(level.tree, "node_added", self, "_on_node_added")
	for node in level.descendants(level.tree.root):
		_on_node_added(node)
	# The space bar would press a menu's focused button, so events are handed out by _deliver().
	level.tree.root.set_disable_input(true)
	Input.set_use_accumulated_input(false)


func body():
	return _level.body


func yaw() -> float:
	return _space.yaw_of(body())


# Holds these actions and keys, each with its strength, and releases all others.
func hold(inputs: Dictionary) -> void:
	for input in _held:
		if not input in inputs:
			call(_caller, "_press", input, 0.0)
	for input in inputs:
		if not input in _held:
			call(_caller, "_press", input, inputs[input])
		elif inputs[input] != _held[input] and InputMap.has_action(input):
			Input.call(_caller, "action_press", input, inputs[input])
	_held = inputs


func tick() -> void:
	pass


# The input map as it is now, since a script may add to it, and the code of the player's nodes.
func describe() -> Dictionary:
	var actions: Dictionary = {}
	for action in InputMap.get_actions():
		actions[String(action)] = _keys_of(action)
	var code: String = ""
	if is_instance_valid(body()):
		for node in [body()] + Array(_level.descendants(body())):
			code += _code_of(node)
	return {"input_map": actions, "code": code}


func _keys_of(action: String) -> Array:
	var keys: Array = []
	var getter: String = "action_get_events" if _is_godot_4() else "get_action_list"
	for event in InputMap.call(getter, action):
		for field in KEY_FIELDS:
			if event.get(field):
				keys.append(event.get(field))
	return keys


# Its text variables come first, as a level may set them to other actions than the script does.
func _code_of(node: Node) -> String:
	var code: String = ""
	for value in Variables.new().values(node).values():
		if typeof(value) in [TYPE_STRING, typeof(node.name)]:
			code += '"%s"\n' % value
	var script: Script = node.get_script()
	while script != null:
		code += script.source_code + "\n"
		script = script.get_base_script()
	return code


func _press(input: String, strength: float) -> void:
	var pressed: bool = strength > 0.0
	if input.begins_with(KEY_PREFIX):
		_press_key(input.trim_prefix(KEY_PREFIX), pressed)
		return
	if pressed:
		Input.action_press(input, strength)
	else:
		Input.action_release(input)
	var event: InputEventAction = InputEventAction.new()
	event.action = input
	event.pressed = pressed
	event.strength = strength
	_deliver(event, ["input", "unhandled_input"])


func _press_key(key: String, pressed: bool) -> void:
	var finder: String = "find_%s_from_string" % ("keycode" if _is_godot_4() else "scancode")
	var event: InputEventKey = InputEventKey.new()
	for field in KEY_FIELDS:
		event.set(field, OS.call(finder, key))
	event.pressed = pressed
	Input.parse_input_event(event)
	_deliver(event, STAGES)


func _deliver(event: InputEvent, stages: Array) -> void:
	for at in range(_listeners.size() - 1, -1, -1):
		var node = _listeners[at]
		if not (is_instance_valid(node) and node.is_inside_tree() and node.can_process()):
			continue
		for stage in stages:
			if node.has_method("_" + stage) and node.call("is_processing_" + stage):
				node.call("_" + stage, event)


# Every script that listens gets events, apart from those of menus and the HUD.
func _on_node_added(node: Node) -> void:
	if node.get_script() == null or not _listens(node):
		return
	var above: Node = node
	while above != null and not (above is Control or above is CanvasLayer or above is Viewport):
		above = above.get_parent()
	if above is Viewport:
		var alive: Array = []
		for other in _listeners:
			if is_instance_valid(other) and other != node:
				alive.append(other)
		_listeners = alive + [node]


func _listens(node: Node) -> bool:
	for stage in STAGES:
		if node.has_method("_" + stage):
			return true
	return false


func _is_godot_4() -> bool:
	return Engine.get_version_info().major >= 4
