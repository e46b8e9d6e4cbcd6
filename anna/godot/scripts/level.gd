# Loads the user's level and keeps it fit for training: without its player, running, and in place.

const Players = preload("players.gd")

const GUEST = "anna_guest"
const SETTLING_TICKS = 4  # CSG, grid maps and deferred calls take a few frames to make their colliders

var tree
var root
var stage = Node.new()  # holds anna's own nodes
var removed = []  # the paths of the nodes that were taken out
var taken = {}  # by each of those nodes, since the level last loaded: its parent and its path
var player = null  # the measures of the first player among them
var body = null  # that player itself, in a mode that keeps it
var player_origin: Vector3  # where its origin was when it was measured
var hazards = []  # hazardous colliders that have entered the tree; whoever handles them clears this

var _godot
var _setup
var _keeps_player  # the level may then leave, and the mode reloads it
var _is_untouched: bool  # the game runs as it would for a person, with its pauses and all its players
var _players
var _scene
var _arrivals = []
var _notices = []
var _settling = 0
var _decoy = null  # stands in as the current scene once the level has tried to leave


func _init(godot, scene_tree, setup):
	_godot = godot
	_setup = setup
	_keeps_player = setup.get("keep_player", false)
	_is_untouched = setup.get("untouched", false)
	_players = Players.new(godot)
	tree = scene_tree


# Returns why the level cannot be used, or "".
func open():
	_scene = load(_setup.scene)
	if not _scene is PackedScene:
		return "cannot be loaded"
	_arrivals = descendants(tree.root)  # the autoloads
	tree.root.add_child(stage)
	_godot.listen(tree, "node_added", self, "_on_node_added")
	return _enter()


# Undoes what the level has done to the game since the last tick. False while it is still settling.
func hold():
	if not _is_untouched:
		if tree.paused:
			tree.paused = false
			_notice("pauses the game; anna keeps it running.")
		Engine.time_scale = 1.0
	_godot.set_tick_rate(int(_setup.tick_rate))
	if not _keeps_player and not _is_in_place():
		_restore()
	while _arrivals:
		_inspect_arrivals()
	_settling -= 1
	return _settling < 0


# Loads the level afresh, in place of whatever scene the game has come to.
func reload():
	for scene in [root, tree.current_scene]:
		if is_instance_valid(scene):
			scene.free()
	player = null
	body = null
	_enter()


# Null while the level is in place. Else the file of the scene that took its place, or "" if none has yet.
func successor():
	if _is_in_place():
		return null
	return scene_file_of(tree.current_scene) if _is_alive(tree.current_scene) else ""


# The file of the scene that a node is the root of, or "".
func scene_file_of(node):
	return node.get("filename" if Engine.get_version_info().major == 3 else "scene_file_path")


# Adds a node where the level's own player would be. It is never taken for that player, nor ignored.
func admit(guest, parent):
	guest.set_meta(GUEST, true)
	parent.add_child(guest)


func instantiate():
	return _godot.instantiate(_scene)


func descendants(node):
	var nodes = node.get_children()
	var next = 0
	while next < nodes.size():
		for child in nodes[next].get_children():
			nodes.append(child)
		next += 1
	return nodes


func path_of(node):
	if root == node:
		return String(node.name)
	return String(root.get_path_to(node) if _is_below(node, root) else node.get_path())


func is_collider(node):
	if _godot.is_a(node, "CSGShape3D"):
		return node.is_root_shape() and node.use_collision
	return _godot.is_a(node, "CollisionObject3D") or _godot.space.is_tiled(node)


func is_hazard(node):
	while node != null and not node.is_in_group("anna_hazard"):
		node = node.get_parent()
	return node != null


