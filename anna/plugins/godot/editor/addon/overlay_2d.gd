@tool
extends RefCounted
## Draws layers over the 2D viewport. Markers keep their size on the screen at any zoom.

const Widgets := preload("widgets.gd")

var _layers: Array[Dictionary] = []
var _is_side := false


func show_layers(layers: Array[Dictionary], is_side: bool) -> void:
	_layers = layers
	_is_side = is_side


func draw(canvas: Control) -> void:
	var to_screen := EditorInterface.get_editor_viewport_2d().global_canvas_transform
	var unit := Widgets.scaled(1)
	for layer: Dictionary in _layers:
		var color: Color = layer["color"]
		var points := PackedVector2Array()
		for point: Vector3 in layer["points"]:
			points.append(to_screen * Vector2(point.x, point.y))
		if not points:
			continue
		match layer["shape"]:
			"tiles":
				var width: float = layer["size"] * to_screen.get_scale().x
				_draw_strokes(canvas, points, Vector2(width, 0), color, 8 * unit if _is_side else width)
			"dots":
				_draw_strokes(canvas, points, Vector2(4, 0) * unit, color, 4 * unit)
			"lines":
				canvas.draw_multiline(points, Color(Color.BLACK, 0.6), 4 * unit)
				canvas.draw_multiline(points, color, 2 * unit)
			"crosses":
				_draw_strokes(canvas, points, Vector2(10, 10) * unit, color, 2 * unit)
				_draw_strokes(canvas, points, Vector2(10, -10) * unit, color, 2 * unit)
			"rings":
				for point: Vector2 in points:
					canvas.draw_circle(point, 16 * unit, Color.BLACK, false, 5 * unit, true)
					canvas.draw_circle(point, 16 * unit, color, false, 3 * unit, true)


## Draws the same short line through each point.
func _draw_strokes(
	canvas: Control, points: PackedVector2Array, way: Vector2, color: Color, width: float
) -> void:
	var ends := PackedVector2Array()
	for point: Vector2 in points:
		ends.append_array([point - way / 2, point + way / 2])
	canvas.draw_multiline(ends, color, width)
