# A level fan of rays. Forward is +X in 2D and -Z in 3D, and the fan runs from left to right.
# Each ray gives its free length as a share of its reach, and then a 0 or 1 for each of the groups.

const Godot = preload("godot.gd")

const OPTIONS = {
	"count": 9,
	"spread": 180.0,  # degrees from the first ray to the last; 360 spaces them evenly all round
	"reach": null,  # 300 pixels, or 20 metres
	"pitch": 0.0,  # in 3D, degrees above the level
	"mask": 1,  # the collision layers that stop a ray
	"areas": false,  # whether areas stop it too
	"groups": [],  # node groups to tell apart
}

var shape

var _origin
var _rays = []
var _reach
var _groups


func _init(origin, chosen):
	var godot = Godot.new()
	var options = godot.merged(OPTIONS, chosen)
	var flat = origin is Node2D
	_origin = origin
	_reach = float(options.reach if options.reach else (300 if flat else 20))
	_groups = options.groups
	shape = [options.count * (1 + _groups.size())]
	var gaps = options.count if options.spread >= 360 else max(options.count - 1, 1)
	for index in options.count:
		var angle = (index - (options.count - 1) / 2.0) * options.spread / gaps * PI / 180
		var ahead = Vector3.FORWARD.rotated(Vector3.RIGHT, options.pitch * PI / 180)
		var direction = Vector2.RIGHT.rotated(angle) if flat else ahead.rotated(Vector3.UP, -angle)
		var ray = godot.make("RayCast2D" if flat else "RayCast3D")
		ray.enabled = false  # it is cast only when read
		ray.set(godot.RAY_REACH, direction * _reach)
		ray.collision_mask = options.mask
		ray.collide_with_areas = options.areas
		origin.add_child(ray)
		_spare_own_body(ray)
		_rays.append(ray)


func read(numbers):
	var start = _origin.global_transform.origin
	for ray in _rays:
		ray.force_raycast_update()
		var hit = ray.get_collider()
		numbers.append(1.0 if hit == null else start.distance_to(ray.get_collision_point()) / _reach)
		for group in _groups:
			numbers.append(float(hit is Node and hit.is_in_group(group)))


func _spare_own_body(ray):
	var node = _origin
	while node != null and not node.has_method("shape_find_owner"):
		node = node.get_parent()
	if node != null:
		ray.add_exception(node)
