# anna's side of one agent: what it declared, how its episode stands, and its values as flat numbers.

enum { PLAYING, TRUNCATED, TERMINATED, FAILED, SUCCEEDED }

const Mask = preload("mask.gd")

var agent
var driver = null
var senses = []  # each has a name, a kind, a shape and a sensor, which is null if observe() gives the value
var actions = []  # each has a name, a kind and a size
var cameras = []
var policy: String = ""
var team: String = ""
var ranges = null  # the draws of its copy of the scene
var draws_ranges: bool = false  # it is the first agent of that copy
var action = null  # the latest decision, as act() takes it; null while the agent sits out
var reward = 0.0
var ending = PLAYING
var ticks = 0  # of this episode
var tick_limit = INF
var ended_at = -INF  # the tick of its last ending, where endings bring no reset
var fault = null  # the first breach of the contract, as [method, complaint]

var _observed = []  # the names that observe() must give
var _mask = null


func _init(node):
	agent = node


func declare():
	if senses or actions or not _has("declare", 0):
		return
	agent.declare()
	if not senses:
		complain("declare", "declares no sense: call sense_vector(), sense_rays() or sense_camera()")
	if not actions:
		complain("declare", "declares no action: call action_discrete() or action_continuous()")
	if not _is_number(agent.episode_seconds) or agent.episode_seconds < 0:
		complain("declare", "sets episode_seconds to %s, where seconds are expected" % [agent.episode_seconds])
	if _has("reset", 0) and _has("act", 2) and _observed:
		_has("observe", 0)
	if agent.has_method("allowed_actions") and _has("allowed_actions", 0):
		_mask = Mask.new()


func interface():
	var described = []
	for sense in senses:
		described.append({"name": sense.name, "kind": sense.kind, "shape": sense.shape})
	return {"senses": described, "actions": actions, "masked": _mask != null}


# How many numbers `sense` appends.
func width() -> int:
	var count: int = 0
	for sense in senses:
		count += 0 if sense.kind == "image" else sense.shape[0]
	for declared in actions if _mask != null else []:
		count += declared["size"]
	return count


func allowed(action_name: String, option: int) -> int:
	return option if _mask == null else _mask.allowed(action_name, option)


# A number, a vector or an array of those as flat numbers. Anything else gives none.
func as_numbers(value) -> Array:
	if value is Vector2 or value is Vector3:
		return [value.x, value.y] + ([value.z] if value is Vector3 else [])
	var numbers: Array = [float(value)] if _is_number(value) or value is bool else []
	for each in value if typeof(value) >= TYPE_ARRAY else []:
		numbers += as_numbers(each)
	return numbers


func add_sense(name, kind, shape, sensor):
	if not _is_new(name, senses, shape):
		return
	if kind == "image" and name == "vector":
		complain("declare", "calls a camera 'vector', which is the name of all the other senses together")
	if kind == "image" and name == "action_mask":
		complain("declare", "calls a camera 'action_mask', which is the name of the allowed actions")
	senses.append({"name": String(name), "kind": kind, "shape": shape, "sensor": sensor})
	if sensor == null:
		_observed.append(String(name))
	elif kind == "image":
		cameras.append(sensor)


func add_action(name, kind, size):
	if _is_new(name, actions, [size]):
		actions.append({"name": String(name), "kind": kind, "size": size})


func can_mount(name, origin, options, known):
	if not origin is Node or not origin.has_method("to_global"):
		complain("declare", "mounts '%s' on %s, where a 2D or 3D node is expected" % [name, origin])
	if not options is Dictionary:
		complain("declare", "gives '%s' the options %s, where a dictionary is expected" % [name, options])
		return false
	for key in options:
		if not str(key) in known:
			complain("declare", "gives '%s' the option '%s', where one of %s is expected" % [name, key, known.keys()])
		elif options[key] != null and _kind(options[key]) != _kind(known[str(key)]):
			var facts = [name, key, options[key], _kind(known[str(key)])]
			complain("declare", "gives '%s' the option '%s' as '%s', where %s is expected" % facts)
	return fault == null


