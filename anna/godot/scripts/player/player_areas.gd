# Lets one of the level's areas feel the player at a time, and tells which colliders then change.

const Tiles = preload("../baking/tiles.gd")
const Variables = preload("player_variables.gd")

const SIGNALS: Array = ["body_entered", "body_shape_entered", "area_entered", "body_exited"]
const OVERRIDES: Array = ["space_override", "gravity_space_override", "linear_damp_space_override"]

var _godot: Object
var _level: Object
var _is_listed: bool = false
var _areas: Array = []  # the node, its collision layer and mask, and its set-up
var _colliders: Array = []  # the node, its path, and its state when it was last noted


func _init(godot: Object, level: Object) -> void:
	_godot = godot
	_level = level


func forget() -> void:
	_is_listed = false


# An area's number is its place in this list, which holds null for one that is gone.
func list() -> Array:
	_find_nodes()
	var listed: Array = []
	for area in _areas:
		listed.append(_outline(area[0], area[3]) if _is_alive(area[0]) else null)
	return listed


func mute_all_but(number: int) -> void:
	_find_nodes()
	for index in _areas.size():
		var area: Array = _areas[index]
		if _is_alive(area[0]):
			area[0].collision_layer = area[1] if index == number else 0
			area[0].collision_mask = area[2] if index == number else 0


func note_colliders() -> void:
	_find_nodes()
	for collider in _colliders:
		collider[2] = _state_of(collider[0])


func changed_colliders() -> Array:
	var paths: Array = []
	for collider in _colliders:
		if collider[2] != _state_of(collider[0]):
			paths.append(collider[1])
	return paths


func _find_nodes() -> void:
	if _is_listed:
		return
	_is_listed = true
	_areas = []
	_colliders = []
	var nodes: Array = Array(_level.tree.root.get_children())
	while nodes:
		var node: Node = nodes.pop_back()
		if node == _level.stage or (is_instance_valid(_level.body) and node == _level.body):
			continue
		if _godot.is_a(node, "Area3D"):
			_areas.append([node, node.collision_layer, node.collision_mask, _setup_of(node)])
		elif _level.is_collider(node) and not _godot.is_loose(node):
			_colliders.append([node, _level.path_of(node), 0])
		for child in node.get_children():
			nodes.append(child)


func _outline(area: Node, setup: int) -> Dictionary:
	var at: Vector3 = _godot.space.origin_of(area)
	return {"path": _level.path_of(area), "origin": [at.x, at.y, at.z], "setup": setup}


# A hash of all that may decide what an area does, apart from where it is.
func _setup_of(area: Node) -> int:
	var facts: Array = [area.collision_layer, area.collision_mask]
	for property in OVERRIDES:
		facts.append(area.get(property))
	var own_nodes: Array = [area]
	if _level.scene_file_of(area) == "" and area.owner != null and area.owner != _level.root:
		own_nodes.append(area.owner)
	for node in own_nodes:
		var exported: Dictionary = Variables.new().values(node, PROPERTY_USAGE_STORAGE)
		facts += [_level.scene_file_of(node), node.get_script(), str(exported), _groups_of(node)]
	for signal_name in SIGNALS:
		for connection in area.get_signal_connection_list(signal_name):
			facts.append(_listener_of(connection, own_nodes))
	return hash(facts)


func _groups_of(node: Node) -> Array:
	var groups: Array = []
	for group in node.get_groups():
		groups.append(String(group))
	groups.sort()
	return groups


# Two areas that call the same method, each on itself, have the same listener.
func _listener_of(connection: Dictionary, own_nodes: Array) -> Array:
	var listener: Array
	if connection.has("callable"):
		var callable = connection.callable
		listener = [callable.get_object(), callable.get_method(), callable.get_bound_arguments()]
	else:
		listener = [connection.target, connection.method, connection.binds]
	return [null if listener[0] in own_nodes else listener[0], str(listener[1]), str(listener[2])]


# The same for a collider that is gone as for one that stops nothing.
func _state_of(collider) -> int:
	if not _is_alive(collider) or _godot.space.layer_of(collider) == 0:
		return 0
	var facts: Array = [collider.global_transform, _godot.space.layer_of(collider)]
	if collider.is_class("GridMap"):
		facts.append(collider.get_used_cells().size())
	elif _godot.space.is_tiled(collider):
		facts.append(Tiles.digest_of(collider))
	elif collider.has_method("get_shape_owners"):
		for holder in collider.get_shape_owners():
			if not collider.is_shape_owner_disabled(holder):
				facts.append(collider.shape_owner_get_transform(holder))
	return hash(facts)


func _is_alive(node) -> bool:
	return is_instance_valid(node) and node.is_inside_tree()
