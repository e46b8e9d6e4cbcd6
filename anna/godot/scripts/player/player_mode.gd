# Serves anna/godot/player/, which moves a player or a character about and presses its inputs.
# The player moves after this tick, so each row of a track is taken at the start of the next.

const Wire = preload("../wire.gd")
const Adapter = preload("player_adapter.gd")
const Areas = preload("player_areas.gd")
const Ground = preload("player_ground.gd")
const Inputs = preload("player_inputs.gd")
const Players = preload("../players.gd")
const Variables = preload("player_variables.gd")

const VELOCITIES: Array = ["velocity", "linear_velocity", "angular_velocity", "_velocity", "vel"]

var _godot: Object
var _wire: Object
var _level: Object
var _ground: Object
var _areas: Object
var _driver: Object  # has the body, and presses its inputs
var _autoloads: Dictionary = {}  # the values that each began with
var _track: Array = []
var _ticks_left: int = 0


func _init(godot: Object, wire: Object, level: Object, setup: Dictionary) -> void:
	_godot = godot
	_wire = wire
	_level = level
	_ground = Ground.new(godot, level.stage)
	_areas = Areas.new(godot, level)
	_driver = Adapter.new(godot, level, setup) if setup.has("adapter") else Inputs.new(godot, level)
	for node in level.tree.root.get_children():
		if node != level.root:
			_autoloads[node] = Variables.new().plain_values(node)


func tick() -> void:
	if _ticks_left > 0:
		_ticks_left -= 1
		if _has_body():
			_note_pose()
		if _ticks_left == 0:
			_wire.send_message({"track": _track, "successor": _level.successor()})
	while _ticks_left == 0 and _wire.receive() == Wire.MESSAGE:
		var request: Dictionary = _wire.message()
		call("_on_" + request.ask, request)
	if _has_body():
		_driver.tick()


func _has_body() -> bool:
	var body = _driver.body()
	return is_instance_valid(body) and body.is_inside_tree() and _level.successor() == null


func _note_pose() -> void:
	var body: Node = _driver.body()
	var at: Vector3 = _godot.space.origin_of(body)
	var is_on_floor: bool = body.has_method("is_on_floor") and body.is_on_floor()
	_track.append([at.x, at.y, at.z, _driver.yaw(), int(is_on_floor)])
	_ground.keep_below(at)


func _on_play(request: Dictionary) -> void:
	_driver.hold(request.hold)
	_track = []
	_ticks_left = int(request.ticks)


func _on_describe(_request: Dictionary) -> void:
	var facts: Dictionary = _driver.describe()
	if _has_body():
		var body: Node = _driver.body()
		var at: Vector3 = _godot.space.origin_of(body)
		facts["origin"] = [at.x, at.y, at.z]
		facts["shape"] = Players.new(_godot).measure(body)
		_ground.layers = body.collision_mask if body.collision_mask else _ground.layers
		facts["floor_max_angle"] = body.get("floor_max_angle")
		facts["floats"] = body.get("motion_mode") == 1
		if body.has_method("anna_movement"):
			facts["stated"] = body.call("anna_movement")
	_wire.send_message(facts)


func _on_place(request: Dictionary) -> void:
	if not _has_body():
		return
	var body: Node = _driver.body()
	var at: Vector3 = Vector3(request.at[0], request.at[1], request.at[2])
	_godot.space.put(body, at)
	for property in VELOCITIES:
		if _godot.space.is_point(body.get(property)):
			body.set(property, _godot.space.outward(Vector3()))
	if _godot.is_a(body, "RigidBody3D"):
		body.sleeping = false


# A ghost meets no collider and no area until the level is reloaded.
func _on_ghost(_request: Dictionary) -> void:
	if _has_body():
		_areas.mute_all_but(-1)
		_driver.body().collision_mask = 0
		_driver.body().collision_layer = 0


func _on_floor(request: Dictionary) -> void:
	_ground.set_floor(request.height)


func _on_block(request: Dictionary) -> void:
	_ground.set_block(request.block)


# It is answered as one tick of play is, once the level has settled.
func _on_reload(_request: Dictionary) -> void:
	for node in _autoloads:
		if is_instance_valid(node):  # it may keep a checkpoint, or count lives
			Variables.new().assign(node, _autoloads[node])
	_on_play({"hold": {}, "ticks": 1})
	_areas.forget()
	_level.reload()


func _on_areas(_request: Dictionary) -> void:
	_wire.send_message({"areas": _areas.list()})


func _on_watch(request: Dictionary) -> void:
	_areas.mute_all_but(int(request.area))
	_areas.note_colliders()


func _on_changes(_request: Dictionary) -> void:
	_wire.send_message({"changed": _areas.changed_colliders()})