func add_reward(amount):
	if not _is_number(amount):
		complain("add_reward", "was given %s, where a number is expected" % [amount])
	elif ending == PLAYING or action != null:  # all that happens in the tick of the ending counts
		reward += amount


func begin():
	ending = PLAYING
	reward = 0.0
	ticks = 0
	ended_at = -INF


func end(how):
	if ending == PLAYING and driver != null:
		ending = how
		driver.note_ending(self)


# Reads one decision: the option of each discrete action, and the values of each continuous one.
# Returns where the next agent's begins.
func take_decision(numbers, at):
	action = {}
	for declared in actions:
		if declared.kind == "discrete":
			action[declared.name] = allowed(declared.name, int(numbers[at]))
		elif declared["size"] == 1:
			action[declared.name] = numbers[at]
		else:
			var values = []
			for index in declared["size"]:
				values.append(numbers[at + index])
			action[declared.name] = values
			at += values.size() - 1
		at += 1
	return at


# Appends every sense but the cameras to `numbers`, choices one-hot, and each camera's pixels to `images`.
func sense(numbers, images):
	var values = _observe() if _observed else {}
	if not values is Dictionary:
		var facts = ["nothing" if values == null else values, _observed]
		complain("observe", "returned %s, where a dictionary of %s is expected, without waiting" % facts)
		return
	if values.size() != _observed.size() or not values.has_all(_observed):
		complain("observe", "returned the names %s, where %s are expected" % [values.keys(), _observed])
		return
	for sense in senses:
		if sense.sensor != null:
			sense.sensor.read(images if sense.kind == "image" else numbers)
		elif sense.kind == "choice":
			_append_choice(sense, values[sense.name], numbers)
		else:
			var before = numbers.size()
			_append(sense, values[sense.name], numbers)
			if numbers.size() - before != sense.shape[0]:
				var counts = [numbers.size() - before, sense.name, sense.shape[0]]
				complain("observe", "returned %d number(s) for '%s', where declare() says %d" % counts)
	if _mask != null:
		_mask.read(self, numbers)


func complain(method, complaint):
	if fault == null:
		fault = [method, complaint]
		if driver != null:
			driver.note_fault(self)


# If observe() awaits, Godot 4 aborts its caller, which then gives null.
func _observe():
	return agent.observe()


func _append(sense, value, numbers):
	if value is float or value is int:
		numbers.append(value)
	elif value is Vector2 or value is Vector3:
		numbers.append(value.x)
		numbers.append(value.y)
		if value is Vector3:
			numbers.append(value.z)
	elif value is bool:
		numbers.append(float(value))
	elif typeof(value) >= TYPE_ARRAY:  # packed arrays follow it
		for each in value:
			_append(sense, each, numbers)
	else:
		complain("observe", "returned %s for '%s', where numbers or vectors are expected" % [value, sense.name])


func _append_choice(sense, value, numbers):
	var count = sense.shape[0]
	if not (value is int or value is bool) or int(value) < 0 or int(value) >= count:
		var facts = [value, sense.name, count - 1]
		complain("observe", "returned %s for '%s', where a whole number from 0 to %d is expected" % facts)
		return
	for index in count:
		numbers.append(float(index == int(value)))


func _has(method, arguments):
	var due = "func %s(%s)" % [method, "action, delta" if arguments else ""]
	for known in agent.get_script().get_script_method_list():
		if known.name == method:
			if known.args.size() < arguments or known.args.size() - known.default_args.size() > arguments:
				complain(method, "takes %d argument(s), where `%s` is expected" % [known.args.size(), due])
			return fault == null
	complain(method, "is missing: `%s` is expected" % due)
	return false


func _is_new(name, declared, sizes):
	for each in declared:
		if each.name == name:
			complain("declare", "declares '%s' twice" % name)
	for size in sizes:
		if not size is int or size < 1:
			complain("declare", "gives '%s' the size %s, where a whole number above 0 is expected" % [name, size])
	return fault == null


# Of an option. One whose default is null takes a number.
func _kind(value):
	if value is bool:
		return "true or false"
	if value == null or _is_number(value):
		return "a number"
	return "an array" if typeof(value) >= TYPE_ARRAY else ""


func _is_number(value):
	return value is float or value is int
