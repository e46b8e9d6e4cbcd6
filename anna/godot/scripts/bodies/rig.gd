# The colliders and rays with which pilots feel the level. Any number of pilots take turns on one rig,
# which is on no collision layer and is parked out of the way between ticks, so the level never feels it.

const Actors = preload("actors.gd")

const PARKING = Vector3(0, -5000, 0)
const HAZARD_DEPTH = 0.05  # so that a hazard underfoot counts

var mover  # the capsule that hovers above the feet
var legs = null  # only a 2D rig has them
var space: Object
var ground_ray
var has_hazards = false
var actors: Actors
var kill_zones: Array  # their paths from the level's root

var _godot
var _state
var _ground_reach: float
var _mask
var _eyes  # carries the rays
var _rays = []
var _ray_origins = []
var _ray_lengths = []
var _hazard_query
var _hazard_shape
var _hazard_pose
var _hazard_lift


func _init(godot, parent, body):
	_godot = godot
	space = godot.space
	_state = godot.space_of(parent.get_viewport())
	_mask = int(body.collision_mask)
	actors = Actors.new(godot.space, parent, body)
	kill_zones = body.get("actors", {}).get("kill_zones", [])
	_build_mover(parent, body)
	_build_rays(parent, body)
	_hazard_shape = godot.make("CapsuleShape3D")
	var upright = godot.size_capsule(_hazard_shape, body.radius, body.height + HAZARD_DEPTH)
	_hazard_pose = godot.pose(upright, Vector3())
	_hazard_lift = Vector3.UP * (body.height - HAZARD_DEPTH) / 2
	_hazard_query = godot.make("PhysicsShapeQueryParameters3D")
	_hazard_query.set_shape(_hazard_shape)
	_hazard_query.collide_with_areas = true


# Sets a collision layer aside for hazards: from now on it stops no pilot and no ray.
func watch_hazards(layer):
	has_hazards = true
	_hazard_query.collision_mask = layer
	for sensor in [mover, ground_ray] + _rays:
		sensor.collision_mask = _mask & ~layer


# Appends each ray's free length, as a share of its reach. Ray nodes spare the dictionary of a direct query.
# The places of the level's platforms follow.
func look(feet: Vector3, yaw: float, row: Array):
	_eyes.transform = _godot.pose(Basis(Vector3.UP, yaw), feet)
	_godot.measure_rays(_rays, _ray_origins, _ray_lengths, feet, row)
	actors.sense(row)


func touches_hazard(feet):
	_hazard_pose.origin = feet + _hazard_lift
	_hazard_query.transform = _hazard_pose
	return _state.intersect_shape(_hazard_query, 1).size() > 0


# Whether a floor lies at most `gap` metres under the feet.
func is_over_floor(feet: Vector3, gap: float) -> bool:
	ground_ray.transform.origin = feet + Vector3.UP * _ground_reach / 2
	ground_ray.force_raycast_update()
	return ground_ray.is_colliding() and feet.y - ground_ray.get_collision_point().y < gap


func park():
	mover.transform.origin = PARKING


func _build_mover(parent, body):
	var capsule = _godot.make("CollisionShape3D")
	var shape = _godot.make("CapsuleShape3D")
	var upright = _godot.size_capsule(shape, body.radius, body.height - body.step_height)
	capsule.shape = shape
	capsule.transform = _godot.pose(upright, Vector3.UP * (body.height + body.step_height) / 2)
	mover = _godot.make("CharacterBody3D")
	mover.collision_layer = 0
	mover.collision_mask = _mask
	mover.add_child(capsule)
	park()
	parent.add_child(mover)


func _build_rays(parent, body):
	_eyes = _godot.make("Node3D")
	parent.add_child(_eyes)
	for ray in body.rays:
		var reach = Vector3(ray[1], ray[2], ray[3])
		_rays.append(_add_ray(_eyes, ray[0], reach))
		_ray_origins.append(Vector3.UP * ray[0])
		_ray_lengths.append(reach.length())
	_ground_reach = 2 * body.step_height + body.radius
	ground_ray = _add_ray(parent, 0.0, Vector3.DOWN * _ground_reach)


func _add_ray(parent, height, reach):
	var ray = _godot.make("RayCast3D")
	ray.enabled = false  # cast on demand only
	ray.collision_mask = _mask
	ray.transform.origin = Vector3.UP * height
	ray.set(_godot.RAY_REACH, reach)
	parent.add_child(ray)
	return ray
