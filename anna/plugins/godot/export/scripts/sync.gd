# Takes the place of the Sync node of Godot RL Agents, and plays the game's controllers with the trained policy.
extends Node

const Model = preload("model.gd")
const Policy = preload("policy.gd")
const Interface = preload("interface.gd")

const HUMAN = 1  # a controller's control mode

var policy = Policy.new()
var ticks_per_decision: int = Model.ACTION_REPEAT

var _ticks = 0
var _plays = {}  # by instance id, for each controller that has been looked at
var _memories: Dictionary = {}  # likewise


func _ready():
	# As the node that it replaces does. Each generation ignores the other's name.
	Engine.set("iterations_per_second", int(Model.TICK_RATE))
	Engine.set("physics_ticks_per_second", int(Model.TICK_RATE))


func _physics_process(_delta):
	if _ticks % ticks_per_decision == 0:
		for agent in get_tree().get_nodes_in_group("AGENT"):
			if not _plays.has(agent.get_instance_id()):
				_plays[agent.get_instance_id()] = _enrol(agent)
			if _plays[agent.get_instance_id()]:
				_play(agent)
	_ticks += 1


func _enrol(agent) -> bool:
	var policy_name = agent.get("policy_name")
	if agent.get("control_mode") == HUMAN or (policy_name != null and not Model.POLICIES.has(policy_name)):
		return false
	var declared = agent.get_action_space()
	for action in Model.ACTIONS:
		var own = declared.get(action.name, {})
		if own.get("action_type") != action.kind or own.get("size") != action["size"]:
			return _give_up(agent, "has no %s action '%s' of size %d" % [action.kind, action.name, action["size"]])
	if agent.has_method("set_heuristic"):
		agent.set_heuristic("model")
	return true


func _play(agent):
	var given = agent.get_obs()
	var sensed = {"numbers": [], "images": []}
	for sense in Model.SENSES:
		if not _take(sense, given.get(sense.name), sensed):
			_give_up(agent, "has no observation '%s' of the shape %s" % [sense.name, sense.shape])
			return
	var observation = Interface.observation(sensed, 0, 1)
	if observation == null:
		_give_up(agent, "observes NaN or infinity")
		return
	var is_new: bool = Model.MEMORY.size() > 0 and agent.get_done()
	policy.memory = [] if is_new else _memories.get(agent.get_instance_id(), [])
	agent.set_action(_by_name(Interface.decision(policy.act(observation))))
	_memories[agent.get_instance_id()] = policy.memory
	if agent.has_method("set_done_false"):
		agent.set_done_false()


# Adds an observation to `sensed`, and says whether it fits.
func _take(sense, value, sensed) -> bool:
	if sense.kind == "image":
		var pixels = _pixels(value, sense.shape) if value is String else []
		sensed.images.append(pixels)
		return pixels.size() == sense.shape[0] * sense.shape[1] * sense.shape[2]
	var numbers = _flat(value)
	if sense.kind == "choice" and numbers.size() == 1:
		for option in sense.shape[0]:
			sensed.numbers.append(float(option == int(numbers[0])))
		return true
	sensed.numbers += numbers
	return sense.kind == "vector" and numbers.size() == sense.shape[0]


func _flat(value) -> Array:
	if typeof(value) < TYPE_ARRAY:  # the packed arrays follow it
		return [float(value)] if value is int or value is float or value is bool else []
	var numbers = []
	for each in value:
		numbers += _flat(each)
	return numbers


func _pixels(text: String, shape) -> Array:
	var bytes = []
	for at in range(0, text.length(), 2):
		bytes.append(("0x" + text.substr(at, 2)).hex_to_int())
	var area = shape[1] * shape[2]
	var pixels = []
	if bytes.size() == 2 * shape[0] * area:  # Godot 3's half floats
		for at in range(0, bytes.size(), 2):
			pixels.append(round(255 * _share(bytes[at] + (bytes[at + 1] << 8))))
	elif shape[0] == 3 and bytes.size() == 4 * area:  # the Compatibility renderer adds alpha
		for at in bytes.size():
			if at % 4 != 3:
				pixels.append(bytes[at])
	else:
		return bytes
	return pixels


# A half float, held between 0 and 1.
func _share(bits: int) -> float:
	return 0.0 if bits >= 0x8000 else min(pow(2.0, (bits >> 10) - 15) * (1.0 + (bits & 0x3FF) / 1024.0), 1.0)


func _by_name(numbers: Array) -> Dictionary:
	var actions = {}
	for action in Model.ACTIONS:
		var own = []
		for _at in 1 if action.kind == "discrete" else action["size"]:
			own.append(float(numbers.pop_front()))  # as JSON gave every number in training
		actions[action.name] = own
		if action.kind == "discrete":
			actions[action.name] = own[0]
	return actions


func _give_up(agent, reason: String) -> bool:
	push_error("anna: %s %s, so the exported policy does not play it." % [agent.get_path(), reason])
	_plays[agent.get_instance_id()] = false
	return false
