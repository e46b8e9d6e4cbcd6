# Baseline A's game: one capsule with 8 rays, one JSON line each way per tick. It runs in Godot 3 and 4.
extends SceneTree

const MOVES = [[0, 0], [5, 0], [9, 0], [9, 1], [9, -1], [0, 1], [0, -1]]  # speed, and turn to the left
const REACH = 20.0
const NEWLINE = 10
const DT = 1.0 / 60

var _godot
var _peer = StreamPeerTCP.new()
var _body
var _rays = []
var _velocity = Vector3()
var _goal = Vector3()
var _distance = 0.0
var _owes_reply = false


func _initialize():
	var spelling = "/godot%d.gd" % Engine.get_version_info().major
	_godot = load(OS.get_environment("BASELINE_SCRIPTS") + spelling).new()
	root.add_child(_godot.instantiate(load(OS.get_environment("BASELINE_SCENE"))))
	_body = _godot.make("CharacterBody3D")
	var capsule = _godot.make("CollisionShape3D")
	capsule.shape = _godot.make("CapsuleShape3D")
	capsule.transform = _godot.pose(_godot.size_capsule(capsule.shape, 0.4, 1.8), Vector3(0, 0.9, 0))
	_body.add_child(capsule)
	for index in 8:
		var ray = _godot.make("RayCast3D")
		ray.enabled = false
		ray.transform.origin.y = 1
		ray.set(_godot.RAY_REACH, Vector3.FORWARD.rotated(Vector3.UP, index * PI / 4) * REACH)
		_body.add_child(ray)
		_rays.append(ray)
	root.add_child(_body)
	_peer.connect_to_host("127.0.0.1", int(OS.get_environment("BASELINE_PORT")))
	while _godot.status_of(_peer) == StreamPeerTCP.STATUS_CONNECTING:
		OS.delay_msec(1)
	_peer.set_no_delay(true)


func _physics_process(_delta):
	if _owes_reply:
		_reply()
	var first = _peer.get_data(1)
	if first[0] != OK:
		quit()
		return true
	var request = _godot.decode_json(first[1] + _peer.get_data(_peer.get_available_bytes())[1])
	if request.has("action"):
		_move(MOVES[int(request.action)])
	else:
		var start = request.start
		_body.transform = _godot.pose(Basis(Vector3.UP, start[3]), Vector3(start[0], start[1], start[2]))
		_goal = Vector3(request.goal[0], request.goal[1], request.goal[2])
		_distance = _goal.distance_to(_body.transform.origin)
	_owes_reply = true
	return false


func _iteration(delta):
	return _physics_process(delta)


func _move(move):
	_body.rotate_y(move[1] * 4.2 * DT)
	_velocity = -_body.transform.basis.z * move[0] + Vector3.UP * (_velocity.y - 20 * DT)
	if Engine.get_version_info().major == 3:
		_velocity = _body.move_and_slide(_velocity, Vector3.UP)
	else:
		_body.velocity = _velocity
		_body.move_and_slide()
		_velocity = _body.velocity


func _reply():
	var obs = []
	for ray in _rays:
		ray.force_raycast_update()
		var free = ray.get_collision_point().distance_to(ray.global_transform.origin)
		obs.append(free / REACH if ray.is_colliding() else 1.0)
	var to_goal = _body.to_local(_goal)
	var motion = _body.transform.basis.inverse() * _velocity
	obs += [min(to_goal.length() / 50, 1), atan2(-to_goal.x, -to_goal.z) / PI, motion.x / 20, motion.z / 20]
	var reward = _distance - to_goal.length()
	_distance = to_goal.length()
	var line = _godot.encode_json({"obs": obs, "reward": reward, "done": _distance < 1})
	line.append(NEWLINE)
	_peer.put_data(line)
