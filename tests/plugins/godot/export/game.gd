# A game's own use of several navigators. It prints what became of them, and answers the question in ASKED.

const Task = preload("res://my ai/żołnierz/navigation.gd")
const SECONDS = 12

var _events = {}
var _seconds = 0.0
var _steps = []


func _ready():
	for node in get_tree().get_nodes_in_group("navigators"):
		_events[str(node.name)] = []
		for event in ["target_reached", "gave_up"]:
			listen(node, event, [str(node.name), event])
	$Patrol.set_target(Vector3(-10, 0, -10))
	$Tilted/Nested.set_target(Vector3(10, 0, -12))
	$Hunter.set_target($Prey)
	$Walled.give_up_after = 3.0
	$Walled.arrival_radius = 2.0
	$Walled.set_target(Vector3(15, 0, 15))
	$Darter.arrival_radius = 0.01
	$Darter.set_target(Vector3(-12, 0, 0.93))
	$Orphan.set_target($Doomed)
	$Stopped.set_target(Vector3(0, 0, -19))


func _physics_process(delta):
	_seconds += delta
	$Nagged.set_target(Vector3(-15, 0, -5 + sin(_seconds) / 10))
	if _seconds > 4 and _seconds < 6:
		$Prey.global_translate(Vector3(0, 0, -6 * delta))
	if _seconds > 0.5 and has_node("Doomed"):
		$Doomed.free()
		$Stopped.stop()
		$Stopped.global_translate(Vector3(3, 2, 0) - $Stopped.global_transform.origin)
	if _seconds > 1:
		$Darter.stop()
	_steps.append($Patrol.velocity.length())
	if _seconds > SECONDS:
		_report()


func _on_event(who, event):
	_events[who].append(event)
	if who == "Patrol" and _events[who].size() == 1:
		$Patrol.set_target(Vector3(10, 0, 0))


func _report():
	var report = {"events": _events, "speed": _steps.max(), "observations": [], "controls": [], "feet": {}}
	for node in get_tree().get_nodes_in_group("navigators"):
		var feet = node.global_transform.origin
		report.feet[str(node.name)] = [feet.x, feet.y, feet.z]
	report.scale = $Hunter.scale.x
	report.own = $Subclassed.ticks
	report.misfit = $Patrol.policy.act([1.0, 2.0])
	for row in ASKED.rows:
		var goal = Vector3(row[1][0], row[1][1], row[1][2])
		report.observations.append(Task.observe(row[0], goal, Vector3(row[2][0], row[2][1], row[2][2])))
	for action in ASKED.actions:
		report.controls.append(Task.controls(action))
	print("REPORT ", json(report))
	set_physics_process(false)
	get_tree().quit()
