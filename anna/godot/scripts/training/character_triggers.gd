# Lets the level's jump pads and teleporters feel a character's copies, on a layer of their own.

const LOWEST_LAYER: int = 1 << 20  # hazards.gd takes its layer from the other end
const HIGHEST_LAYER: int = 1 << 29

var layer: int = 0  # stays 0 in a level with no such area

var _level: Object
var _paths: Array
var _hidden_from: int = 0  # the layers that all other areas are taken off
var _root = null  # of the level whose areas are marked


func _init(space: Object, level: Object, setup: Dictionary) -> void:
	_level = level
	_paths = setup.triggers
	# In Godot 3 an area also feels a body whose mask has the area's layer.
	if setup.in_place and Engine.get_version_info().major == 3:
		_hidden_from = int(setup.body.collision_mask)
	if _paths.size() == 0:
		return
	var taken: int = 0
	for collider in _colliders():
		taken |= space.layer_of(collider)
	layer = LOWEST_LAYER
	while layer & taken and layer < HIGHEST_LAYER:
		layer <<= 1


# Does nothing unless the level has been loaded since the last call.
func mark() -> void:
	if (layer | _hidden_from) == 0 or (is_instance_valid(_root) and _root == _level.root):
		return
	_root = _level.root
	for collider in _colliders():
		if _level.path_of(collider) in _paths:
			collider.collision_mask |= layer
			continue
		if "collision_mask" in collider and collider.collision_mask & layer:
			collider.collision_mask &= ~layer
		if collider.is_class("Area") or collider is Area2D:
			collider.collision_layer &= ~_hidden_from


func _colliders() -> Array:
	var colliders: Array = []
	for node in _level.descendants(_level.tree.root):
		if _level.is_collider(node):
			colliders.append(node)
	return colliders
