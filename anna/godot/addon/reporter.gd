# Tells the trainer what the agents are, and what became of them in each step.

const Godot = preload("godot.gd")
const Role = preload("role.gd")

const OUTCOME = 17
const PICTURE = 18

var _godot = Godot.new()
var _wire
var _agents = {}  # by role: its node's path in the scene, and its script
var _metrics = []  # the names so far, in the order of their columns
var _buffer = StreamPeerBuffer.new()


func _init(wire):
	_wire = wire


func add_agent(agent, root):
	var path = agent.name if agent == root else root.get_path_to(agent)
	_agents[agent._anna] = {"node": String(path), "script": agent.get_script().resource_path}


func describe(driver):
	var firsts = {}  # by policy
	var seconds = driver.roles[0].agent.episode_seconds
	for role in driver.roles:
		var first = firsts.get(role.policy, role)
		firsts[role.policy] = first
		if str(role.interface()) != str(first.interface()):
			var complaint = "differs from that of '%s', and one policy plays both: see declare_policy()"
			role.complain("declare", complaint % _agents[first].node)
			return fault_of(role)
		var own = role.agent.episode_seconds
		seconds = 0 if min(seconds, own) == 0 else max(seconds, own)
		_agents[role]["policy"] = role.policy
		_agents[role]["team"] = role.team
		_agents[role]["has_human_action"] = role.agent.has_method("human_action")
		_agents[role]["has_scripted_action"] = role.agent.has_method("scripted_action")
	var interfaces = {}
	for policy in firsts:
		interfaces[policy] = firsts[policy].interface()
	return {
		"interface": driver.roles[0].interface(),
		"interfaces": interfaces,
		"agents": _agents.values(),
		"episode_seconds": seconds,
	}


func fault_of(role):
	return {"fault": {"agent": _agents[role], "method": role.fault[0], "complaint": role.fault[1]}}


# An exported brain senses for itself. Nothing is sensed twice, since observe() may keep count.
func send_outcome(driver, brain):
	var numbers = [driver.endings.size()]
	var images = []
	if driver.faulty == null:
		if brain == null:
			driver.sense(driver.roles, numbers, images)
		else:
			var sensed = brain.play_step(driver)
			numbers += sensed.numbers
			images = sensed.images
		_append_rewards(driver, numbers)
		_append_endings(driver, numbers, images)
	if driver.faulty == null:
		_send(OUTCOME, numbers, images)
	else:
		_wire.send_message(fault_of(driver.faulty))


func send_picture(window, most_width):
	_godot.draw_now()
	var image = _godot.image_of(window)
	image.convert(Image.FORMAT_RGB8)
	if image.get_width() > most_width:
		image.resize(int(most_width), int(image.get_height() * most_width / image.get_width()), Image.INTERPOLATE_CUBIC)
	_send(PICTURE, [image.get_width(), image.get_height()], [image.get_data()])


# An agent whose ending has only just been signalled keeps its reward, to go with that ending.
func _append_rewards(driver, numbers):
	for role in driver.roles:
		if role.ending == Role.PLAYING:
			numbers.append(role.reward)
			role.reward = 0.0
		else:
			numbers.append(0.0)


func _append_endings(driver, numbers, images):
	var known = _metrics.size()
	for ending in driver.endings:
		for name in ending.metrics:
			var value = ending.metrics[name]
			if not (value is float or value is int or value is bool):
				ending.role.complain("", "has the value '%s' for the metric '%s', where a number is expected" % [value, name])
				return
			if not str(name) in _metrics:
				_metrics.append(str(name))
	if _metrics.size() > known:
		_wire.send_message({"metrics": _metrics})
	for ending in driver.endings:
		for value in [ending.row, ending.how, ending.reward] + ending.numbers:
			numbers.append(value)
		for name in _metrics:
			numbers.append(float(ending.metrics.get(name, NAN)))
		for pixels in ending.images:
			images.append(pixels)


func _send(kind, numbers, images):
	_buffer.data_array = _godot.encode_floats(numbers)
	_buffer.seek(_buffer.get_size())
	for pixels in images:
		_buffer.put_data(pixels)
	_wire.send(kind, _buffer.data_array)
