# The baselines' game: capsules with 8 rays, and one JSON line each way per tick. It runs in Godot 3 and 4.
extends SceneTree

const MOVES = [[0, 0], [5, 0], [9, 0], [9, 1], [9, -1], [0, 1], [0, -1]]  # speed, and turn to the left
const REACH = 20.0
const NEWLINE = 10
const DT = 1.0 / 60

var _godot
var _peer = StreamPeerTCP.new()
var _agents = []
var _owes_reply = false


class Agent:
	var body
	var rays = []
	var velocity = Vector3()
	var goal = Vector3()
	var distance = 0.0


func _initialize():
	var spelling = "/godot%d.gd" % Engine.get_version_info().major
	_godot = load(OS.get_environment("BASELINE_SCRIPTS") + spelling).new()
	root.add_child(_godot.instantiate(load(OS.get_environment("BASELINE_SCENE"))))
	for _index in int(OS.get_environment("BASELINE_AGENTS")):
		_agents.append(_new_agent())
	_peer.connect_to_host("127.0.0.1", int(OS.get_environment("BASELINE_PORT")))
	while _godot.status_of(_peer) == StreamPeerTCP.STATUS_CONNECTING:
		OS.delay_msec(1)
	_peer.set_no_delay(true)


func _physics_process(_delta):
	if _owes_reply:
		var replies = []
		for agent in _agents:
			replies.append(_reply(agent))
		var line = _godot.encode_json(replies)
		line.append(NEWLINE)
		_peer.put_data(line)
	var first = _peer.get_data(1)
	if first[0] != OK:
		quit()
		return true
	var requests = _godot.decode_json(first[1] + _peer.get_data(_peer.get_available_bytes())[1])
	for index in _agents.size():
		if requests[index].has("action"):
			_move(_agents[index], MOVES[int(requests[index].action)])
		else:
			_place(_agents[index], requests[index].start, requests[index].goal)
	_owes_reply = true
	return false


func _iteration(delta):
	return _physics_process(delta)


func _new_agent():
	var agent = Agent.new()
	agent.body = _godot.make("CharacterBody3D")
	agent.body.collision_layer = 0  # so that agents pass through each other
	var capsule = _godot.make("CollisionShape3D")
	capsule.shape = _godot.make("CapsuleShape3D")
	capsule.transform = _godot.pose(_godot.size_capsule(capsule.shape, 0.4, 1.8), Vector3(0, 0.9, 0))
	agent.body.add_child(capsule)
	for index in 8:
		var ray = _godot.make("RayCast3D")
		ray.enabled = false
		ray.transform.origin.y = 1
		ray.set(_godot.RAY_REACH, Vector3.FORWARD.rotated(Vector3.UP, index * PI / 4) * REACH)
		agent.body.add_child(ray)
		agent.rays.append(ray)
	root.add_child(agent.body)
	return agent


func _place(agent, start, goal):
	agent.body.transform = _godot.pose(Basis(Vector3.UP, start[3]), Vector3(start[0], start[1], start[2]))
	agent.goal = Vector3(goal[0], goal[1], goal[2])
	agent.distance = agent.goal.distance_to(agent.body.transform.origin)


func _move(agent, move):
	var body = agent.body
	body.rotate_y(move[1] * 4.2 * DT)
	var velocity = -body.transform.basis.z * move[0] + Vector3.UP * (agent.velocity.y - 20 * DT)
	if Engine.get_version_info().major == 3:
		agent.velocity = body.move_and_slide(velocity, Vector3.UP)
	else:
		body.velocity = velocity
		body.move_and_slide()
		agent.velocity = body.velocity


func _reply(agent):
	var obs = []
	for ray in agent.rays:
		ray.force_raycast_update()
		var free = ray.get_collision_point().distance_to(ray.global_transform.origin)
		obs.append(free / REACH if ray.is_colliding() else 1.0)
	var to_goal = agent.body.to_local(agent.goal)
	var motion = agent.body.transform.basis.inverse() * agent.velocity
	obs += [min(to_goal.length() / 50, 1), atan2(-to_goal.x, -to_goal.z) / PI, motion.x / 20, motion.z / 20]
	var reward = agent.distance - to_goal.length()
	agent.distance = to_goal.length()
	return {"obs": obs, "reward": reward, "done": agent.distance < 1}
