# The options that an agent's allowed_actions() leaves open, as one 0 or 1 for each option of each action.

const METHOD = "allowed_actions"

var _open: Dictionary = {}  # by action, for the next decision: whether each option is allowed


func read(role: Object, numbers: Array) -> void:
	var given = role.agent.allowed_actions()
	_open = {}
	if not given is Dictionary:
		role.complain(METHOD, "returned %s, where a dictionary by action is expected" % [given])
		return
	for action in role.actions:
		if action.kind == "discrete" and given.has(action.name):
			_take(role, action, given[action.name])
		for option in action["size"]:
			numbers.append(float(not _open.has(action.name) or _open[action.name][option]))
	if _open.size() < given.size():
		role.complain(METHOD, "returned %s, where only discrete actions are expected" % [given.keys()])


# A person, or an algorithm that knows no masks, may choose a closed option. The first open one replaces it.
func allowed(action_name: String, option: int) -> int:
	if _open.has(action_name) and not _open[action_name][option]:
		return _open[action_name].find(true)
	return option


func _take(role: Object, action: Dictionary, options) -> void:
	if typeof(options) < TYPE_ARRAY or options.size() != action["size"]:
		var facts: Array = [options, action.name, action["size"]]
		role.complain(METHOD, "returned %s for '%s', where an array of %d booleans is expected" % facts)
		return
	var open: Array = []
	for option in options:
		open.append(true if option else false)
	if not open.has(true):  # the agent must do something, so this closes nothing
		for option in open.size():
			open[option] = true
	_open[action.name] = open
