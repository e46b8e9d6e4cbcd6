# Bakes a navigation mesh, and prints where a NavigationAgent's path ends, without the links and with them.
extends Node3D

const PAUSE: int = 30  # ticks, in which the server takes in a change

var _ends: Array = []
var _agent: NavigationAgent3D = NavigationAgent3D.new()


func _ready() -> void:
	var region: NavigationRegion3D = NavigationRegion3D.new()
	region.navigation_mesh = NavigationMesh.new()
	region.navigation_mesh.geometry_parsed_geometry_type = NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS
	region.add_child(load("res://level.tscn").instantiate())
	add_child(region)
	region.bake_navigation_mesh(false)
	add_child(_agent)
	await _find_path()
	add_child(load("res://ai/level_links.tscn").instantiate())
	await _find_path()
	print("REPORT ", JSON.stringify(_ends))
	get_tree().quit()


func _find_path() -> void:
	for _tick in PAUSE:
		OS.delay_msec(10)  # the server works in a thread
		await get_tree().physics_frame
	_agent.target_position = Vector3(21, 0, 0.1 * _ends.size())
	var end: Vector3 = _agent.get_final_position()
	_ends.append({"x": end.x, "reachable": _agent.is_target_reachable()})
