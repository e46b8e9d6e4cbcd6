# Reads and sets the variables that a node's script declares.


# Those with all the `usage` flags, by name.
func values(node: Node, usage: int = 0) -> Dictionary:
	var found: Dictionary = {}
	if node.get_script() == null:
		return found
	var wanted: int = usage | PROPERTY_USAGE_SCRIPT_VARIABLE
	for property in node.get_property_list():
		if (property.usage & wanted) == wanted:
			found[property.name] = node.get(property.name)
	return found


# Those that can be copied without sharing anything: numbers, text, vectors and transforms.
func plain_values(node: Node) -> Dictionary:
	var found: Dictionary = values(node)
	for variable in found.keys():
		if typeof(found[variable]) >= TYPE_RID:
			found.erase(variable)
	return found


# Those, and copies of the arrays and dictionaries that hold no object.
func contents(node: Node) -> Dictionary:
	var found: Dictionary = plain_values(node)
	var all: Dictionary = values(node)
	for variable in all:
		if (all[variable] is Array or all[variable] is Dictionary) and _is_plain(all[variable]):
			found[variable] = all[variable].duplicate(true)
	return found


# Sets only those that differ, since a setter may do more than store its value.
func assign(node: Node, wanted: Dictionary) -> void:
	for variable in wanted:
		if not are_equal(node.get(variable), wanted[variable]):
			node.set(variable, wanted[variable])


# Comparing values of two types is an error, and Godot 3 compares dictionaries by identity.
func are_equal(one, other) -> bool:
	return typeof(one) == typeof(other) and hash(one) == hash(other)


func _is_plain(value, depth: int = 0) -> bool:
	if not (value is Array or value is Dictionary):
		return typeof(value) < TYPE_RID
	for item in value if value is Array else value.values():
		if depth > 4 or not _is_plain(item, depth + 1):
			return false
	return true
