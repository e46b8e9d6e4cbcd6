# Puts the level's hazards on a collision layer of their own, where a rig can feel for them.

const HIGHEST_LAYER = 1 << 30  # Godot 3.2 keeps masks in signed integers

var _level
var _rig
var _layer = 0
var _root: Node = null  # of the level whose kill zones are marked


func _init(level, rig):
	_level = level
	_rig = rig


# Marks those that have entered the tree since the last call.
func mark():
	if not is_instance_valid(_root) or _root != _level.root:
		_root = _level.root
		for path in _rig.kill_zones:
			if _root.has_node(path):
				_level.hazards.append(_root.get_node(path))
	if not _level.hazards:
		return
	if _layer == 0:
		_layer = _spare_layer()
		_rig.watch_hazards(_layer)
	for collider in _level.hazards:
		if is_instance_valid(collider):
			_rig.space.add_layer(collider, _layer)
	_level.hazards.clear()


func _spare_layer():
	var taken = 0
	for node in _level.descendants(_level.tree.root):
		if _level.is_collider(node):
			taken |= _rig.space.layer_of(node)
	var layer = HIGHEST_LAYER
	while layer & taken:
		layer >>= 1
	return layer if layer else HIGHEST_LAYER
