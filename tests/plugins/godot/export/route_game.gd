# A game whose navigators plan their routes. It prints what became of them.

const SECONDS: float = 14.0

var _events: Dictionary = {}
var _seconds: float = 0.0
var _has_meddled: bool = false


func _ready() -> void:
	for node in get_tree().get_nodes_in_group("navigators"):
		_events[str(node.name)] = []
		node.policy.set_seed(1)
		for event in ["target_reached", "unreachable", "fell", "stuck"]:
			listen(node, event, [str(node.name), event])
	$Leader.set_target(Vector3(21, 0, 0))
	$Companion.arrival_radius = 2.0
	$Companion.set_target($Leader)
	$Marooned.set_target(Vector3(0, 0, 40))
	$Pushed.set_target(Vector3(21, 0, 0))
	$Knocked.set_target(Vector3(20, 0, 4))
	$Caged.set_target(Vector3(0, 0, 0))
	$Guided.follow_path([Vector3(100, 0, 4), Vector3(104, 0, 4), Vector3(112, 0, 4), Vector3(112, 0, -3)])
	$Pathless.follow_path([])


func _physics_process(delta: float) -> void:
	_seconds += delta
	if _seconds > 0.5 and not _has_meddled:
		_has_meddled = true
		$Pushed.teleport(Vector3(-20, 0, 0))
		$Knocked.global_translate(Vector3(-6, 1, -6) - $Knocked.global_transform.origin)
	if _seconds > SECONDS:
		_report()


func _on_event(who: String, event: String) -> void:
	_events[who].append(event)


func _report() -> void:
	var report: Dictionary = {"events": _events, "feet": {}}
	for node in get_tree().get_nodes_in_group("navigators"):
		var feet: Vector3 = node.global_transform.origin
		report.feet[str(node.name)] = [feet.x, feet.y, feet.z]
	print("REPORT ", json(report))
	set_physics_process(false)
	get_tree().quit()
