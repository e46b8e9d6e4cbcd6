# Serves copies of the game's own character, with the frames of pilots_mode.gd. A body moves in its own
# _physics_process(), which follows this tick, so a decision is answered at the start of the next.

const Wire = preload("../wire.gd")
const Character = preload("../bodies/character.gd")
const Spawner = preload("character_spawner.gd")
const Hazards = preload("hazards.gd")
const ShippedNavigators = preload("shipped_navigators.gd")
const Triggers = preload("character_triggers.gd")
const View = preload("view.gd")
const View2D = preload("view_2d.gd")

const ROW_WIDTH = 5
const GOAL_WIDTH = 4

var _godot
var _wire
var _level
var _setup
var _script
var _hazards
var _triggers
var _spawner
var _rig
var _view = null
var _shipped = null
var _characters = []
var _driven = null  # the characters of the decision under way
var _controls
var _ticks_left: int = 0


func _init(godot, wire, level, setup):
	_godot = godot
	_wire = wire
	_level = level
	_setup = setup
	_script = load(setup.adapter)
	_triggers = Triggers.new(godot.space, level, setup)
	setup.body.collision_mask = int(setup.body.collision_mask) & ~_triggers.layer
	_rig = godot.space.Rig.new(godot, level.stage, setup.body)
	_hazards = Hazards.new(level, _rig)
	_spawner = Spawner.new(godot, level, setup)
	_spawner.layer = _triggers.layer
	if setup.shipped:
		_shipped = ShippedNavigators.new(godot, setup.shipped)


func tick():
	_triggers.mark()
	_hazards.mark()
	if _driven != null:
		for character in _driven:
			character.feel()
			if _shipped != null:
				_shipped.watch(character)
	if _ticks_left == 0:
		_answer_decision()
		if not _await_decision():
			return
	_ticks_left -= 1
	if _view != null:
		_view.follow()  # first, since a body may move relative to the camera
	if _shipped != null:
		return
	var at: int = 0
	for character in _driven:
		character.tick(_controls[at + 1], _controls[at + 2], _controls[at + 3], _controls[at + 4] > 0.5)
		at += ROW_WIDTH


func _answer_decision():
	if _driven != null:
		var senses: Array = []
		for character in _driven:
			character.sense(senses)
			character.hazard = false
		_wire.send_numbers(senses)


# Answers the requests that take no time, until one begins a decision. False if the trainer has gone.
func _await_decision():
	var kind = _wire.receive()
	while kind in [Wire.PLACE, Wire.GOALS]:
		if kind == Wire.PLACE:
			_place(_wire.numbers())
		else:
			_show_goals(_wire.numbers())
		kind = _wire.receive()
	if kind != Wire.DRIVE:
		return false
	_controls = _wire.numbers()
	_ticks_left = int(_setup.repeat)
	_driven = []
	for at in range(0, _controls.size(), ROW_WIDTH):
		_driven.append(_characters[int(_controls[at])])
	if _driven.size() < _characters.size():
		for row in _characters.size():
			if _characters[row].is_present() and not _characters[row] in _driven:
				_characters[row].let_go()
				_spawner.remove(row)  # its episodes are over, and it would go on costing time
	return true


func _place(poses):
	if _characters.size() == 0:
		_make_characters()
	var senses = []
	for at in range(0, poses.size(), ROW_WIDTH):
		var character = _characters[int(poses[at])]
		var origin = Vector3(poses[at + 1], poses[at + 2], poses[at + 3]) + _rig.space.up * _setup.gait.lift
		var yaw = poses[at + 4]
		character.let_go()
		character.take(_spawner.spawn(int(poses[at]), origin, yaw if character.turns_itself else 0.0), yaw)
		character.sense(senses)
		if _shipped != null:
			_shipped.mount(character)
	_wire.send_numbers(senses)


func _show_goals(goals):
	for at in range(0, goals.size(), GOAL_WIDTH):
		var goal = Vector3(goals[at + 1], goals[at + 2], goals[at + 3])
		if _shipped != null:
			_shipped.aim(_characters[int(goals[at])], goal)
		if _view != null:
			_view.show_goal(int(goals[at]), goal)


func _make_characters():
	for _row in int(_setup.count):
		_characters.append(Character.new(_rig, _script.new(), _setup.gait, 1.0 / _setup.tick_rate))
		_characters.back().air_jumps = int(_setup.body.air_jumps)
	if _setup.window:
		_view = (View2D if _rig.space.IS_2D else View).new(_godot, _level, _setup.body, _characters)
		_view.hide_figures()
