# What a window shows: the pilots, their goals, and a camera that follows the first of them.

const LEADER_COLOUR = Color(1.0, 0.55, 0.1)
const OTHER_COLOUR = Color(0.25, 0.55, 1.0)
const VISOR_COLOUR = Color(0.08, 0.08, 0.1)
const CAMERA_OFFSET = Vector3(0, 4.5, 4.5)  # in pilot heights, above and behind
const CAMERA_EASE = 0.04  # the share of its lag that the camera makes up in a tick
const BEACON_HEIGHT = 2.5  # in pilot heights

var _godot
var _stage
var _body
var _pilots
var _figures = []
var _beacons = []
var _camera
var _camera_yaw = 0.0


func _init(godot, level, body, pilots):
	_godot = godot
	_stage = level.stage
	_body = body
	_pilots = pilots
	for row in pilots.size():
		var colour = LEADER_COLOUR if row == 0 else OTHER_COLOUR
		_figures.append(_add_figure(colour))
		_beacons.append(_add_beacon(colour))
	_camera = _add("Camera3D", _stage)
	_camera.far = 1000.0
	var is_lit = false
	for node in level.descendants(level.tree.root):
		is_lit = is_lit or godot.is_a(node, "Light3D")
		if node is CanvasItem:
			node.hide()  # a menu or a fade may cover the view, and nobody is there to dismiss it
	if not is_lit:
		_add_light(Vector3(-1.0, 0.6, 0), 0.6).shadow_enabled = true
		_add_light(Vector3(-0.4, 0.6 + PI, 0), 0.3)
	godot.disable_vsync()


func follow():
	for row in _pilots.size():
		_figures[row].transform = _godot.pose(Basis(Vector3.UP, _pilots[row].yaw), _pilots[row].feet)
	var leader = _pilots[0]
	_camera_yaw = lerp_angle(_camera_yaw, leader.yaw, CAMERA_EASE)
	var offset = CAMERA_OFFSET.rotated(Vector3.UP, _camera_yaw) * _body.height
	_camera.look_at_from_position(leader.feet + offset, leader.feet + Vector3.UP * _body.height, Vector3.UP)
	# The level may take either back at any time.
	if not _camera.current:
		_camera.make_current()
	if Input.get_mouse_mode() != Input.MOUSE_MODE_VISIBLE:
		Input.set_mouse_mode(Input.MOUSE_MODE_VISIBLE)


# For characters, which have a look of their own.
func hide_figures():
	for figure in _figures:
		figure.hide()


func show_goal(row, point):
	_beacons[row].transform.origin = point + Vector3.UP * BEACON_HEIGHT * _body.height / 2
	_beacons[row].show()


func _add_figure(colour):
	var figure = _add("Node3D", _stage)
	var capsule = CapsuleMesh.new()
	var upright = _godot.size_capsule(capsule, _body.radius, _body.height)
	_add_mesh(figure, capsule, colour).transform = _godot.pose(upright, Vector3.UP * _body.height / 2)
	var visor = SphereMesh.new()
	visor.radius = _body.radius * 0.6
	visor.height = _body.radius * 0.8
	var face = Vector3(0, _body.height - _body.radius, -_body.radius * 0.8)
	_add_mesh(figure, visor, VISOR_COLOUR).transform.origin = face
	return figure


func _add_beacon(colour):
	var cone = CylinderMesh.new()
	cone.top_radius = _body.radius
	cone.bottom_radius = 0.01
	cone.height = BEACON_HEIGHT * _body.height
	var beacon = _add_mesh(_stage, cone, colour)
	beacon.hide()
	return beacon


func _add_mesh(parent, mesh, colour):
	var material = _godot.make("StandardMaterial3D")
	material.albedo_color = colour
	material.emission_enabled = true  # so that it shows in a dark level
	material.emission = colour * 0.3
	var instance = _add("MeshInstance3D", parent)
	instance.mesh = mesh
	instance.material_override = material
	return instance


func _add_light(angles, energy):
	var light = _add("DirectionalLight3D", _stage)
	light.rotation = angles
	light.light_energy = energy
	return light


func _add(type, parent):
	var node = _godot.make(type)
	parent.add_child(node)
	return node
