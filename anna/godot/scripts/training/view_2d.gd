# As view.gd, for a 2D level.

const LEADER_COLOUR: Color = Color(1.0, 0.55, 0.1)
const OTHER_COLOUR: Color = Color(0.25, 0.55, 1.0)
const METRES_SHOWN: float = 18.0  # from the top of the window to its bottom
const CAMERA_EASE: float = 0.06  # the share of its lag that the camera makes up in a tick
const ON_TOP: int = 4000

var _space: Object
var _stage: Node
var _pilots: Array
var _figures: Array = []
var _beacons: Array = []
var _camera: Camera2D = Camera2D.new()


func _init(godot: Object, level: Object, body: Dictionary, pilots: Array) -> void:
	_space = godot.space
	_stage = level.stage
	_pilots = pilots
	var top: float = -body.height if _space.is_side else -body.height / 2.0
	var box: Array = []
	for corner in [Vector2(-1, 0), Vector2(1, 0), Vector2(1, 1), Vector2(-1, 1)]:
		box.append(Vector2(corner.x * body.radius, top + corner.y * body.height))
	for row in pilots.size():
		var colour: Color = LEADER_COLOUR if row == 0 else OTHER_COLOUR
		_figures.append(_add_polygon(box, colour))
		_beacons.append(_add_polygon([Vector2(), Vector2(-0.4, -1.2), Vector2(0.4, -1.2)], colour))
		_beacons[row].hide()
	var zoom: float = level.tree.root.get_visible_rect().size.y / (METRES_SHOWN * _space.pixels)
	_camera.zoom = Vector2.ONE * (1.0 / zoom if Engine.get_version_info().major == 3 else zoom)
	_stage.add_child(_camera)
	for node in level.descendants(level.tree.root):
		if node is Control and node.get_parent() is CanvasLayer and node.get_parent().layer >= 0:
			node.hide()  # a menu or a fade may cover the view, and nobody is there to dismiss it
	godot.disable_vsync()


func follow() -> void:
	for row in _pilots.size():
		_space.put(_figures[row], _pilots[row].feet)
	var lag: Vector2 = _figures[0].position - _camera.position
	_camera.position += lag if lag.length() > METRES_SHOWN * _space.pixels / 2.0 else lag * CAMERA_EASE
	if not _camera.is_current():  # the level may take it back at any time
		_camera.make_current()


func hide_figures() -> void:
	for figure in _figures:
		figure.hide()


func show_goal(row: int, point: Vector3) -> void:
	_space.put(_beacons[row], point)
	_beacons[row].show()


func _add_polygon(metres: Array, colour: Color) -> Polygon2D:
	var polygon: Polygon2D = Polygon2D.new()
	polygon.polygon = metres
	polygon.scale = Vector2.ONE * _space.pixels
	polygon.color = colour
	polygon.z_index = ON_TOP
	polygon.material = CanvasItemMaterial.new()
	polygon.material.light_mode = CanvasItemMaterial.LIGHT_MODE_UNSHADED  # so that it shows in a dark level
	_stage.add_child(polygon)
	return polygon
