# 2D collision shapes as lists of points, in each shape's own pixels.


# A dictionary of "kind" and "points". A "boundary" has a point on its line, and one a step outside it.
static func outline(shape: Shape2D) -> Dictionary:
	var kind: String = "polygon"
	var points: Array = []
	if shape is RectangleShape2D:
		var half: Vector2 = shape.get("extents") if _is_godot_3() else shape.get("size") / 2.0
		points = [half, half * Vector2(-1, 1), -half, half * Vector2(1, -1)]
	elif shape is CircleShape2D:
		points = _capsule(shape.radius, 0.0)
	elif shape is CapsuleShape2D:
		points = _capsule(shape.radius, shape.height / 2.0 - (0.0 if _is_godot_3() else shape.radius))
	elif shape is ConvexPolygonShape2D:
		points = Array(shape.points)
	elif shape is ConcavePolygonShape2D or shape is SegmentShape2D:
		kind = "segments"
		points = Array(shape.get("segments")) if "segments" in shape else [shape.get("a"), shape.get("b")]
	elif "normal" in shape:
		kind = "boundary"
		var on_line: Vector2 = shape.get("normal") * shape.get("d" if _is_godot_3() else "distance")
		points = [on_line, on_line + shape.get("normal") * 100.0]
	elif "length" in shape:
		kind = "ray"
		points = [Vector2(), Vector2(0, shape.get("length"))]
	return {"kind": kind, "points": points}


# For each of a body's shapes that is turned on: the shape, its pose in the body, and its owner's number.
static func parts_of(body: CollisionObject2D) -> Array:
	var parts: Array = []
	for holder in body.get_shape_owners():
		if not body.is_shape_owner_disabled(holder):
			for index in body.shape_owner_get_shape_count(holder):
				parts.append([body.shape_owner_get_shape(holder, index), body.shape_owner_get_transform(holder), holder])
	return parts


# The rectangle around a body's shapes in the world, or null if it has none.
static func bounds_of(body: CollisionObject2D):
	var bounds = null
	for part in parts_of(body):
		for point in outline(part[0]).points:
			var placed: Vector2 = body.global_transform * part[1] * point
			bounds = Rect2(placed, Vector2()) if bounds == null else bounds.expand(placed)
	return bounds


static func _capsule(radius: float, half_length: float) -> Array:
	var points: Array = []
	var steps: int = 2 * int(clamp(ceil(1.5 * sqrt(radius)), 3, 32))  # in a half circle
	for side in [1.0, -1.0]:
		for step in steps + 1:
			points.append(side * (Vector2(radius, 0).rotated(PI * step / steps) + Vector2(0, half_length)))
	return points


static func _is_godot_3() -> bool:
	return Engine.get_version_info().major == 3
