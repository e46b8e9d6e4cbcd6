# The game's end of the link to a trainer: it loads what it is asked to, and is the brain of a driver.
# When an export is evaluated, that one's brain decides, and the link only resets and reports.
extends Node

const Godot = preload("godot.gd")
const Wire = preload("wire.gd")
const Pace = preload("pace.gd")
const Stage = preload("stage.gd")
const Driver = preload("driver.gd")
const Reporter = preload("reporter.gd")
const Ranges = preload("ranges.gd")
const Suggestions = preload("suggestions.gd")

const PROTOCOL_VERSION = 1
const ACTIONS = 16
const SETTLING_TICKS = 4  # for deferred calls, CSG and agents that the scene spawns
const ANSWER_MILLISECONDS = 2000
const SPEED_UP = 64  # a power of two, which leaves the length of a tick exact

var _godot = Godot.new()
var _wire = Wire.new(_godot)
var _tick_rate = _godot.tick_rate()
var _order = {"parameters": {}}
var _asked = {}  # the names of the parameters that the game has read
var _stage = null
var _driver = null
var _shipped = null  # the exported brain
var _reporter = null
var _pace = null
var _suggestions = null
var _owes_outcome = false
var _next = "_serve"  # what to do once `_waiting` ticks have passed, while no driver plays
var _waiting = 0


# An invitation may be stale, and its port another program's by now.
func open(port, token, is_invited):
	if not _wire.open(port):
		return false
	_wire.send_message({"protocol": PROTOCOL_VERSION, "token": token})
	if (is_invited and not _wire.is_answered(ANSWER_MILLISECONDS)) or _wire.receive() != Wire.MESSAGE:
		_wire.is_open = false
	return _wire.is_open


func parameter(key, default):
	if _order.get("ranges", {}).has(key):  # this caller belongs to no agent, and so to no episode
		return Ranges.new(_order.ranges, _asked).value(key, default)
	_asked[key] = true
	var value = _order.parameters.get(key, default)
	return int(value) if default is int and value is float and value == floor(value) else value


func decide(driver):
	if _next != "":
		return
	if _owes_outcome:
		_owes_outcome = false
		_reporter.send_outcome(driver, _shipped)
	_serve()


func _ready():
	_godot.process_always(self, 0)


func _physics_process(_delta):
	if _pace != null:
		_hold_the_clock()
		_pace.keep()
		_suggestions.watch_keys()
	_waiting -= 1
	if _next != "" and _waiting < 0:
		var due = _next
		_next = ""
		call(due)


# Blocks, and answers requests until one needs the world to move.
func _serve():
	while _wire.is_open:
		var kind = _wire.receive()
		if kind == ACTIONS:
			if _shipped == null:
				_driver.take_decisions(_wire.numbers())
			_owes_outcome = true
			return
		if kind != Wire.MESSAGE:
			break
		if not _answer(_wire.message()):
			return
	_then("_leave", 0)


# False if the answer takes time.
func _answer(request):
	match request.ask:
		"load":
			_clear(request)
			return false
		"reset":
			seed(int(request.seeds[0]) % (1 << 31))
			for row in _driver.roles.size():
				_driver.roles[row].agent.random.seed = int(request.seeds[row])
			_driver.reset_all()
			_owes_outcome = true
			return false
		"suggest":
			_suggest(request)
		"picture":
			_reporter.send_picture(get_tree().root, request.width)
		"mark":
			_mark({"parameters": _asked.keys()})
	return true


func _suggest(request: Dictionary) -> void:
	var roles: Array = []
	for row in request.rows:
		roles.append(_driver.roles[int(row)])
	var decisions: Array = _suggestions.decisions(roles, request.who)
	if _driver.faulty == null:
		_wire.send_message({"decisions": decisions, "pressing": _suggestions.is_pressing})
	else:
		_wire.send_message(_reporter.fault_of(_driver.faulty))


