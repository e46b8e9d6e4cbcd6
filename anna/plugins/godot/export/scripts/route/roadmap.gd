# A level's map, which all navigators share: a fine grid of its floor, and a coarse graph to plan on.
# A node is a place to stand on the grid. Its place is the point of the graph at which a pilot on it is.

enum { WALK, LEAP, STOP }  # how a pilot gets to a point. No pilot steers for a stop.

const NONE: int = -1
const END: int = -2  # the goal, where that is no point of the graph
const DEFLATE: int = 1
const MOST_PLANS: int = 256

# By point. The level's own targets in the air come last, from `first_target` on.
var points: Array
var arrivals: Array
var weights: Array
var rooms: Array
var platforms: Array
var first_target: int
# By node.
var heights
var places
var floor_rooms

var _firsts  # by column: its first node
var _origin: Vector3
var _cell: float
var _width: int  # columns along x
var _depth: int
var _graph
var _targets  # a graph with no edges, to find the nearest one
var _plans: Dictionary = {}  # by last point


# `map` is map.gd. To preload it here would keep both scripts in memory for ever.
func _init(godot, map) -> void:
	var stream: StreamPeerBuffer = StreamPeerBuffer.new()
	stream.data_array = Marshalls.base64_to_raw(map.DATA.strip_escapes()).decompress(map.BYTES, DEFLATE)
	points = Array(stream.get_var())
	arrivals = Array(stream.get_var())
	weights = Array(stream.get_var())
	rooms = Array(stream.get_var())
	platforms = Array(stream.get_var())
	var edges = stream.get_var()
	_firsts = stream.get_var()
	heights = stream.get_var()
	places = stream.get_var()
	floor_rooms = stream.get_var()
	first_target = map.FIRST_TARGET
	_origin = Vector3(map.ORIGIN[0], 0, map.ORIGIN[1])
	_cell = map.CELL
	_width = map.SHAPE[0]
	_depth = map.SHAPE[1]

	_graph = godot.make("AStar3D")
	_targets = godot.make("AStar3D")
	for id in points.size():
		_graph.add_point(id, points[id], weights[id])
	for id in range(first_target, points.size()):
		_targets.add_point(id, points[id])
	for at in range(0, edges.size(), 2):
		_graph.connect_points(edges[at], edges[at + 1], false)


# The routes to the point `last` that are known so far: by point, the next one and the cost of the rest.
func plan_to(last: int) -> Dictionary:
	if not _plans.has(last):
		if _plans.size() >= MOST_PLANS:
			_plans.erase(_plans.keys()[0])
		var nexts: Dictionary = {last: last if last >= first_target else END, END: END}
		_plans[last] = {"last": last, "nexts": nexts, "costs": {last: 0.0, END: 0.0}}
	return _plans[last]


# Adds the route from `place` to a plan. With none, the cost is infinite and it leads straight on.
func extend(plan: Dictionary, place: int) -> void:
	var nexts: Dictionary = plan.nexts
	var costs: Dictionary = plan.costs
	var path: Array = Array(_graph.get_id_path(place, plan.last))
	if path.size() == 0:
		nexts[place] = nexts[plan.last]
		costs[place] = INF
		return
	var known: int = 1
	while not nexts.has(path[known]):
		known += 1
	for at in range(known, 0, -1):
		var id: int = path[at]
		var before: int = path[at - 1]
		nexts[before] = nexts[id] if arrivals[id] == STOP else id
		costs[before] = costs[id] + weights[id] * points[id].distance_to(points[before])


# The best of the four nodes around the feet.
func node_under(feet: Vector3, tolerance: float) -> int:
	var cells: Vector3 = (feet - _origin) / _cell
	var x: float = clamp(cells.x, 0.0, _width - 1.01)
	var z: float = clamp(cells.z, 0.0, _depth - 1.01)
	var corner: int = int(x) * _depth + int(z)
	x -= int(x)
	z -= int(z)
	var shares: Array = [(1.0 - x) * (1.0 - z), (1.0 - x) * z, x * (1.0 - z), x * z]
	var best: int = NONE
	var best_fit: float = -INF
	for at in 4:
		if shares[at] <= best_fit:
			continue
		var node: int = _node_in(corner + (at >> 1) * _depth + (at & 1), feet.y, tolerance)
		if node != NONE:
			var fit: float = shares[at] - 2.0 * abs(heights[node] - feet.y)
			if fit > best_fit:
				best = node
				best_fit = fit
	return best


# Metres of free floor around a point, or -1 with no floor.
func room_at(point: Vector3, tolerance: float) -> float:
	var cells: Vector3 = ((point - _origin) / _cell).round()
	if cells.x < 0.0 or cells.z < 0.0 or cells.x >= _width or cells.z >= _depth:
		return -1.0
	var node: int = _node_in(int(cells.x * _depth + cells.z), point.y, tolerance)
	return -1.0 if node == NONE else floor_rooms[node]


# The nearest node that is at most `reach` to the side of a point, `above` it and `below` it.
func node_near(point: Vector3, reach: float, above: float, below: float) -> int:
	var cells: Vector3 = (point - _origin) / _cell
	var span: float = reach / _cell
	var best: int = NONE
	var least: float = INF
	for x in range(int(max(ceil(cells.x - span), 0.0)), int(min(cells.x + span + 1.0, _width))):
		for z in range(int(max(ceil(cells.z - span), 0.0)), int(min(cells.z + span + 1.0, _depth))):
			var aside: float = Vector2(x - cells.x, z - cells.z).length() * _cell
			for node in range(_firsts[x * _depth + z], _firsts[x * _depth + z + 1]):
				var drop: float = point.y - heights[node]
				if aside <= reach and drop >= -above and drop <= below and aside + abs(drop) < least:
					best = node
					least = aside + abs(drop)
	return best


# The nearest point of the graph, if that is on the floor.
func point_near(point: Vector3) -> int:
	var id: int = _graph.get_closest_point(point)
	return id if id < first_target and platforms[id] == 0 else NONE


# The level's own target in the air that is within `reach` of a point.
func target_near(point: Vector3, reach: float) -> int:
	var id: int = _targets.get_closest_point(point)
	return id if id != NONE and points[id].distance_to(point) <= reach else NONE


func _node_in(column: int, height: float, tolerance: float) -> int:
	var best: int = NONE
	var least: float = tolerance
	var node: int = _firsts[column]
	var end: int = _firsts[column + 1]
	while node < end:
		var gap: float = abs(heights[node] - height)
		if gap < least:
			best = node
			least = gap
		node += 1
	return best
