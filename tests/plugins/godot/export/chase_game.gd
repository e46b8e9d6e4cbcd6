# A 2D game in which navigators go after the player and to points. It prints what became of them.

const SECONDS: float = 15.0

var _events: Dictionary = {}
var _seconds: float = 0.0


func _ready() -> void:
	for node in get_tree().get_nodes_in_group("navigators"):
		_events[str(node.name)] = []
		node.policy.set_seed(1)
		for event in ["target_reached", "unreachable", "fell", "stuck"]:
			listen(node, event, [str(node.name), event])
	$Chaser.set_target($Player)
	$Marooned.set_target(Vector2(-900, 0))
	$Guided.follow_path([Vector2(-100, 0), Vector2(260, 0)])
	$Pushed.teleport(Vector2(-500, 0))
	$Pushed.set_target(Vector2(0, 0))


func _physics_process(delta: float) -> void:
	_seconds += delta
	if _seconds < SECONDS:
		return
	var report: Dictionary = {"events": _events, "feet": {}}
	for node in get_tree().get_nodes_in_group("navigators"):
		report.feet[str(node.name)] = [node.global_position.x, node.global_position.y]
	print("REPORT ", json(report))
	set_physics_process(false)
	get_tree().quit()


func _on_event(who: String, event: String) -> void:
	_events[who].append(event)
