# The server end of Odisea's bridge. STAND_IN_GENERATION chooses "early", "middle" or "late" (the default).
# It has the original's awkward habits on purpose, except that it listens on loopback alone.
extends Node

const Env = preload("env.gd")
const Task = preload("task.gd")

const RESET = 255
const NEWLINE = 10

var _generation = OS.get_environment("STAND_IN_GENERATION")
var _early = _generation == "early"
var _late = not _generation in ["early", "middle"]
var _binary = Env.flag("ANNA_RL_BINARY_PROTOCOL") and not _early
var _lock_step = Env.flag("ANNA_RL_BLOCKING_SYNC") or _early
var _read_timeout = max(1000, Env.number("ANNA_RL_READ_TIMEOUT_MS", 15000))
var _poll_usec = _poll_pause()

var _server = TCP_Server.new()
var _peer = null
var _task
var _line = PoolByteArray()
var _heard_at = 0
var _owes_frame = false


func _ready():
	process_priority = -1  # an action must reach the player within its own tick
	var port = int(Env.number("ANNA_PORT", 5000))
	if not Env.flag("ANNA_RL_MODE"):
		printerr("[ANNA] Not in RL mode. The real game would now serve telemetry on port %d" % port)
		set_physics_process(false)
		return
	_task = Task.new(get_parent(), _late)
	Engine.iterations_per_second = _physics_rate()
	Engine.target_fps = int(Env.number("ANNA_RL_TARGET_FPS", 0))
	if Env.flag("ANNA_RL_DISABLE_CPU_SLEEP"):
		OS.low_processor_usage_mode_sleep_usec = 0
	print("[ANNA] RL Lock-Step Mode Enabled")
	var listens = _server.listen(port, "127.0.0.1") == OK
	print("[ANNA] %s on port %d" % ["Listening" if listens else "Failed to listen", port])


func _physics_process(_delta):
	if _owes_frame:
		_owes_frame = false
		_send(_task.frame())
	while true:
		_mind_connection()
		var command = _next_command() if _peer else null
		if command == RESET:
			_send(_task.reset())
		elif command != null:
			_task.act(command)
			_owes_frame = _lock_step
			if not _lock_step:
				_send(_task.frame())
			return
		if not _lock_step or not _peer:
			return
		if command == null and _poll_usec > 0:
			OS.delay_usec(_poll_usec)


func _physics_rate():
	var cap = 2000
	if not _early:
		cap = clamp(Env.number("ANNA_RL_PHYSICS_FPS_CAP", 6000 if _late else 2000), 60 if _late else 2000, 10000)
	var rate = Env.number("ANNA_RL_PHYSICS_FPS", 60)
	return int(cap if rate <= 0 else clamp(rate, 30, cap))


func _poll_pause():
	if _early:
		return int(Env.number("ANNA_RL_POLL_SLEEP_USEC", 0 if Env.flag("ANNA_RL_DISABLE_CPU_SLEEP") else 1000))
	return int(Env.number("ANNA_RL_BLOCKING_POLL_USEC", 10))


func _mind_connection():
	if _server.is_connection_available():
		_peer = _server.take_connection()
		_peer.set_no_delay(true)
		_line = PoolByteArray()
		_heard_at = OS.get_ticks_msec()
		_send(_task.frame())
	elif _peer and _peer.get_available_bytes() <= 0:
		var silent = OS.get_ticks_msec() - _heard_at > _read_timeout
		if silent or _peer.get_status() != StreamPeerTCP.STATUS_CONNECTED:
			_peer.disconnect_from_host()
			_peer = null


# RESET, an action, or null while there is neither.
func _next_command():
	while _peer.get_available_bytes() > 0:
		_heard_at = OS.get_ticks_msec()
		var byte = _peer.get_u8()
		if _binary:
			return byte
		if byte == NEWLINE:
			var text = _line.get_string_from_utf8()
			_line = PoolByteArray()
			return null if validate_json(text) else _command_in(parse_json(text))
		_line.append(byte)
	return null


func _command_in(message):
	if not message is Dictionary:
		return null
	if str(message.get("command", message.get("type", ""))).to_upper() == "RESET":
		return RESET
	return int(message.action) if message.get("action") is float else null


func _send(frame):
	if not _binary:
		if _early:
			frame.erase("done_reason")
		_peer.put_data((to_json(frame) + "\n").to_utf8())
		return
	var packet = StreamPeerBuffer.new()
	packet.big_endian = true
	for value in frame.obs:
		packet.put_float(value)
	if _late and frame.obs.size() == 12:
		packet.put_float(0)
	packet.put_float(frame.reward)
	packet.put_u8(int(frame.done))
	_peer.put_data(packet.data_array)
