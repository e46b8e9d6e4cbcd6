# A game whose navigators plan their routes. It prints what became of them.

const SECONDS: float = 14.0

var _events: Dictionary = {}
var _seconds: float = 0.0
var _has_meddled: bool = false


func _ready() -> void:
	for node in get_tree().get_nodes_in_group("navigators"):
		_events[str(node.name)] = []
		node.policy.set_seed(1)
		for event in ["target_reached", "unreachable", "fell", "stuck", "gave_up"]:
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
	$Asking.follow_path([])
	$Hasty.set_target(Vector3(23, 0, 3))
	$Mapless.uses_map = false
	$Mapless.set_target(Vector3(112, 0, 3))


func _physics_process(delta: float) -> void:
	_seconds += delta
	if _seconds > 0.5 and not _has_meddled:
		_has_meddled = true
		$Pushed.teleport(Vector3(-20, 0, 0))
		$Knocked.global_translate(Vector3(-6, 1, -6) - $Knocked.global_transform.origin)
	if $Hasty.global_transform.origin.x > 10.0:  # over the gap
		$Hasty.give_up_after = 0.01
	if _events.Reminded.size() == 0:
		$Reminded.follow_path([Vector3(98, 0, 4), Vector3(104, 0, 4), Vector3(104, 0, -4)])
	if _events.Updated.size() == 0:
		$Updated.follow_path([$Updated.global_transform.origin, Vector3(104, 0, sin(_seconds) / 10.0)])
	$Pacing.set_target(Vector3(3.0 + 5.0 * sin(_seconds), 0, 4))
	if _seconds > SECONDS:
		_report()


func _on_event(who: String, event: String) -> void:
	_events[who].append(event)
	if who == "Asking":
		$Asking.follow_path([])


func _report() -> void:
	var report: Dictionary = {"events": _events, "feet": {}}
	for node in get_tree().get_nodes_in_group("navigators"):
		var feet: Vector3 = node.global_transform.origin
		report.feet[str(node.name)] = [feet.x, feet.y, feet.z]
	print("REPORT ", json(report))
	set_physics_process(false)
	get_tree().quit()