func _clear(order):
	_order = order
	_asked.clear()
	if order.scene == "":
		order["scene"] = ProjectSettings.get_setting("application/run/main_scene")
	order["tick_rate"] = _tick_rate
	_pace = Pace.new(_godot, order)
	_suggestions = Suggestions.new(order.get("keys", {}))
	_godot.disable_vsync()
	if order.speeds_up:
		_godot.unthrottle()
	_godot.set_drawing(order.window)
	_godot.set_shown(get_tree().root, order.window or order.films)
	for node in [_driver, _shipped, get_tree().current_scene]:
		if is_instance_valid(node):
			node.queue_free()
	if _stage != null:
		_stage.close()
	_then("_open_stage", 1)


func _open_stage():
	seed(int(_order["seed"]))
	_stage = Stage.new(get_tree(), _order.scene, _order.ignore)
	_shipped = _load_brain(_order.shipped) if _order.get("shipped") else null
	if _order.get("shipped") and _shipped == null:
		_refuse({"failure": "cannot load " + _order.shipped.node})
		return
	_driver = Driver.new(self, int(_order.repeat)) if _shipped == null else _shipped.make_driver(self, _tick_rate)
	_reporter = Reporter.new(_wire)
	add_child(_driver)
	if _stage.open():
		_then("_copy_stage", SETTLING_TICKS)
	else:
		_refuse({"failure": "cannot be loaded"})


func _load_brain(shipped):
	var brain = load(shipped.node).new()
	add_child(brain)
	for policy in brain.policies.values() if brain.get("policies") else [brain.policy]:
		policy.sample = shipped.sample
		policy.set_seed(int(shipped["seed"]))
	return brain


func _copy_stage():
	if not _enrol(_stage.roots):
		return
	var first = _driver.roles[0].agent
	var copies = int(ceil(_order.agents / _driver.roles.size()))
	for role in _driver.roles:
		copies = copies if role.agent.independent else 1
	if first.copy_spacing != 0 and not _stage.roots[0].has_method("to_global"):
		first._anna.complain("declare", "sets copy_spacing, where the scene's root is no 2D or 3D node")
		copies = 1
	_stage.add_copies(copies, first.copy_spacing)
	_then("_introduce", SETTLING_TICKS)


func _introduce():
	var copies = _stage.roots.duplicate()
	copies.pop_front()
	if _enrol(copies):
		var facts = _reporter.describe(_driver)
		facts["tick_rate"] = _tick_rate
		_mark(facts)


# False if the trainer has been told why these scenes cannot play.
func _enrol(roots):
	for root in roots:
		if not is_instance_valid(root):
			return _refuse({"failure": "changes the scene as soon as it starts"})
		var ranges = Ranges.new(_order.ranges, _asked) if _order.get("ranges") else null
		var agents = _godot.agents_in(root)
		for agent in agents:
			agent._anna.ranges = ranges
			agent._anna.draws_ranges = ranges != null and agent == agents[0]
			_reporter.add_agent(agent, root)
			if _shipped == null:
				_driver.add_agent(agent, _tick_rate)
			else:
				_shipped.enrol(_driver, agent, _tick_rate)
	if _driver.faulty != null:
		return _refuse(_reporter.fault_of(_driver.faulty))
	return true if _driver.roles else _refuse({"failure": "has no agent"})


func _refuse(reason):
	_mark(reason)
	_then("_serve", 0)
	return false


func _mark(message):
	printerr("[anna] mark")  # tells the trainer that it has seen all the errors so far
	_wire.send_message(message)


# Undoes pauses and slow motion. A game that was started by hand follows the wall clock, so its time is sped
# up, with as many more ticks a second.
func _hold_the_clock():
	var factor = SPEED_UP if _order.speeds_up else 1
	if get_tree().paused:
		get_tree().paused = false
	Engine.time_scale = factor
	_godot.set_tick_rate(_tick_rate * factor)


func _then(method, ticks):
	_next = method
	_waiting = ticks


func _leave():
	_then("_leave", 0)
	get_tree().quit()
