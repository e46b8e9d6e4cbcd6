# A node that follows NavigationServer's path with the pilot's body, in Godot 3.6 or 4. It has the methods
# that shipped_pilot.gd calls. navigation_agent.py copies it beside its plan, with the line that extends.

const NEAR: float = 0.1  # metres within which a corner of the path counts as passed
const STRAY: float = 1.0  # metres from the path, or short of the goal, at which it asks for a new one
const STUCK_SECONDS: float = 0.5
const SHARED: String = "navigation_agent"

var policy: Object = self  # the hook seeds a policy, and this node has none
var sample: bool = false
var velocity: Vector3 = Vector3()

var _shared: Dictionary
var _pilot: Object
var _goal: Vector3
var _path: Array = []
var _next: int = 0
var _stuck: float = 0.0
var _was_grounded: bool = true


func _ready() -> void:
	if not get_parent().has_meta(SHARED):
		get_parent().set_meta(SHARED, _prepare())
	_shared = get_parent().get_meta(SHARED)
	var plan: Dictionary = _shared.plan
	var script: Script = load(plan.scripts + "/bodies/pilot.gd")
	_pilot = script.new(_shared.godot, _shared.rig, plan.body, 1.0 / plan.tick_rate)


func set_seed(_seed: int) -> void:
	pass


func stop() -> void:
	_path = []


func teleport(at: Vector3, _facing: float) -> void:
	_pilot.place(at, 0.0)
	transform.origin = at


func set_target(goal: Vector3) -> void:
	_goal = goal


func is_on_floor() -> bool:
	return _pilot.grounded


# It goes in any direction at once, with no turning, as the usual steering script does.
func advance(seconds: float) -> void:
	var before: Vector3 = _pilot.feet
	var has_landed: bool = _pilot.grounded and not _was_grounded
	if _path.size() == 0 or _stuck > STUCK_SECONDS or (has_landed and _has_strayed()):
		_find_path()
	_was_grounded = _pilot.grounded
	var wish: Vector3 = _steer(seconds)
	_pilot.tick(-wish.z, wish.x, 0.0, false)
	_shared.rig.park()
	transform.origin = _pilot.feet
	velocity = (_pilot.feet - before) / seconds
	_stuck = _stuck + seconds if _flat(velocity).length() < 0.1 * _shared.plan.speed else 0.0


func _steer(seconds: float) -> Vector3:
	var plan: Dictionary = _shared.plan
	var near: float = max(NEAR, plan.speed * seconds)
	while _next < _path.size() - 1 and _flat(_path[_next] - _pilot.feet).length() < near:
		_next += 1
	var way: Vector3 = _flat(_path[_next] - _pilot.feet)
	# A sluggish body brakes in time for each corner, to a speed at which it slides no further than `near`.
	var braking: float = plan.body.acceleration
	var speed: float = plan.speed
	var metres: float = way.length()
	var heading: Vector3 = way
	for corner in range(_next, _path.size() - 1):
		if metres > plan.speed * plan.speed / (2 * braking):
			break
		var onward: Vector3 = _flat(_path[corner + 1] - _path[corner])
		var bend: float = sin(min(heading.angle_to(onward), PI / 2))
		speed = min(speed, sqrt(2 * braking * (metres + near / max(bend * bend, 0.001))))
		metres += onward.length()
		heading = onward
	return way.normalized() * speed


# Where the mesh ends short of the goal, it walks straight on, which may take it down a ledge.
func _find_path() -> void:
	var points: Array
	if Engine.get_version_info().major == 3:
		points = Array(_shared.server.map_get_path(_shared.map, _pilot.feet, _goal, true))
	else:
		var query: Object = _shared.godot.make("NavigationPathQueryParameters3D")
		var result: Object = _shared.godot.make("NavigationPathQueryResult3D")
		query.map = _shared.map
		query.start_position = _pilot.feet
		query.target_position = _goal
		query.path_search_max_polygons = 0  # no limit
		_shared.server.query_path(query, result)
		points = Array(result.path)
	if points.size() == 0:
		printerr("[anna] notice: has no navigation path.")
	_path = points + [_goal]
	_next = 0
	_stuck = 0.0


func _has_strayed() -> bool:
	var start: Vector3 = _path[max(_next - 1, 0)]
	var leg: Vector3 = _path[_next] - start
	var share: float = clamp((_pilot.feet - start).dot(leg) / max(leg.length_squared(), 0.001), 0, 1)
	return _next == _path.size() - 1 or (start + leg * share).distance_to(_pilot.feet) > STRAY


func _flat(vector: Vector3) -> Vector3:
	return Vector3(vector.x, 0, vector.z)


# What all the agents of a game share: the plan, one rig and the baked map.
func _prepare() -> Dictionary:
	var plan: Dictionary = load(get_script().resource_path.get_base_dir() + "/plan.gd").PLAN
	var major: int = Engine.get_version_info().major
	var godot: Object = load(plan.scripts + "/godot%d.gd" % major).new()
	var server: Object = Engine.get_singleton("NavigationServer" if major == 3 else "NavigationServer3D")
	var mesh: Resource = _bake(godot, plan, server)
	var map = server.map_create()
	var region = server.region_create()
	if major > 3:
		server.map_set_use_async_iterations(map, false)
		server.region_set_use_async_iterations(region, false)
	server.map_set_cell_size(map, mesh.cell_size)
	server.map_set_cell_height(map, mesh.cell_height)
	server.map_set_active(map, true)
	server.call("region_set_navmesh" if major == 3 else "region_set_navigation_mesh", region, mesh)
	server.region_set_map(region, map)
	server.map_force_update(map)
	var rig: Object = load(plan.scripts + "/bodies/rig.gd").new(godot, get_parent(), plan.body)
	return {"plan": plan, "godot": godot, "server": server, "map": map, "rig": rig, "mesh": mesh}


func _bake(godot: Object, plan: Dictionary, server: Object) -> Resource:
	var mesh: Resource = godot.make("NavigationMesh")
	for key in plan.mesh:
		mesh.set(key, plan.mesh[key])
	var low: Vector3 = Vector3(plan.low[0], plan.low[1], plan.low[2])
	mesh.filter_baking_aabb = AABB(low, Vector3(plan.high[0], plan.high[1], plan.high[2]) - low)
	var colliders: Resource = load(get_script().resource_path.get_base_dir() + "/colliders.tres")
	if Engine.get_version_info().major > 3:
		var source: Object = godot.make("NavigationMeshSourceGeometryData3D")
		source.add_faces(colliders.get_faces(), global_transform)
		server.bake_from_source_geometry_data(mesh, source)
		return mesh
	var body: Node = godot.make("StaticBody3D")  # Godot 3 bakes only from nodes
	var shape: Node = godot.make("CollisionShape3D")
	shape.shape = colliders
	body.add_child(shape)
	add_child(body)
	mesh.geometry_parsed_geometry_type = NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS
	Engine.get_singleton("NavigationMeshGenerator").bake(mesh, self)
	body.free()
	return mesh
