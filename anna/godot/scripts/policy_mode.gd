# Serves an exported policy. Each row of an answer is the seconds that it took, the action, and the outputs.

const Wire = preload("wire.gd")

var _godot
var _wire
var _setup
var _policy
var _memories: Dictionary = {}  # by agent


func _init(godot, wire, _level, setup):
	_godot = godot
	_wire = wire
	_setup = setup
	load(setup.entry)  # so that any error in it is one of the load
	_policy = load(setup.entry.get_base_dir() + "/policy.gd").new()
	_policy.sample = setup.sample
	_policy.set_seed(int(setup.policy_seed))


func tick():
	if _wire.receive() != Wire.NUMBERS:
		return
	var numbers = _wire.numbers()
	var answers = []
	var at = 0
	while at < numbers.size():
		var agent: int = int(numbers[at])  # each row begins with its agent, and whether its episode starts
		if numbers[at + 1]:
			_memories.erase(agent)
		at += 2
		var parts = {}
		for part in _setup.parts:
			var values = []
			for offset in int(part[1]):
				values.append(numbers[at + offset])
			parts[part[0]] = values
			at += values.size()
		_policy.set("memory", _memories.get(agent, []))
		for value in _answer(parts if _setup.keyed else parts[""]):
			answers.append(value)
		_memories[agent] = _policy.get("memory")
	_wire.send_message({"count": answers.size()})
	_wire.send_numbers(answers)


func _answer(observation):
	var outputs: Array = _policy.outputs(observation) if _setup.outputs else []
	var began = _godot.microseconds()
	var action = _policy.act(observation)
	var answer = [(_godot.microseconds() - began) / 1000000.0]
	answer += action if action is Array else [action]
	return answer + outputs
