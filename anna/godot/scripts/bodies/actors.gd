# What pilots know of a level's platforms, jump pads and teleporters. The twin's kernels do the same.

var has_triggers: bool = false

var _anchor: Node  # any node in the level's tree
var _radius: float
var _height: float
var _platforms: Array = []
var _triggers: Array = []
var _watched_at: int = -1  # the physics tick in which the platforms were last looked at


# `body` has the key "actors" if `body_for_game` in pilots.py found any.
func _init(anchor: Node, body: Dictionary) -> void:
	_anchor = anchor
	_radius = body.radius
	_height = body.height
	var actors: Dictionary = body.get("actors", {})
	for platform in actors.get("platforms", []):
		_platforms.append(_read_platform(platform))
	for trigger in actors.get("triggers", []):
		_triggers.append(_read_trigger(trigger))
	has_triggers = _triggers.size() > 0


# The node at a path from the level's root, which is an ancestor or else lies below the tree's root.
func find(path: String) -> Node:
	var roots: Array = []
	var above: Node = _anchor
	while above != null:
		roots.append(above)
		above = above.get_parent()
	for root in roots + Array(roots.back().get_children()):
		if root.has_node(path):
			return root.get_node(path)
	return null


# Appends the way to the platform that carries a pilot, or else the nearest, and that one's pace.
func sense(feet: Vector3, carrier: Object, row: Array) -> void:
	if _platforms.size() == 0:
		return
	_watch_platforms()
	var chosen: Dictionary = _platforms[0]
	for platform in _platforms:
		if carrier != null and is_instance_valid(platform.node) and platform.node == carrier:
			chosen = platform
			break
		if feet.distance_to(platform.place) < feet.distance_to(chosen.place):
			chosen = platform
	var way: Vector3 = chosen.place - feet
	for value in [way.x, way.y, way.z, chosen.pace]:
		row.append(value)


# The number of the first trigger that a pilot touches, or -1.
func trigger_at(feet: Vector3) -> int:
	var low: Vector3 = feet + Vector3.UP * _radius
	var high: Vector3 = feet + Vector3.UP * (_height - _radius)
	for number in _triggers.size():
		if _triggers[number].bounds.has_point(feet):
			var gap: float = 0.0
			for plane in _triggers[number].planes:
				gap = max(gap, min(plane.distance_to(low), plane.distance_to(high)))
			if gap <= _radius:
				return number
	return -1


func trigger(number: int) -> Dictionary:
	return _triggers[number]


func _watch_platforms() -> void:
	var now: int = Engine.get_physics_frames()
	if now == _watched_at:
		return
	var seconds: float = (now - _watched_at) * _anchor.get_physics_process_delta_time()
	for platform in _platforms:
		var is_known: bool = _is_present(platform.node)
		if not is_known:
			platform.node = find(platform.path)
		platform.pace = 0.0
		if _is_present(platform.node):
			var place: Vector3 = platform.node.global_transform * platform.top
			if is_known and seconds > 0.0:
				platform.pace = clamp((place - platform.place).dot(platform.axis) / seconds, -1.0, 1.0)
			platform.place = place
	_watched_at = now


func _is_present(node) -> bool:
	return is_instance_valid(node) and node.is_inside_tree()


func _read_platform(platform: Dictionary) -> Dictionary:
	return {
		"path": platform.path,
		"top": _vector(platform.top),
		"axis": _vector(platform.axis),
		"place": _vector(platform.place),
		"pace": 0.0,
		"node": null,
	}


func _read_trigger(volume: Dictionary) -> Dictionary:
	var low: Vector3 = _vector(volume.low) - Vector3(_radius, _height, _radius)
	var planes: Array = []
	for plane in volume.planes:
		planes.append(Plane(_vector(plane), -plane[3]))
	return {
		"bounds": AABB(low, _vector(volume.high) + Vector3.ONE * _radius - low),
		"planes": planes,
		"teleports": volume.teleports,
		"vector": _vector(volume.vector),
	}


func _vector(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])
