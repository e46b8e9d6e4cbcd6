# Baseline B's game: 16 copies of a project's main scene, and one JSON line each way per step.
# The agents, their sensors and their timing are the addon's, so only the method differs.
extends SceneTree

const Godot = preload("res://addons/anna/godot.gd")
const Stage = preload("res://addons/anna/stage.gd")
const Driver = preload("res://addons/anna/driver.gd")

const COPIES = 16
const NEWLINE = 10

var _godot = Godot.new()
var _peer = StreamPeerTCP.new()
var _driver = null
var _has_begun = false


func _physics_process(_delta):
	if _driver == null:
		_open()
	return false


func _iteration(delta):
	return _physics_process(delta)


func decide(driver):
	if not _has_begun:
		_has_begun = true
		driver.reset_all()
		return
	var reply = {"obs": [], "reward": [], "done": []}
	for role in driver.roles:
		var numbers = []
		driver.sense([role], numbers, [])
		reply.obs.append(numbers)
		reply.reward.append(role.reward)
		reply.done.append(false)
		role.reward = 0.0
	for ending in driver.endings:
		reply.reward[ending.row] = ending.reward
		reply.done[ending.row] = true
	var line = _godot.encode_json(reply)
	line.append(NEWLINE)
	_peer.put_data(line)

	var first = _peer.get_data(1)
	if first[0] == OK:
		driver.take_decisions(_godot.decode_json(first[1] + _peer.get_data(_peer.get_available_bytes())[1]))
	else:
		quit()


func _open():
	var stage = Stage.new(self, ProjectSettings.get_setting("application/run/main_scene"), [])
	stage.open()
	_driver = Driver.new(self, int(OS.get_environment("BASELINE_REPEAT")))
	for index in COPIES:
		var agent = _godot.agents_in(stage.roots[index])[0]
		_driver.add_agent(agent, 60)
		agent.random.randomize()
		if index == 0:
			stage.add_copies(COPIES, agent.copy_spacing)
	root.add_child(_driver)

	_peer.connect_to_host("127.0.0.1", int(OS.get_environment("BASELINE_PORT")))
	while _godot.status_of(_peer) == StreamPeerTCP.STATUS_CONNECTING:
		OS.delay_msec(1)
	_peer.set_no_delay(true)
	var line = _godot.encode_json(_driver.roles[0].interface())
	line.append(NEWLINE)
	_peer.put_data(line)
