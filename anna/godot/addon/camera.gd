# A small camera that moves and turns with a node. In 3D it looks along -Z; in 2D it is centred on the node.

const Godot = preload("godot.gd")

const OPTIONS = {
	"width": 36,
	"height": 36,
	"gray": false,
	"fov": 70.0,  # in 3D, degrees from top to bottom
	"span": 400.0,  # in 2D, pixels of the world from side to side
}

var shape

var _godot = Godot.new()
var _origin
var _options
var _viewport
var _camera = null


func _init(origin, chosen):
	_origin = origin
	_options = _godot.merged(OPTIONS, chosen)
	shape = [1 if _options.gray else 3, _options.height, _options.width]
	_viewport = _godot.make_viewport(Vector2(_options.width, _options.height))
	if origin is Node2D:
		_viewport.world_2d = origin.get_world_2d()
	else:
		_camera = _godot.make("Camera3D")
		_camera.fov = _options.fov
		_camera.current = true
		_viewport.add_child(_camera)
	origin.add_child(_viewport)


# Has the next drawing of a frame take a picture.
func aim():
	if _camera == null:
		var zoom = _options.width / float(_options.span)
		var centre = Vector2(_options.width, _options.height) / 2
		var lens = Transform2D(Vector2(zoom, 0), Vector2(0, zoom), centre)
		_viewport.canvas_transform = lens * _origin.global_transform.orthonormalized().affine_inverse()
	else:
		_camera.global_transform = _origin.global_transform
		_camera.force_update_transform()
	_godot.draw_once(_viewport)


# Appends the pixels: row by row from the top, with the channels of each together.
func read(images):
	var image = _godot.image_of(_viewport)
	image.convert(Image.FORMAT_L8 if _options.gray else Image.FORMAT_RGB8)
	images.append(image.get_data())
