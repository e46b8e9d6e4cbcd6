# Asks what a person or the agent's own script would do, for a recording or as an opponent.

const METHODS = {"person": "human_action", "script": "scripted_action"}

var is_pressing: bool = false  # anything at all, for the latest decisions

var _keys: Dictionary  # [godot.key_map]: by action, the input action or the key for each option or direction
var _held: Dictionary = {}  # since the last decision, so that a tap between two is not lost


func _init(keys: Dictionary) -> void:
	_keys = keys


func watch_keys() -> void:
	for inputs in _keys.values():
		for input in inputs:
			_held[input] = max(_held.get(input, 0.0), _strength(input))


# The decisions of these agents, one after the other, as `take_decision` reads them.
func decisions(roles: Array, who: String) -> Array:
	var numbers: Array = []
	watch_keys()
	for role in roles:
		var method: String = METHODS[who]
		var action = _pressed(role) if who == "person" and _keys else role.agent.call(method)
		for declared in role.actions:
			if action is Dictionary and action.has(declared.name):
				_append(role, method, declared, action[declared.name], numbers)
			else:
				var facts: Array = [action, declared.name]
				role.complain(method, "returned %s, where a dictionary with '%s' is expected" % facts)
	is_pressing = who == "person" and _is_anything_pressed()
	_held.clear()
	return numbers


func _append(role: Object, method: String, declared: Dictionary, value, numbers: Array) -> void:
	var own: Array = role.as_numbers(value)
	var size: int = declared["size"]
	if declared.kind == "continuous" and own.size() == size:
		for number in own:
			numbers.append(0.0 if is_nan(number) else clamp(number, -1.0, 1.0))
	elif declared.kind == "discrete" and own.size() == 1 and own[0] >= 0 and own[0] < size:
		numbers.append(role.allowed(declared.name, int(own[0])))
	else:
		var due: String = "a whole number below %d" if declared.kind == "discrete" else "%d number(s)"
		var facts: Array = [value, declared.name, due % size]
		role.complain(method, "returned %s for '%s', where %s is expected" % facts)


func _pressed(role: Object) -> Dictionary:
	var action: Dictionary = {}
	for declared in role.actions:
		var inputs: Array = _keys[declared.name]
		var values: Array = []
		for input in inputs:
			if input and not InputMap.has_action(input) and _code_of(input) == 0:
				role.complain("", "is played with '%s', which is neither an input action nor a key" % input)
			values.append(_held[input])
		if declared.kind == "discrete":
			action[declared.name] = values.find(values.max()) if values.max() > 0 else inputs.find("")
		else:
			action[declared.name] = []
			for at in range(0, values.size(), 2):
				action[declared.name].append(values[at + 1] - values[at])
	return action


func _is_anything_pressed() -> bool:
	for action in InputMap.get_actions():
		if Input.is_action_pressed(action):
			return true
	if Input.has_method("is_anything_pressed"):  # Godot 3 lacks it
		return Input.call("is_anything_pressed")
	return _held.size() > 0 and _held.values().max() > 0


func _strength(input: String) -> float:
	if InputMap.has_action(input):
		return Input.get_action_strength(input)
	return float(_code_of(input) != 0 and Input.is_key_pressed(_code_of(input)))


func _code_of(key: String) -> int:
	var method: String = "find_keycode_from_string"
	return OS.call(method if OS.has_method(method) else "find_scancode_from_string", key) if key else 0
