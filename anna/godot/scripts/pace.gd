# Holds a game to real time if asked, and draws only as many frames as it has time for.

const SECOND = 1000000.0  # in microseconds, as are all times here
const LONGEST_UNDRAWN = SECOND / 20
const MOST_LAG = SECOND / 2  # a longer hitch is not made up for

var _godot
var _setup
var _tick_due = 0
var _drawn_at = 0
var _drawing = true


func _init(godot, setup):
	_godot = godot
	_setup = setup


func keep():
	var now = _godot.microseconds()
	var spare = _tick_due - now if _setup.real_time else 0
	if spare > 0:
		OS.delay_usec(int(spare))
	_tick_due = (now if spare < -MOST_LAG else _tick_due) + SECOND / _setup.tick_rate
	if _setup.window:
		if _drawing:
			_drawn_at = now
		_drawing = spare > 0 or now - _drawn_at > LONGEST_UNDRAWN
		_godot.set_drawing(_drawing)
