# Serves a batch of stock pilots. Each row of a request begins with the number of its pilot.

const Wire = preload("wire.gd")
const Pilot = preload("pilot.gd")
const Rig = preload("rig.gd")
const View = preload("view.gd")

const ROW_WIDTH = 5  # the pilot, then its controls or its pose
const GOAL_WIDTH = 4
const HIGHEST_LAYER = 1 << 30  # Godot 3.2 keeps masks in signed integers

var _wire
var _level
var _rig
var _view = null
var _pilots = []
var _repeat: int
var _ticks_left: int = 0
var _controls
var _hazard_layer = 0


func _init(godot, wire, level, setup):
	_wire = wire
	_level = level
	_repeat = int(setup.repeat)
	_rig = Rig.new(godot, level.stage, setup.body)
	for _row in int(setup.count):
		_pilots.append(Pilot.new(godot, _rig, setup.body, 1.0 / setup.tick_rate))
	if setup.window:
		_view = View.new(godot, level, setup.body, _pilots)


func tick():
	if _level.hazards:
		_mark_hazards()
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
		_view.show_goal(int(goals[at]), Vector3(goals[at + 1], goals[at + 2], goals[at + 3]))


func _mark_hazards():
	if _hazard_layer == 0:
		_hazard_layer = _spare_layer()
		_rig.watch_hazards(_hazard_layer)
	for collider in _level.hazards:
		if is_instance_valid(collider):
			collider.collision_layer |= _hazard_layer
	_level.hazards.clear()


func _spare_layer():
	var taken = 0
	for node in _level.descendants(_level.tree.root):
		if _level.is_collider(node):
			taken |= node.collision_layer
	var layer = HIGHEST_LAYER
	while layer & taken:
		layer >>= 1
	return layer if layer else HIGHEST_LAYER
