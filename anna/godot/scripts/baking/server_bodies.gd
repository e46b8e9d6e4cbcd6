# Finds and reads the bodies that were made through the physics server, and so have no node.

const Colliders = preload("colliders.gd")

const REACH: float = 10000.0  # metres from the origin
const MARGIN: float = 0.04  # the default, as not every engine tells a shape's own
# By the server's number for each. A ray is no surface.
const KINDS: Array = [
	"plane", "ray", "sphere", "box", "capsule", "cylinder", "convex", "concave", "heightmap"
]
const ROLES: Array = ["fixed", "animatable", "loose", "loose"]  # by the body's mode

var _godot: Object
var _level: Object
var _server: Object
var _names: Dictionary = {}  # by RID


func _init(godot: Object, level: Object) -> void:
	_godot = godot
	_level = level
	_server = godot.physics_server()


# In the form in which bake_mode.gd lists the colliders that have nodes.
func list() -> Array:
	var colliders: Array = []
	var shapes: Dictionary = {}
	for hit in _find():
		if not _names.has(hit.rid):
			var prefix: String = _level.path_of(hit.collider) + "/" if _is_placed(hit.collider) else ""
			_names[hit.rid] = "%sPhysicsServer body %d" % [prefix, _names.size() + 1]
		colliders.append(_read_body(hit, shapes))
	return colliders


# The name of what a query has hit, or null for a soft body, which no bake holds.
func name_of(hit: Dictionary):
	if _names.has(hit.rid):
		return _names[hit.rid]
	if _is_soft(hit.collider):
		return null
	return _level.path_of(hit.collider) if _is_placed(hit.collider) else "a PhysicsServer body"


# A hit for each body, oldest first.
func _find() -> Array:
	var known: Array = []
	var layers: Dictionary = {}  # grid maps and CSG do not tell their RIDs, so they are hidden
	for node in _level.descendants(_level.tree.root):
		if _godot.is_a(node, "CollisionObject3D"):
			known.append(node.get_rid())
		elif _level.is_collider(node):
			layers[node] = node.collision_layer
			node.collision_layer = 0
	var found: Dictionary = {}
	var count: int = -1
	while found.size() > count:
		count = found.size()
		for hit in _godot.bodies_within(_godot.space_of(_level.tree.root), REACH, known):
			found[hit.rid.get_id()] = hit
			known.append(hit.rid)
	for node in layers:
		node.collision_layer = layers[node]

	var ids: Array = found.keys()
	ids.sort()
	var hits: Array = []
	for id in ids:
		if not _is_soft(found[id].collider):
			hits.append(found[id])
	return hits


func _read_body(hit: Dictionary, shapes: Dictionary) -> Dictionary:
	var body: RID = hit.rid
	var collider: Dictionary = {
		"node": null,
		"path": _names[body],
		"role": ROLES[_server.body_get_mode(body)],
		"layer": _server.body_get_collision_layer(body),
		"hazard": _is_placed(hit.collider) and _level.is_hazard(hit.collider),
		"pose": _server.body_get_state(body, _server.BODY_STATE_TRANSFORM),
		"belt": [Vector3(), Vector3()],
		"parts": [],
	}
	if collider.role == "fixed":
		collider.belt[0] = _server.body_get_state(body, _server.BODY_STATE_LINEAR_VELOCITY)
		collider.belt[1] = _server.body_get_state(body, _server.BODY_STATE_ANGULAR_VELOCITY)
	for index in _server.body_get_shape_count(body):
		var shape: RID = _server.body_get_shape(body, index)
		if not shapes.has(shape):
			shapes[shape] = _read_shape(shape)
		if shapes[shape] == null:
			collider["unreadable"] = true
		elif shapes[shape].kind != "ray":
			var own_pose = _server.body_get_shape_transform(body, index)
			collider.parts.append([shapes[shape], collider.pose, own_pose])
	return collider


func _read_shape(shape: RID):
	var type: int = _server.shape_get_type(shape)
	var data = _server.shape_get_data(shape) if type < KINDS.size() else null
	if data == null:
		return null
	var backfaces: bool = data is Dictionary and data.get("backface_collision", false)
	var traits: Dictionary = {"margin": MARGIN, "backfaces": backfaces}
	return Colliders.record(KINDS[type], _numbers_of(KINDS[type], data), traits)


# As colliders.gd gives them.
func _numbers_of(kind: String, data):
	var numbers = data
	match kind:
		"plane":
			numbers = [data.x, data.y, data.z, data.d]
		"sphere":
			numbers = [data]
		"box":
			numbers = _godot.pack_vectors([2 * data])
		"capsule":
			var capsule: Object = _godot.make("CapsuleShape3D")
			capsule.radius = data.radius
			capsule.height = data.height
			numbers = _godot.measure_capsule(capsule)
		"cylinder":
			numbers = [data.radius, data.height]
		"concave":
			numbers = data.faces if data is Dictionary else data
		"heightmap":
			numbers = [data.width, data.depth] + Array(data.heights)
	return numbers


func _is_placed(object: Object) -> bool:
	return object is Node and object.is_inside_tree()


func _is_soft(object: Object) -> bool:
	return object != null and _godot.is_a(object, "SoftBody3D")
