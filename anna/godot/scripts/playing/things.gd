# Finds what the player can set off in a level, and hears when it does.

const Looks = preload("looks.gd")

const BODY_SIGNALS: Array = ["body_entered", "body_shape_entered"]
const AREA_SIGNALS: Array = ["area_entered", "area_shape_entered"]
const MOST_AREAS: int = 2  # in a scene that is one thing, and not a part of the level

var _godot: Object
var _level: Object
var _targets: Array  # the names of nodes that count even if they have no area
var _known: Array  # those of earlier objectives
var _reach: float
var _things: Dictionary = {}  # by name: its node and its areas
var _ears: Dictionary = {}  # by area: one for each thing that it belongs to
var _plain: Dictionary = {}  # the targets with no area that the player has yet to come near, by name
var _feelers: Array = []  # the player's own areas
var _whiskers: Array = []
var _touches: Array = []
var _neared: Dictionary = {}  # the names of things that have noticed the player from afar


class Ear:
	var touches: Array
	var neared: Dictionary
	var name: String
	var level: Object
	var is_sensor: bool = false  # its area only notices the player, as a coin's magnet does
	var sensors: Array = []  # the player's areas that only notice its thing

	func hear(part: Node) -> void:
		var other: Node = part
		while other != null and not (is_instance_valid(level.body) and other == level.body):
			other = other.get_parent()
		if other == null:
			return
		if is_sensor or part in sensors:
			neared[name] = true
		else:
			touches.append(name)


# Tells the ears of an area that one of the player's own areas has met it.
class Whisker:
	var feeler: Node
	var ears: Dictionary

	func feel(area: Node) -> void:
		for ear in ears.get(area, []):
			ear.hear(feeler)


func _init(godot: Object, level: Object, setup: Dictionary) -> void:
	_godot = godot
	_level = level
	_targets = setup.targets
	_known = setup.known
	_reach = setup.reach


# Call it once the level has its player.
func watch() -> void:
	for each in [_things, _ears, _plain, _feelers, _whiskers, _touches, _neared]:
		each.clear()
	for area in _areas_below(_level.body):
		_feelers.append(area)
		if _listeners_of(area, AREA_SIGNALS).size() > 0 or "get_overlapping_areas" in _code_of(_level.body):
			var whisker: Whisker = Whisker.new()
			whisker.feeler = area
			whisker.ears = _ears
			_whiskers.append(whisker)
			_godot.listen(area, "area_entered", whisker, "feel")
	for area in _areas_below(_level.root):
		if not area in _feelers and not _is_part_of_a_foe(area) and _parts_that_set_off(area).size() > 0:
			_add(_thing_of(area), area)
	var targets: Array = _targets.duplicate()
	for node in _level.tree.get_nodes_in_group("anna_target"):
		targets.append(_level.path_of(node))
	for name in targets:
		var node = null if _things.has(name) else _level.root.get_node_or_null(name)
		if node == null:
			continue
		for area in _areas_below(node):
			if _feels_body(area) or _ears.has(area):
				_add(node, area)
		if not _things.has(name):
			_things[name] = {"node": node, "areas": []}
			_plain[name] = node
	for name in _known:
		if not _things.has(name) and _level.root.has_node(name):
			_things[name] = {"node": _level.root.get_node(name), "areas": [], "is_inert": true}
	_mark_sensors()


# The names of what the player has touched since the last call.
func take_touches(feet) -> Array:
	for name in [] if feet == null else _plain.keys():
		var node = _plain[name]
		if is_instance_valid(node) and node.is_inside_tree() and feet.is_near(node, _reach):
			_touches.append(name)
			_plain.erase(name)
	# What vanishes after it noticed the player was taken, unless the whole level went.
	for name in _neared.keys() if feet != null and feet.is_present else []:
		var node = _things[name].node
		if name in _touches:
			_neared.erase(name)
		elif not is_instance_valid(node) or not node.is_inside_tree() or node.get("visible") == false:
			_touches.append(name)
			_neared.erase(name)
	var touches: Array = _touches.duplicate()
	_touches.clear()
	return touches


func describe(feet: Object) -> Array:
	var described: Array = []
	for name in _things:
		var node = _things[name].node
		if not (is_instance_valid(node) and node.is_inside_tree()):
			continue
		var areas: Array = _things[name].areas
		var at: Vector3 = Looks.new(_godot, _level).aim_at(areas[0] if areas.size() > 0 else node, feet)
		var listeners: Array = []
		for area in areas:
			listeners += _listeners_of(area, BODY_SIGNALS + AREA_SIGNALS)
		described.append(
			{
				"name": name,
				"scene": _level.scene_file_of(node),
				"script": "" if node.get_script() == null else node.get_script().resource_path,
				"position": [at.x, at.y, at.z],
				"is_hazard": _level.is_hazard(node),
				"is_inert": _things[name].has("is_inert"),
				"groups": Array(node.get_groups()),
				"listeners": listeners,
			}
		)
	return described


