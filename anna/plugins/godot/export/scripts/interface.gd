# From what an agent senses to what the policy takes, and from its action to the agent's, as in training.

const Model = preload("model.gd")


# How what an agent declares differs from what the policy was trained on, or "".
static func misfit(declared) -> String:
	for side in [["senses", Model.SENSES], ["actions", Model.ACTIONS]]:
		var found = _in_words(declared[side[0]])
		var trained = _in_words(side[1])
		if found != trained:
			return "has the %s %s, where the exported policy has %s" % [side[0], found, trained]
	if declared.get("masked", false) != (Model.MASK_WIDTH > 0):
		return "has %s allowed_actions(), unlike in training" % ("no" if Model.MASK_WIDTH else "an")
	return ""


# That of one of `rows` agents that were sensed together, or null if a number is not finite.
static func observation(sensed, row: int, rows: int, first_image: int = -1):
	var start: int = row * sensed.numbers.size() / rows
	var vector = []
	var sum = 0.0
	for at in range(start, start + Model.VECTOR_WIDTH):
		vector.append(sensed.numbers[at])
		sum += sensed.numbers[at]
	if is_nan(sum) or is_inf(sum):
		return null
	var parts = {"vector": vector}
	if Model.MASK_WIDTH:
		parts["action_mask"] = []
		for at in Model.MASK_WIDTH:
			parts.action_mask.append(sensed.numbers[start + Model.VECTOR_WIDTH + at])
	var next: int = row * sensed.images.size() / rows if first_image < 0 else first_image
	for sense in Model.SENSES:
		if sense.kind == "image":
			parts[sense.name] = _channels_first(sensed.images[next], sense.shape[0])
			next += 1
	return parts if parts.size() > 1 else vector


# The option of each discrete action, and the values of each continuous one, which the policy has clipped.
static func decision(action) -> Array:
	if not action is Array:
		return [action]
	if action[0] is int:
		return action
	var numbers = []
	var start = 0
	for declared in Model.ACTIONS:
		var own = []
		for at in declared["size"]:
			own.append(action[start + at])
		numbers += [own.find(own.max())] if declared.kind == "discrete" else own
		start += own.size()
	return numbers


static func _channels_first(pixels, channels: int) -> Array:
	var planes = []
	for channel in channels:
		for at in range(channel, pixels.size(), channels):
			planes.append(pixels[at])
	return planes


static func _in_words(declarations) -> String:
	var words = ""
	for each in declarations:
		var sizes = ""
		for size in each.get("shape", [each.get("size")]):
			sizes += "x%d" % size
		words += ", '%s' (%s %s)" % [each.name, each.kind, sizes.trim_prefix("x")]
	return words.trim_prefix(", ")
