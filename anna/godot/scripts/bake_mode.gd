# Serves the baker, which asks for the level's geometry, or for a fingerprint of it after some ticks.

const Wire = preload("wire.gd")
const Colliders = preload("colliders.gd")

var _godot
var _wire
var _level
var _ticks_left = 0


func _init(godot, wire, level, _setup):
	_godot = godot
	_wire = wire
	_level = level


func tick():
	if _ticks_left > 0:
		_ticks_left -= 1
		if _ticks_left > 0:
			return
		_send_fingerprints()
	while _ticks_left == 0 and _wire.receive() == Wire.MESSAGE:
		var request = _wire.message()
		if request.ask == "geometry":
			_send_geometry()
		elif request.after == 0:
			_send_fingerprints()
		else:
			_ticks_left = int(request.after)


func _send_fingerprints():
	var fingerprints = {}
	for collider in Colliders.new(_godot, _level).list():
		var facts = [collider.layer, collider.hazard]
		for part in collider.parts:
			facts.append([part[0].digest, part[1], part[2]])
		fingerprints[_level.path_of(collider.node)] = hash(facts)
	_wire.send_message({"fingerprints": fingerprints, "removed": _level.removed, "player": _level.player})


# A message that lists the colliders and shapes, then the parts, then the numbers of each shape.
func _send_geometry():
	var colliders = []
	var shapes = []
	var parts = []
	for collider in Colliders.new(_godot, _level).list():
		for part in collider.parts:
			if part[0].index < 0:
				part[0].index = shapes.size()
				shapes.append(part[0])
			parts.append(Vector3(colliders.size(), part[0].index, 0))
			_append_pose(parts, part[1])
			_append_pose(parts, part[2])
		colliders.append(_outline_collider(collider))
	var marker_names = []
	var outlines = []
	for shape in shapes:
		outlines.append(_outline_shape(shape))
	_wire.send_message({
		"colliders": colliders,
		"shapes": outlines,
		"part_numbers": 3 * parts.size(),
		"spawns": _markers("anna_spawn", marker_names),
		"targets": _markers("anna_target", marker_names),
		"marker_names": marker_names,
	})
	_wire.send_numbers(_godot.pack_vectors(parts))
	for shape in shapes:
		_wire.send_numbers(shape.numbers)


func _append_pose(vectors, pose):
	for vector in [pose.basis.x, pose.basis.y, pose.basis.z, pose.origin]:
		vectors.append(vector)


func _outline_collider(collider):
	return {
		"path": _level.path_of(collider.node),
		"layer": collider.layer,
		"hazard": collider.hazard,
		"loose": _godot.is_loose(collider.node),
	}


func _outline_shape(shape):
	var outline = shape.traits.duplicate()
	outline["kind"] = shape.kind
	outline["numbers"] = shape.numbers.size() * (1 if shape.numbers is Array else 3)
	return outline


func _markers(group, names):
	var points = []
	for node in _level.descendants(_level.tree.root):
		if node.is_in_group(group) and _godot.is_a(node, "Node3D"):
			var point = node.global_transform.origin
			points.append([point.x, point.y, point.z])
			names.append(_level.path_of(node))
	return points
