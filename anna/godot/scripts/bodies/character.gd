# A game's own character, driven through its adapter, and what it senses. It stands where pilot.gd does,
# and knows nothing of the bridge. Before each physics tick of the body, call feel() and then tick().

const Controls = preload("character_controls.gd")

const GROUND_GAP = 0.08  # a body that is this near the floor, and not rising, stands on it
const RISING = -0.5  # as a fall speed
const SHORTEST_PRESS = 3  # ticks: Godot 4 reports a press a tick late

var body = null
var controls
var dt: float  # the length of a tick
var air_jumps: int = 0  # that the body has between two landings
var turns_itself: bool  # and the adapter says which way it faces
var feet: Vector3 = Vector3()
var yaw: float = 0.0
var fall_speed: float = 0.0
var grounded: bool = true
var hazard: bool = false  # stays set until its reader clears it

var _rig
var _adapter
var _gait
var _knows_floor: bool
var _space: Object
var _jump_ticks: int = 0  # for which the jump has been held
var _air_jumps_left: int = 0


# `gait` has the fields of Gait in characters.py.
func _init(rig, adapter, gait, tick_seconds):
	_rig = rig
	_adapter = adapter
	_gait = gait
	dt = tick_seconds
	turns_itself = adapter.has_method("heading") and not rig.space.IS_2D
	_space = rig.space
	controls = Controls.new()


# Takes over a body that is in the tree. Unless it turns itself, the agent faces `facing`.
func take(new_body, facing: float):
	let_go()
	body = new_body
	controls.attach(body)
	_knows_floor = body.has_method("is_on_floor")
	feet = _space.origin_of(body) - _space.up * _gait.lift
	yaw = _adapter.heading(body) if turns_itself else _space.facing(facing) if _space.IS_2D else facing
	fall_speed = 0.0
	grounded = true
	hazard = false
	_air_jumps_left = air_jumps


func let_go():
	controls.release_all()
	_jump_ticks = 0


# Notes where the last tick left the body. One that has removed itself has died, as on a hazard.
func feel():
	if not is_present():
		hazard = true
		return
	var now: Vector3 = _space.origin_of(body) - _space.up * _gait.lift
	fall_speed = (feet.y - now.y) / dt
	feet = now
	if turns_itself:
		yaw = _adapter.heading(body)
	grounded = (_knows_floor and body.is_on_floor()) or (fall_speed > RISING and _rig.is_over_floor(feet, GROUND_GAP))
	if grounded:
		fall_speed = 0.0
		_air_jumps_left = air_jumps
	if _rig.has_hazards and not hazard:
		hazard = _rig.touches_hazard(feet)


# Takes the stock pilot's controls, as pilot.gd does.
func tick(forward: float, right: float, turn: float, jump: bool):
	if not is_present():
		return
	if _space.IS_2D:
		yaw = _space.facing(turn)
	elif not turns_itself:
		yaw += turn * dt
	var wish: Vector3 = Vector3(right, 0, -forward)
	controls.sprint = wish.length() > 0.501 * (_gait.walk_speed + _gait.sprint_speed)
	var share: float = min(wish.length() / (_gait.sprint_speed if controls.sprint else _gait.walk_speed), 1.0)
	controls.direction = wish.normalized().rotated(Vector3.UP, yaw) * lerp(_gait.dead_zone, 1.0, share)
	controls.yaw = yaw
	controls.turn = clamp(turn * 180 / PI / _gait.turn_speed, -1.0, 1.0)
	controls.jump = _holds_jump(jump)
	_adapter.drive(body, controls)


# Appends the same row of senses as the stock pilot.
func sense(row: Array):
	var footing: float = 1.0 if grounded else float(-_air_jumps_left)
	for value in [feet.x, feet.y, feet.z, yaw, fall_speed, footing, float(hazard)]:
		row.append(value)
	_rig.look(feet, yaw, row)


func is_present():
	return is_instance_valid(body) and body.is_inside_tree()


# A jump is let go before the next. Many controllers then cut it short, which only a 2D agent has learnt.
func _holds_jump(wanted: bool) -> bool:
	if _jump_ticks == 0:
		var in_air: bool = wanted and not grounded and _air_jumps_left > 0 and fall_speed >= 0.0
		_air_jumps_left -= int(in_air)
		_jump_ticks = int(in_air or (wanted and grounded))
	elif _jump_ticks < SHORTEST_PRESS or (fall_speed < 0.0 and (wanted or not _space.IS_2D)):
		_jump_ticks += 1
	else:
		_jump_ticks = 0
	return _jump_ticks > 0
