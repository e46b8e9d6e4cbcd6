# A winding loop around the origin.
extends StaticBody2D

const CORNERS = 60

var _walls = []


func _ready():
	var width = AnnaLink.parameter("track_width", 90.0)
	for side in [-0.5, 0.5]:
		var points = []
		for corner in CORNERS:
			var angle = TAU * corner / CORNERS
			points.append(middle(angle) + Vector2.UP.rotated(heading(angle)) * width * side)
		var wall = CollisionPolygon2D.new()
		wall.build_mode = CollisionPolygon2D.BUILD_SEGMENTS
		wall.polygon = points
		add_child(wall)
		_walls.append(points + [points[0]])


func _draw():
	for wall in _walls:
		draw_polyline(wall, Color(0.9, 0.9, 0.9), 4.0, true)


func middle(angle):
	return Vector2(370 * cos(angle), 205 * sin(angle)) * (1 + 0.17 * sin(3 * angle))


# Of the way round, clockwise.
func heading(angle):
	return (middle(angle + 0.01) - middle(angle - 0.01)).angle()
