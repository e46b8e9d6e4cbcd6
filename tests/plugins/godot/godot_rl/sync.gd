# A stand-in for the sync node of Godot RL Agents, with the quirks of its protocol.
# Lines that end in #3 or #4 are for that generation alone.
extends Node

export var action_repeat = 8  #3
@export var action_repeat = 8  #4
@export var control_mode = 1  #4
@export var speed_up = 1.0  #4

var stream = StreamPeerTCP.new()
var connected = true
var polls = 0

var _options = {}
var _agents = []
var _ticks = 0
var _owed = ""


func _ready():
	pause_mode = PAUSE_MODE_PROCESS  #3
	process_mode = PROCESS_MODE_ALWAYS  #4
	for word in OS.get_cmdline_args():
		if "=" in word:
			_options[word.split("=")[0]] = word.split("=")[1]
	action_repeat = int(_options.get("--action_repeat", 8))  #3
	action_repeat = int(_options.get("--action_repeat", action_repeat))  #4
	Engine.iterations_per_second = 60  #3
	Engine.time_scale = float(_options.get("--speedup", speed_up))  #4
	Engine.physics_ticks_per_second = int(60 * Engine.time_scale)  #4
	_agents = get_tree().get_nodes_in_group("AGENT")
	stream.connect_to_host("127.0.0.1", int(_options.get("--port", 11008)))
	while _status() == stream.STATUS_CONNECTING:
		OS.delay_msec(1)
	stream.set_no_delay(true)
	if _get_dict_json_message().type == "handshake" and _get_dict_json_message().type == "env_info":
		var info = {"type": "env_info", "n_agents": len(_agents)}
		info.observation_space = _agents[0].get_obs_space()  #3
		info.action_space = _agents[0].get_action_space()  #3
		info.observation_space = _each("get_obs_space")  #4
		info.action_space = _each("get_action_space")  #4
		info.agent_policy_names = _each("policy")  #4
		_say(info)
	seed(int(_options.get("--env_seed", 1)))


func _physics_process(_delta):
	_ticks += 1
	if (_ticks - 1) % action_repeat != 0:
		return
	if connected:
		get_tree().set_pause(true)
	if _owed:
		var reply = {"type": _owed, "obs": _each("get_obs")}
		reply.info = _each("get_info")  #4
		if _owed == "step":
			reply.reward = _each("take_reward")
			reply.done = _each("take_done")
		_say(reply)
	if _owed == "reset":
		_owed = ""
	else:
		_obey()
	get_tree().set_pause(false)


func _obey():
	var message = _get_dict_json_message()
	while message.type == "call":
		_say({"type": "call", "returns": _each(message.method)})
		message = _get_dict_json_message()
	_owed = {"reset": "reset", "action": "step"}.get(message.type, "")
	for index in range(len(_agents)):
		if _owed == "reset":
			_agents[index].needs_reset = true
		elif _owed == "step":
			_agents[index].set_action(message.action[index])
	if not _owed:
		get_tree().quit()


func _each(method):
	var results = []
	for agent in _agents:
		results.append(agent.call(method))
	return results


func _status():
	stream.poll()  #4
	return stream.get_status()


func _get_dict_json_message():
	while stream.get_available_bytes() == 0:
		polls += 1
		if _status() != stream.STATUS_CONNECTED:
			return {"type": "close"}
		OS.delay_usec(200)
	var message = stream.get_string()
	return parse_json(message)  #3
	return JSON.parse_string(message)  #4


func _say(message):
	stream.put_string(to_json(message))  #3
	stream.put_string(JSON.stringify(message, "", false))  #4