func _enter():
	seed(int(_setup.seed))
	taken = {}
	root = instantiate()
	if root == null:
		return "cannot be instantiated"
	# Ignored nodes never run. The player does for a moment, as the level's _ready() may well need it.
	for node in descendants(root):
		if _is_below(node, root) and _is_ignored(node) and not _players.is_player(node):
			_remove(node)
	if _godot.space.IS_2D:
		_share_world()
	if _decoy == null:
		_godot.listen(root, "tree_entered", self, "_on_root_entered")
	tree.root.add_child(root)
	_inspect_arrivals()
	_settling = SETTLING_TICKS
	return ""


# A pixel-art game often keeps its level in a viewport, whose world anna's own nodes must then be in.
func _share_world() -> void:
	var counts: Dictionary = {}
	for node in descendants(root):
		if is_collider(node):
			var above: Node = node
			while above != null and not above is Viewport:
				above = above.get_parent()
			counts[above] = counts.get(above, 0) + 1
	for viewport in counts:
		if viewport != null and counts[viewport] == counts.values().max():
			viewport.world_2d = tree.root.find_world_2d()
			return


func _is_in_place():
	var current = root if _decoy == null else _decoy
	return _is_alive(root) and _is_alive(current) and tree.current_scene == current


func _restore():
	_notice("tries to change or reload the scene; anna keeps it in place.")
	var intruder = tree.current_scene
	if _is_alive(intruder) and intruder != root:
		tree.root.remove_child(intruder)
		intruder.queue_free()
	_decoy = Node.new()
	tree.root.add_child(_decoy)
	tree.current_scene = _decoy
	if not _is_alive(root):
		_enter()


func _inspect_arrivals():
	var nodes = _arrivals
	_arrivals = []
	for node in nodes:
		if not _is_alive(node) or node == root or _is_annas(node):
			continue
		if _is_untouched and _is_real_player(node):
			_adopt(node)
		elif not _is_untouched and _players.is_player(node):
			if player == null:
				player = _players.measure(node)
				body = node if _keeps_player and player != null else null
			if not (is_instance_valid(body) and _is_below(node, body)):
				_remove(node)
		elif _is_ignored(node):
			_remove(node)
		elif is_collider(node) and is_hazard(node):
			hazards.append(node)


func _is_real_player(node: Node) -> bool:
	if _setup.player == "":
		return _players.is_player(node)
	return _godot.is_a(node, "PhysicsBody3D") and path_of(node) == _setup.player


# The first player counts, and after it any that the game puts in its place.
func _adopt(node: Node) -> void:
	var measures = null if _is_alive(body) and not body.is_queued_for_deletion() else _players.measure(node)
	if measures != null:
		body = node
		player = measures
		player_origin = _godot.space.origin_of(node)


func _is_annas(node):
	while node != null and node != stage and not node.has_meta(GUEST):
		node = node.get_parent()
	return node != null


# What lies below an ignored player goes with it, so that the player is whole for as long as it runs.
func _is_ignored(node):
	if not _is_named_ignored(node):
		return false
	var above = node.get_parent()
	while above != null and above != root and not (_is_named_ignored(above) and _players.is_player(above)):
		above = above.get_parent()
	return above == null or above == root


func _is_named_ignored(node):
	for pattern in _setup.ignore:
		if String(node.name).match(pattern) or path_of(node).match(pattern):
			return true
	return node.is_in_group("anna_ignore")


# The node is not freed, so that scripts which still hold it go on working.
func _remove(node):
	if not path_of(node) in removed:
		removed.append(path_of(node))
	taken[node] = {"parent": node.get_parent(), "path": path_of(node)}
	node.get_parent().remove_child(node)


func _is_alive(node):
	return is_instance_valid(node) and node.is_inside_tree()


func _is_below(node, ancestor):
	while node != null and node != ancestor:
		node = node.get_parent()
	return node != null


func _notice(text):
	if not text in _notices and not _keeps_player:
		_notices.append(text)
		printerr("[anna] notice: " + text)


func _on_root_entered():
	tree.current_scene = root


func _on_node_added(node):
	_arrivals.append(node)
