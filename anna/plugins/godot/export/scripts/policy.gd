# The trained policy: `act` turns an observation into an action.
#
#     var policy = preload("policy.gd").new()
#     var action = policy.act([0.1, -0.4, 0.0, 1.0])

const Model = preload("model.gd")
const Layer = preload("layer.gd")

const LEAST_LOG_STD = -20.0
const MOST_LOG_STD = 2.0
const FORBIDDEN = -1e9

var sample: bool = Model.SAMPLE  # false takes the best action every time
var memory: Array = []  # of a policy that has one: what it has kept of this episode

var _random = RandomNumberGenerator.new()
var _head = Model.HEAD
var _layers
var _points


func _init():
	_random.randomize()
	var shared = preload("model.gd") as Resource  # so that any number of policies unpack it once
	if not shared.has_meta("unpacked"):
		shared.set_meta("unpacked", _unpack())
	_layers = shared.get_meta("unpacked").layers
	_points = shared.get_meta("unpacked").points


# Makes sampling repeat.
func set_seed(value: int):
	_random.seed = hash(value)


# Call this when an episode begins, if the policy has memory.
func forget() -> void:
	memory = []


# Takes a flat array of numbers, one number, or a dictionary of those.
# Returns an integer for one choice and otherwise an array, or null if the observation does not fit.
func act(observation):
	var features = _features(observation)
	if features == null:
		return null
	if Model.MEMORY:
		memory = _remembered(features)
		features += memory
	var hidden = _run(Model.HIDDEN, features)
	var scores = Model.unrolled(_run(Model.LAST, hidden))
	var action
	match _head.kind:
		"choices":
			action = _choices(_masked(scores, observation))
		"switches":
			action = _switches(scores)
		"values":
			action = _masked(_values(scores, hidden), observation)
		"nearest":
			action = _nearest(_values(scores, hidden), features)
	return action[0] if Model.SINGLE_CHOICE else action


# The network's own outputs, such as the logits of the choices.
func outputs(observation):
	var features = _features(observation)
	if features != null and Model.MEMORY:
		features += _remembered(features)
	return null if features == null else Model.unrolled(_run(Model.LAST, _run(Model.HIDDEN, features)))


# One step of a gated recurrent unit.
func _remembered(features: Array) -> Array:
	var layers: Array = Model.MEMORY
	var given: Array = _layers[layers[0]].run(features)
	var size: int = int(given.size() / 3.0)
	var state: Array = memory.duplicate()
	while state.size() < size:
		state.append(0.0)
	var recalled: Array = _layers[layers[1]].run(state)
	for at in size:
		var reset: float = (1.0 + tanh((given[at] + recalled[at]) / 2.0)) / 2.0
		var update: float = (1.0 + tanh((given[size + at] + recalled[size + at]) / 2.0)) / 2.0
		state[at] = lerp(tanh(given[2 * size + at] + reset * recalled[2 * size + at]), state[at], update)
	return state


# An option that the observation forbids gets a score with which it is never chosen.
func _masked(scores: Array, observation) -> Array:
	if Model.MASKED:
		for at in scores.size():
			if not observation.action_mask[at]:
				scores[at] = _head.low[at] - 1.0 if _head.has("low") else FORBIDDEN
	return scores


func _features(observation):
	var features = []
	for part in Model.PARTS:
		var given = observation
		if part.has("key"):
			given = observation.get(part.key) if observation is Dictionary else null
		var values = _numbers(given)
		if values.size() != part.count:
			var what = "'%s' in the observation" % part.key if part.has("key") else "the observation"
			push_error("anna: %s must hold %d numbers, not %d." % [what, part.count, values.size()])
			return null
		features += _run(part.layers, _prepared(part, values))
	return features


func _numbers(given) -> Array:
	if typeof(given) >= TYPE_ARRAY:  # the packed arrays follow it
		return Array(given)
	return [given] if given is int or given is float or given is bool else []


func _prepared(part, values: Array) -> Array:
	if not part.options and part.channels == 1 and part.scale == 1:
		return values
	var prepared = []
	if part.options:
		for at in values.size():
			for option in part.options[at]:
				prepared.append(part.scale if int(values[at]) - part.first[at] == option else 0.0)
	else:
		for channel in part.channels:
			for at in range(channel, values.size(), part.channels):
				prepared.append(values[at] * part.scale)
	return prepared


func _run(numbers, values: Array) -> Array:
	for number in numbers:
		values = _layers[number].run(values)
	return values


func _choices(scores: Array) -> Array:
	if sample and not _head.has("epsilon"):
		for at in scores.size():
			scores[at] -= log(-log(_uniform()))  # the highest is then a draw from the softmax
	var action = []
	var start = 0
	for size in _head.sizes:
		var best = start
		for at in range(start + 1, start + size):
			if scores[at] > scores[best]:
				best = at
		if sample and _head.has("epsilon") and _uniform() < _head.epsilon:
			best = start + _random.randi() % size
		action.append(best - start + _head.first[action.size()])
		start += size
	return action


func _switches(logits: Array) -> Array:
	var action = []
	for logit in logits:
		action.append(int(logit > (log(1.0 / _uniform() - 1.0) if sample else 0.0)))
	return action


func _values(means: Array, hidden: Array) -> Array:
	if sample:
		var logs = _run(_head.log_std, hidden) if _head.log_std else []
		for at in means.size():
			var std = exp(clamp(logs[at], LEAST_LOG_STD, MOST_LOG_STD)) if logs else _head.std[at]
			means[at] += std * sqrt(-2.0 * log(_uniform())) * cos(TAU * _uniform())
	for at in means.size():
		var low = _head.low[at]
		var high = _head.high[at]
		means[at] = lerp(low, high, (tanh(means[at]) + 1.0) / 2.0) if _head.squash else clamp(means[at], low, high)
	return means


# A critic chooses among the points that lie nearest to the proposal.
func _nearest(proposal: Array, features: Array) -> Array:
	var gaps = []
	for point in _points:
		var gap = 0.0
		for axis in proposal.size():
			gap += (point[axis] - proposal[axis]) * (point[axis] - proposal[axis])
		gaps.append(Vector2(gap, gaps.size()))  # which sort by the gap, and then by the number
	gaps.sort()
	var observed = _run(_head.observing, features)
	var best = 0
	var best_score = -INF
	for rank in _head.count:
		var number = int(gaps[rank].y)
		var score = _run(_head.judging, observed + _points[number])[0]
		if score > best_score:
			best = number
			best_score = score
	return [best + _head.first[0]] if _head.plays_index else _points[best].duplicate()


# Strictly between 0 and 1.
func _uniform() -> float:
	return (_random.randi() + 0.5) / 4294967296.0


func _unpack():
	var stream = StreamPeerBuffer.new()
	if Model.LAYERS:  # Godot 3 takes an empty text for an error
		stream.data_array = Marshalls.base64_to_raw(Model.WEIGHTS.strip_escapes())
	var unpacked = {"layers": [], "points": []}
	for shape in Model.LAYERS:
		unpacked.layers.append(Layer.new(shape, stream))
	for _number in _head.get("points", 0):
		var point = []
		for _axis in _head.low:
			point.append(stream.get_float())
		unpacked.points.append(point)
	return unpacked
