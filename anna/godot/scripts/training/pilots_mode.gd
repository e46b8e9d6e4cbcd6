# Serves a batch of stock pilots. Each row of a request begins with the number of its pilot.

const Wire = preload("../wire.gd")
const Hazards = preload("hazards.gd")
const Pilot = preload("../bodies/pilot.gd")
const ShippedPilot = preload("shipped_pilot.gd")
const View = preload("view.gd")
const View2D = preload("view_2d.gd")

const ROW_WIDTH = 5  # the pilot, then its controls or its pose
const GOAL_WIDTH = 4

var _wire
var _hazards
var _rig
var _view = null
var _pilots = []
var _repeat: int
var _ticks_left: int = 0
var _controls


func _init(godot, wire, level, setup):
	_wire = wire
	_repeat = int(setup.repeat)
	_rig = godot.space.Rig.new(godot, level.stage, setup.body)
	_hazards = Hazards.new(level, _rig)
	for row in int(setup.count):
		if setup.get("shipped"):
			_pilots.append(ShippedPilot.new(godot, _rig, level, setup, row))
		else:
			_pilots.append(Pilot.new(godot, _rig, setup.body, 1.0 / setup.tick_rate))
	if setup.window:
		_view = (View2D if _rig.space.IS_2D else View).new(godot, level, setup.body, _pilots)


func tick():
	_hazards.mark()
	if _ticks_left == 0 and not _await_decision():
		return
	_ticks_left -= 1
	var controls = _controls
	var senses: Array = []
	for at in range(0, controls.size(), ROW_WIDTH):
		var pilot = _pilots[int(controls[at])]
		pilot.tick(controls[at + 1], controls[at + 2], controls[at + 3], controls[at + 4] > 0.5)
		if _ticks_left == 0:
			pilot.sense(senses)
			pilot.hazard = false
	if _ticks_left == 0:
		_wire.send_numbers(senses)
	_rig.park()
	if _view != null:
		_view.follow()


# Answers the requests that take no time, until one begins a decision. False if the trainer has gone.
func _await_decision():
	var kind = _wire.receive()
	while kind == Wire.PLACE or kind == Wire.GOALS:
		if kind == Wire.PLACE:
			_place(_wire.numbers())
		else:
			_show_goals(_wire.numbers())
		kind = _wire.receive()
	if kind != Wire.DRIVE:
		return false
	_controls = _wire.numbers()
	_ticks_left = _repeat
	return true


func _place(poses):
	var senses = []
	for at in range(0, poses.size(), ROW_WIDTH):
		var pilot = _pilots[int(poses[at])]
		pilot.place(Vector3(poses[at + 1], poses[at + 2], poses[at + 3]), poses[at + 4])
		pilot.sense(senses)
	_wire.send_numbers(senses)


func _show_goals(goals):
	for at in range(0, goals.size(), GOAL_WIDTH):
		var row = int(goals[at])
		var goal = Vector3(goals[at + 1], goals[at + 2], goals[at + 3])
		if _pilots[row] is ShippedPilot:
			_pilots[row].aim(goal)
		if _view != null:
			_view.show_goal(row, goal)
