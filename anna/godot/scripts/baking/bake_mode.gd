# Serves the baker, which asks for the level's geometry, for rays, or for a look at it after some ticks.

const Wire = preload("../wire.gd")
const Colliders = preload("colliders.gd")
const Colliders2D = preload("colliders_2d.gd")
const Moves = preload("moves.gd")
const Roles = preload("roles.gd")
const ServerBodies = preload("server_bodies.gd")

const MAX_NODES = 20000

var _godot
var _wire
var _level
var _server_bodies
var _space: Object
var _colliders_2d: Object = null
var _moves = null  # of the colliders of the first look
var _ticks_left = 0


func _init(godot, wire, level, _setup):
	_godot = godot
	_wire = wire
	_level = level
	_server_bodies = ServerBodies.new(godot, level)
	_space = godot.space
	if _space.IS_2D:
		_colliders_2d = Colliders2D.new(godot, level)


func tick():
	if _ticks_left > 0:
		_moves.record()
		_ticks_left -= 1
		if _ticks_left > 0:
			return
		_send_look()
	while _ticks_left == 0 and _wire.receive() == Wire.MESSAGE:
		var request = _wire.message()
		if request.ask == "geometry":
			_send_geometry()
		elif request.ask == "nodes":
			_send_nodes()
		elif request.ask == "rays":
			_send_hits(request.rays)
		elif request.after == 0:
			_send_look()
		else:
			_ticks_left = int(request.after)


func _list_colliders():
	var roles = Roles.new(_godot, _level)
	var colliders = []
	for collider in (_colliders_2d if _space.IS_2D else Colliders.new(_godot, _level)).list(true):
		var node = collider.node
		collider["role"] = roles.of(node)
		collider["path"] = _level.path_of(node)
		collider["pose"] = _space.pose_of(node)
		collider["belt"] = [Vector3(), Vector3()]
		if _godot.is_a(node, "StaticBody3D"):
			var spin = node.constant_angular_velocity
			collider.belt = [_space.inward(node.constant_linear_velocity), Vector3.FORWARD * spin if _space.IS_2D else spin]
		if collider.hazard or not _godot.is_a(node, "Area3D"):
			colliders.append(collider)
		elif collider.role != "loose":
			collider.role = "area"
			colliders.append(collider)
	return colliders if _space.IS_2D else colliders + _server_bodies.list()


# A message that lists the colliders, then their poses, then their moves since the last look.
func _send_look():
	var colliders = _list_colliders()
	if _moves == null:
		_moves = Moves.new(_space, colliders)
	var outlines = []
	var poses = []
	for collider in colliders:
		var form = [collider.layer, collider.hazard, collider.belt]
		for part in collider.parts:
			form.append([part[0].digest, part[2]])
		outlines.append({
			"path": collider.path,
			"role": collider.role,
			"hazard": collider.hazard,
			"form": hash(form),
		})
		_append_pose(poses, collider.pose)
	var moves = _moves.take()
	_wire.send_message({
		"colliders": outlines,
		"move_numbers": 3 * moves.size(),
		"removed": _level.removed,
		"player": _level.player,
	})
	_wire.send_numbers(_godot.pack_vectors(poses))
	_wire.send_numbers(_godot.pack_vectors(moves))


# A message that lists the colliders and shapes, then the belts, the parts, and the numbers of each shape.
func _send_geometry():
	var colliders = []
	var belts = []
	var shapes = []
	var parts = []
	for collider in _list_colliders():
		for part in collider.parts:
			if part[0].index < 0:
				part[0].index = shapes.size()
				shapes.append(part[0])
			parts.append(Vector3(colliders.size(), part[0].index, 0))
			_append_pose(parts, part[1])
			_append_pose(parts, part[2])
		colliders.append(_outline_collider(collider))
		belts.append(collider.belt[0])
		belts.append(collider.belt[1])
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
	_wire.send_numbers(_godot.pack_vectors(belts))
	_wire.send_numbers(_godot.pack_vectors(parts))
	for shape in shapes:
		_wire.send_numbers(shape.numbers)


# A message with the paths of the nodes that have a position, colliders first, and then their positions.
func _send_nodes():
	var colliders = []
	var others = []
	for node in _level.descendants(_level.root):
		if _level.is_collider(node):
			colliders.append(node)
		elif _godot.is_a(node, "Node3D"):
			others.append(node)
	var paths = []
	var positions = []
	for node in colliders + others:
		if paths.size() < MAX_NODES:
			paths.append(_level.path_of(node))
			positions.append(_space.origin_of(node))
	_wire.send_message({"paths": paths, "colliders": colliders.size()})
	_wire.send_numbers(_godot.pack_vectors(positions))


# A message with the name of what each ray hits, and then the point and the normal of each hit.
func _send_hits(rays):
	var space = _godot.space_of(_level.tree.root)
	var names = []
	var vectors = []
	for ray in rays:
		var end = Vector3(ray[3], ray[4], ray[5])
		var start = Vector3(ray[0], ray[1], ray[2])
		var hit = _colliders_2d.cast(start, end) if _space.IS_2D else _godot.cast_ray(space, start, end)
		names.append(null if hit == null else _server_bodies.name_of(hit) if hit else "")
		hit = hit if hit else {}
		vectors.append(hit.get("position", end))
		vectors.append(hit.get("normal", Vector3()))
	_wire.send_message({"names": names})
	_wire.send_numbers(_godot.pack_vectors(vectors))


func _append_pose(vectors, pose):
	for vector in [pose.basis.x, pose.basis.y, pose.basis.z, pose.origin]:
		vectors.append(vector)


func _outline_collider(collider):
	return {
		"path": collider.path,
		"layer": collider.layer,
		"hazard": collider.hazard,
		"role": collider.role,
		"unreadable": collider.get("unreadable", false),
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
			var point = _space.origin_of(node)
			points.append([point.x, point.y, point.z])
			names.append(_level.path_of(node))
	return points
