# Plays the game's own agents with the trained policy. Attach this to a node in the agents' scene: it takes
# its parent and all below that. It senses and acts through the addon's driver, as training did.
extends "brain_base.gd"

signal episode_ended(agent, succeeded, metrics)

const Model = preload("model.gd")
const Policy = preload("policy.gd")
const Interface = preload("interface.gd")

const ADDON = "res://addons/anna/"
const SETTLING_TICKS = 4  # as in training: for deferred calls, CSG and agents that the scene spawns

var policy = Policy.new()
var policies: Dictionary = {}  # in place of that, by name, if the model has several

var _interfaces: Dictionary = {}  # likewise
var _memories: Dictionary = {}  # by role
var _driver = null
var _ticks = 0
var _owes_reset = false


# Begins a new episode for each agent at the next decision, even if `resets` is off.
func restart():
	_owes_reset = true


# The driver calls this.
func decide(driver):
	for ending in driver.endings:
		if is_instance_valid(ending.role.agent):
			emit_signal("episode_ended", ending.role.agent, ending.how == ending.role.SUCCEEDED, ending.metrics)
	driver.resets = resets
	if driver.faulty != null or driver != _driver:
		return
	if _owes_reset:
		_owes_reset = false
		driver.reset_all()
	else:
		play_step(driver)


# `anna eval` plays through the next three, and stands between the driver and the brain to keep the score.
func make_driver(caller, tick_rate):
	var repeat = max(round(float(Model.ACTION_REPEAT) * tick_rate / Model.TICK_RATE), 1)
	return load(ADDON + "driver.gd").new(caller, int(repeat))


func enrol(driver, agent, tick_rate):
	driver.add_agent(agent, tick_rate)
	var misfit = _interface_of(agent._anna).misfit(agent._anna.interface())
	if policies and not policies.has(_policy_name(agent._anna)):
		misfit = "names the policy '%s', which the export lacks" % _policy_name(agent._anna)
	if misfit:
		agent._anna.complain("declare", "%s: train the agent and export it again" % misfit)


# Returns what the agents sensed.
func play_step(driver):
	var sensed = {"numbers": [], "images": []}
	driver.sense(driver.roles, sensed.numbers, sensed.images)
	for role in driver.roles if not sensed.images else []:
		if role.cameras:
			role.complain("declare", "has a camera, which needs an engine that draws, and not a headless one")
	if driver.faulty != null:
		return sensed
	var decisions = []
	var images: int = 0
	var memories: Dictionary = _memories
	_memories = {}
	for ending in driver.endings:
		memories.erase(ending.role)
	for row in driver.roles.size():
		var role = driver.roles[row]
		var interface = _interface_of(role)
		var observation = interface.observation(sensed, row, driver.roles.size(), images)
		if observation == null:
			role.complain("observe", "returned NaN or infinity, where finite numbers are expected")
			return sensed
		images += role.cameras.size()
		var own = policies[_policy_name(role)] if policies else policy
		own.memory = memories.get(role, []) if role.ticks > 0 else []
		decisions += interface.decision(own.act(observation))
		_memories[role] = own.memory
	driver.take_decisions(decisions)
	return sensed


# Unlike `_ready` and `_physics_process`, this is not hidden by a script that extends this one.
func _notification(what):
	if what == NOTIFICATION_READY:
		set_physics_process(true)
	elif what == NOTIFICATION_PHYSICS_PROCESS:
		_keep_watch()
	elif what == NOTIFICATION_EXIT_TREE:
		_let_go()


func _policy_name(role: Object) -> String:
	return role.get("policy") if role.get("policy") else "default"


func _interface_of(role: Object):
	return _interfaces.get(_policy_name(role), Interface)


func _keep_watch():
	_ticks += 1
	if _driver != null and _driver.faulty != null:
		var role = _driver.faulty
		_give_up("%s: %s() %s." % [_title_of(role.agent), role.fault[0], role.fault[1]])
	if not active:
		_let_go()
	elif _driver == null and _ticks > SETTLING_TICKS and not _is_training():
		_take_over()


func _take_over():
	if not ResourceLoader.exists(ADDON + "driver.gd"):
		_give_up("%s needs anna's addon: run `anna init` in the project." % get_path())
		return
	var godot = load(ADDON + "godot.gd").new()
	var agents = godot.agents_in(get_parent())
	if not agents:
		_give_up("%s has no agent to play: make it a child of one, or of a node above one." % get_path())
		return
	_driver = make_driver(self, godot.tick_rate())
	_driver.resets = resets
	_driver.join_game()
	add_child(_driver)
	for agent in agents:
		if not agent.is_driven():  # by another brain
			agent.random.randomize()
			enrol(_driver, agent, godot.tick_rate())
	_owes_reset = _owes_reset or resets


func _let_go():
	if _driver != null:
		_driver.dismiss()
		_driver = null


func _give_up(reason):
	push_error("anna: " + reason)
	active = false


func _is_training():
	var link = get_node_or_null("/root/AnnaLink")
	return link != null and link.is_training()


func _title_of(agent):
	return "%s, agent '%s'" % [agent.get_script().resource_path, agent.name] if is_instance_valid(agent) else "An agent"
