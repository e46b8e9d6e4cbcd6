# Plays a set of agents by the decisions of a brain. All the timing of sensing, acting and resetting is here.
#
# A step is `repeat` physics ticks:
# - At the start of its first tick, when the physics engine is up to date and no node has run yet, the
#   driver calls `brain.decide(driver)`. The brain calls `sense`, and then `take_decisions`.
# - At the start of each tick, the agents act.
# - At the end of each tick, after all nodes, agents whose episodes are over are sensed a last time.
# - At the end of the last tick they are reset. The engine's step follows, so a teleported body is in place
#   for the rays of the next decision, and no other agent has lost or gained a tick.
extends Node

const Godot = preload("godot.gd")
const Role = preload("role.gd")

const LAST = 1 << 30

var roles = []
var endings = []  # since the last decision: each has a role, its row, how, reward, metrics, numbers and images
var resets = true  # if false, nothing is truncated, and an agent plays on past its endings
var faulty = null  # the role of the first agent that broke its contract; play stops there

var _godot = Godot.new()
var _brain
var _repeat = 1
var _ticks_left = 0
var _is_in_game = false
var _width: int = 0  # of the widest agent's vector
var _has_cameras: bool = false
var _flagged = []  # roles that have ended in this tick
var _over = []  # roles that wait for their reset
var _fresh = []  # roles that are new, or were reset in the last tick


func _init(brain, repeat):
	_brain = brain
	_repeat = repeat
	_godot.process_always(self, LAST)


func _ready():
	_godot.listen(get_tree(), "physics_frame", self, "_begin_tick")


# Takes on an agent, which declares itself now.
func add_agent(agent, tick_rate):
	var role = agent._anna
	role.driver = self
	role.declare()
	if role.fault != null:
		note_fault(role)
		return
	roles.append(role)
	_width = int(max(_width, role.width()))
	_has_cameras = _has_cameras or role.cameras.size() > 0
	_fresh.append(role)
	var steps = ceil(agent.episode_seconds * tick_rate / _repeat - 0.001)
	role.tick_limit = steps * _repeat if steps > 0 else INF


# For a game with no trainer: the driver pauses with its parent, and agents may leave.
func join_game():
	_is_in_game = true
	_godot.pause_with_parent(self)


# Lets go of every agent, for good.
func dismiss():
	for role in roles + ([] if faulty == null else [faulty]):
		_drop(role)
	_brain = null
	queue_free()


# Appends each agent's vector to `numbers`, padded to one width, and the pixels of its cameras to `images`.
func sense(some_roles, numbers, images):
	if some_roles and _has_cameras:
		for role in some_roles:
			for camera in role.cameras:
				camera.aim()
		_godot.draw_now()
	for role in some_roles:
		var end: int = numbers.size() + _width
		role.sense(numbers, images)
		while numbers.size() < end:
			numbers.append(0.0)


func take_decisions(numbers):
	var at = 0
	for role in roles:
		at = role.take_decision(numbers, at)
	_ticks_left = _repeat


# In place of a decision: reset every agent, which takes one tick.
func reset_all():
	for role in roles:
		role.action = null
	_flagged.clear()
	_over = roles.duplicate()
	_ticks_left = 1


func note_ending(role):
	_flagged.append(role)


func note_fault(role):
	if faulty == null:
		faulty = role


func _begin_tick():
	if _brain == null or not can_process():
		return
	_check_presence()
	if _ticks_left == 0 or faulty != null:
		_ticks_left = 0
		_begin_episodes()
		_brain.decide(self)
		endings.clear()
	if _ticks_left == 0 or faulty != null:
		return
	var delta = get_physics_process_delta_time()
	for role in roles:
		if role.action != null:
			role.ticks += 1
			if role.ending == Role.PLAYING:
				role.agent.act(role.action, delta)


func _physics_process(_delta):
	if _ticks_left == 0:
		return
	_ticks_left -= 1
	if _ticks_left == 0 and resets:
		for role in roles:
			if role.ticks >= role.tick_limit:
				role.end(Role.TRUNCATED)
	if _flagged or _over:
		_check_presence()
	if _flagged and faulty == null:
		_close_episodes()
	if _ticks_left == 0 and _over and faulty == null:
		_fresh = _over
		_over = []
		for role in _fresh:
			if role.draws_ranges:
				role.ranges.draw(role.agent.random)
		for role in _fresh:
			role.agent.metrics.clear()
			role.agent.reset()


func _close_episodes():
	var closing = _flagged
	_flagged = []
	for role in closing:
		if role.action == null:
			continue
		var ending = {"role": role, "how": role.ending, "reward": role.reward, "numbers": [], "images": []}
		ending["row"] = roles.find(role)
		if resets:
			sense([role], ending.numbers, ending.images)
			role.action = null
			_over.append(role)
		else:
			role.ending = Role.PLAYING
		ending["metrics"] = role.agent.metrics.duplicate()
		if resets or role.ticks > role.ended_at + 1:  # one that holds from tick to tick counts once
			endings.append(ending)
		role.ended_at = role.ticks


# What an agent reports between its reset and its first decision is an echo of the last episode, such as
# an area's signal for where its body was.
func _begin_episodes():
	for role in _fresh:
		role.begin()
		_flagged.erase(role)
	_fresh = []


func _check_presence():
	for role in roles.duplicate() if _is_in_game else roles:
		if not is_instance_valid(role.agent) or not role.agent.is_inside_tree():
			if _is_in_game:
				_drop(role)
			else:
				role.complain("", "left the scene: an agent must stay, and be put back by reset()")


func _drop(role):
	role.driver = null
	role.action = null
	for list in [roles, _flagged, _over, _fresh]:
		list.erase(role)
