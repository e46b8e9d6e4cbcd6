# The level's own instance of a character's scene, and all that the level gives it: properties,
# node references, groups and children. Copies get the same.

const Variables = preload("../player/player_variables.gd")

const NEVER_COPIED: Array = ["transform", "unique_name_in_owner", "_import_path"]

var parent: Node

var _godot: Object
var _level: Object
var _variables: Object = Variables.new()
var _node: Node  # it is out of the tree
var _name: String
var _children: Array = []  # the parent's path in the instance, and the child
var _properties: Array = []  # the node's path in the instance, the property, and its value
var _late_values: Dictionary = {}  # by path: script variables, as the level's _ready() left them
var _followers: Array = []  # a camera's node, its variable, and the path in the instance


func _init(godot: Object, level: Object, scene: PackedScene, node: Node) -> void:
	_godot = godot
	_level = level
	_node = node
	_name = node.name
	parent = level.taken[node].parent
	var unrun_level: Node = level.instantiate()
	if unrun_level.has_node(level.taken[node].path):  # else a script has added it
		var plain: Node = godot.instantiate(scene)
		_note_differences(unrun_level.get_node(level.taken[node].path), plain, unrun_level)
		plain.free()
	unrun_level.free()
	for part in _parts_of(node):
		if part.get_script() != null:
			_late_values[node.get_path_to(part)] = _variables.values(part)
	_find_followers()


# Before the copy enters the tree. Returns what finish() needs.
func prepare(copy: Node) -> Dictionary:
	copy.name = _name
	if _godot.is_a(copy, "Node3D"):
		copy.scale = _node.scale
	for group in _node.get_groups():
		if not String(group).begins_with("_") and not String(group).ends_with("process"):
			copy.add_to_group(group)
	for child in _children:
		copy.get_node(child[0]).add_child(child[1].duplicate())
	for property in _properties:
		var value = property[2]
		var is_shared: bool = typeof(value) in [TYPE_ARRAY, TYPE_DICTIONARY]
		copy.get_node(property[0]).set(property[1], value.duplicate(true) if is_shared else value)
	var before: Dictionary = {}
	for path in _late_values:
		if copy.has_node(path):
			before[path] = _variables.values(copy.get_node(path))
			_give_references(copy.get_node(path), _late_values[path])
	return before


# After the copy's _ready(). A variable that this has not set gets the value that the level gave.
func finish(copy: Node, before: Dictionary) -> void:
	for path in before:
		var part: Node = copy.get_node_or_null(path)
		if part == null:
			continue
		for variable in before[path]:
			var value = _late_values[path].get(variable)
			var is_untouched: bool = _variables.are_equal(part.get(variable), before[path][variable])
			if is_untouched and typeof(value) in [TYPE_BOOL, TYPE_INT, TYPE_STRING, typeof(0.5)]:
				_variables.assign(part, {variable: value})


# Has the level's cameras follow a copy, since it may move relative to them. Null undoes that.
func attract_cameras(copy) -> void:
	for follower in _followers:
		if is_instance_valid(follower[0]):
			var target: Node = (_node if copy == null else copy).get_node_or_null(follower[2])
			follower[0].set(follower[1], target)


func _note_differences(instance: Node, plain: Node, unrun_level: Node) -> void:
	for part in _parts_of(instance):
		var path: NodePath = instance.get_path_to(part)
		if not plain.has_node(path):
			if plain.has_node(instance.get_path_to(part.get_parent())):
				_children.append([instance.get_path_to(part.get_parent()), part.duplicate()])
			continue
		for property in part.get_property_list():
			if property.usage & PROPERTY_USAGE_STORAGE:
				if part != instance or not property.name in NEVER_COPIED:
					var value = part.get(property.name)
					var usual = plain.get_node(path).get(property.name)
					if not _variables.are_equal(value, usual) and not _is_own(value, instance):
						_properties.append([path, property.name, _live(value, unrun_level)])


# Whether each instance has one of its own.
func _is_own(value, instance: Node) -> bool:
	if value is Array:
		return value.size() > 0 and _is_own(value[0], instance)
	if value is Resource:
		return value.resource_local_to_scene
	return value is Node and value in _parts_of(instance)


# With the running level's nodes in place of those of a level that never ran.
func _live(value, unrun_level: Node):
	if value is Node:
		return _level.root.get_node_or_null(unrun_level.get_path_to(value))
	if value is Array:
		var items: Array = value.duplicate()
		for index in items.size():
			items[index] = _live(items[index], unrun_level)
		return items
	return value


func _give_references(part: Node, values: Dictionary) -> void:
	for variable in values:
		var value = values[variable]
		if typeof(value) == TYPE_OBJECT and is_instance_valid(value) and value is Node:
			if value.is_inside_tree() and part.get(variable) == null:
				part.set(variable, value)


func _find_followers() -> void:
	var holders: Dictionary = {}
	for node in _level.descendants(_level.root):
		if _godot.is_a(node, "Camera3D"):
			var holder: Node = node
			while holder != _level.root:
				holders[holder] = true
				holder = holder.get_parent()
	var parts: Array = _parts_of(_node)
	for holder in holders:
		var values: Dictionary = _variables.values(holder)
		for variable in values:
			if typeof(values[variable]) == TYPE_OBJECT and values[variable] in parts:
				_followers.append([holder, variable, _node.get_path_to(values[variable])])


func _parts_of(node: Node) -> Array:
	var parts: Array = [node]
	for part in _level.descendants(node):
		parts.append(part)
	return parts
