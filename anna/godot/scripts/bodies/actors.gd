# What pilots know of a level's platforms, jump pads and teleporters. The twin's kernels do the same.

var has_triggers: bool = false

var _space: Object
var _anchor: Node  # any node in the level's tree
var _radius: float
var _height: float
var _platforms: Array = []
var _triggers: Array = []


# `body` has the key "actors" if `body_for_game` in pilots.py found any.
func _init(space: Object, anchor: Node, body: Dictionary) -> void:
	_space = space
	_anchor = anchor
	_radius = body.radius
	_height = body.height
	var actors: Dictionary = body.get("actors", {})
	for platform in actors.get("platforms", []):
		_platforms.append(_read_platform(platform))
	for trigger in actors.get("triggers", []):
		_triggers.append(_read_trigger(trigger))
	has_triggers = _triggers.size() > 0


# For a game that has put the level's root, `level`, elsewhere than at the origin.
func move_to(level: Node) -> void:
	var offset: Vector3 = _space.origin_of(level)
	_anchor = level
	for each in _triggers:
		each.bounds = AABB(each.bounds.position + offset, each.bounds.size)
		for at in each.planes.size():
			var plane: Plane = each.planes[at]
			each.planes[at] = Plane(plane.normal, plane.d + plane.normal.dot(offset))
		if each.teleports:
			each.vector += offset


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


# Appends where the centre of each platform's top is.
func sense(row: Array) -> void:
	for platform in _platforms:
		if not _is_present(platform.node):
			platform.node = find(platform.path)
		if _is_present(platform.node):
			platform.place = _space.pose_of(platform.node) * platform.top + platform.rise
		row.append(platform.place.x)
		row.append(platform.place.y)
		row.append(platform.place.z)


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


func _is_present(node) -> bool:
	return is_instance_valid(node) and node.is_inside_tree()


func _read_platform(platform: Dictionary) -> Dictionary:
	return {
		"path": platform.path,
		"top": _vector(platform.top),
		"rise": Vector3.UP * platform.get("rise", 0.0),
		"place": _vector(platform.place),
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
