# One draw from each of [godot.ranges]. The agents in a copy of the scene share it until the first is reset.

var _bounds: Dictionary
var _asked: Dictionary
var _shares: Dictionary = {}


# `asked` collects the names that the game has read.
func _init(bounds: Dictionary, asked: Dictionary) -> void:
	_bounds = bounds
	_asked = asked
	for key in bounds:
		_shares[key] = randf()


func draw(random: RandomNumberGenerator) -> void:
	for key in _bounds:
		_shares[key] = random.randf()


func has(key: String) -> bool:
	return _bounds.has(key)


# A whole number if the default and both bounds are.
func value(key: String, default):
	_asked[key] = true
	var low: float = _bounds[key][0]
	var high: float = _bounds[key][1]
	if default is int and low == floor(low) and high == floor(high):
		return int(min(floor(low + _shares[key] * (high - low + 1)), high))
	return low + _shares[key] * (high - low)