# The code of all scripts in the game, apart from those of menus and the HUD.
func all_code() -> String:
	var users: Dictionary = {}
	for node in _level.descendants(_level.tree.root):
		if node.get_script() != null and not (node is Control or node is CanvasLayer):
			users[node.get_script()] = node
	var code: String = ""
	for node in users.values():
		code += _code_of(node)
	return code


func _add(node: Node, area: Node) -> void:
	var name: String = _name_of(node)
	if not _things.has(name):
		_things[name] = {"node": node, "areas": []}
	_things[name].areas.append(area)
	var ear: Ear = Ear.new()
	ear.touches = _touches
	ear.neared = _neared
	ear.name = name
	ear.level = _level
	_ears[area] = _ears.get(area, []) + [ear]
	_godot.listen(area, "body_entered", ear, "hear")
	if _listeners_of(area, AREA_SIGNALS).size() > 0:
		_godot.listen(area, "area_entered", ear, "hear")


# A magnet, on a pickup or on the player, is set off well before the pickup is taken.
func _mark_sensors() -> void:
	var looks: Object = Looks.new(_godot, _level)
	for area in _ears:
		var parts: Array = _parts_that_set_off(area) if _feelers.size() > 0 else []
		for ear in _ears[area]:
			ear.is_sensor = _is_sensor(area, _things[ear.name], looks)
			for part in parts:
				if part != _level.body and _surrounds_any(part, parts, looks):
					ear.sensors.append(part)


func _is_sensor(area: Node, thing: Dictionary, looks: Object) -> bool:
	for part in [thing.node] + Array(_level.descendants(thing.node)):
		if _godot.is_a(part, "StaticBody3D"):  # a chest is worked from outside
			return false
	var code: String = _code_of(thing.node)
	var measures_distance: bool = "distance_to" in code or "distance_squared_to" in code
	if measures_distance and "queue_free" in code and looks.is_far_wider(area, _level.body):
		return true
	return _surrounds_any(area, thing.areas, looks)


func _surrounds_any(outer: Node, nodes: Array, looks: Object) -> bool:
	for node in nodes:
		if node != outer and looks.surrounds(outer, node):
			return true
	return false


# Of the player's body and its areas.
func _parts_that_set_off(area: Node) -> Array:
	var parts: Array = []
	var is_polled: bool = "overlap" in _code_of(area) + _code_of(_thing_of(area))
	if _feels_body(area) and (is_polled or _listeners_of(area, BODY_SIGNALS).size() > 0):
		parts.append(_level.body)
	for feeler in _feelers:
		if area.collision_mask & feeler.collision_layer and _listeners_of(area, AREA_SIGNALS).size() > 0:
			parts.append(feeler)
		elif feeler.collision_mask & area.collision_layer and _listeners_of(feeler, AREA_SIGNALS, true).size() > 0:
			parts.append(feeler)
	return parts


# In Godot 3 it is enough that either of the two looks for the other.
func _feels_body(area: Node) -> bool:
	var body: Node = _level.body
	var is_mutual: bool = Engine.get_version_info().major == 3 and body.collision_mask & area.collision_layer
	return is_mutual or area.collision_mask & body.collision_layer != 0


func _is_part_of_a_foe(area: Node) -> bool:
	var above: Node = area
	while above != _level.root and _level.scene_file_of(above) == "":
		above = above.get_parent()
		if _godot.is_a(above, "CharacterBody3D") and not _godot.is_animatable(above):
			return true
	return false


# An area stands for itself, unless it is a part of a small scene, such as a coin.
func _thing_of(area: Node) -> Node:
	var holder = area.owner
	if _level.scene_file_of(area) != "" or holder == null or holder == _level.root:
		return area
	return holder if _areas_below(holder).size() <= MOST_AREAS else area


# The engine numbers unnamed nodes anew at every load, so those go by their place among their siblings.
func _name_of(node: Node) -> String:
	var path: String = _level.path_of(node)
	if not "@" in path or node == _level.root:
		return path
	var own: String = String(node.name)
	if "@" in own:
		own = "%s#%d" % [own.split("@")[1], node.get_index()]
	return own if node.get_parent() == _level.root else _name_of(node.get_parent()) + "/" + own


# For each of the game's own listeners: its method, and the code of its script.
func _listeners_of(area: Node, signals: Array, counts_anna: bool = false) -> Array:
	var listeners: Array = []
	for signal_name in signals:
		for connection in area.get_signal_connection_list(signal_name):
			var is_4: bool = connection.has("callable")
			var target = connection.callable.get_object() if is_4 else connection.target
			if counts_anna or not (target is Whisker or target is Ear):
				var method: String = String(connection.callable.get_method() if is_4 else connection.method)
				listeners.append([method, _code_of(target)])
	return listeners


func _code_of(object) -> String:
	var code: String = ""
	var script = object.get_script() if is_instance_valid(object) else null
	while script != null:
		code += script.source_code + "\n"
		script = script.get_base_script()
	return code


func _areas_below(node: Node) -> Array:
	var areas: Array = []
	for each in [node] + Array(_level.descendants(node)):
		if _godot.is_a(each, "Area3D"):
			areas.append(each)
	return areas
