@tool
extends RefCounted
## Turns a playtest's overlay into layers to draw, the lowest first.
##
## A layer has a `shape` ("tiles", "dots", "lines", "crosses" or "rings"), a `color`, a `size` for tiles, and
## `points`, whose z is 0 in 2D. The points of lines come in pairs.

const HINTS := {
	"Floor": "Green: the floor that has a path to it. Dots: where the player stood.",
	"Routes": "Blue: the routes that reached the objectives.",
	"Deaths": "Red crosses: where the player last stood before it died.",
	"Unreached": "Orange rings: the objectives that were not reached.",
}

const _FLOOR := Color(0.1, 0.9, 0.45, 0.4)
const _STOOD := Color(0.0, 0.45, 0.2)
const _ROUTE := Color(0.2, 0.6, 1.0)
const _DEATH := Color(1.0, 0.2, 0.2)
const _UNREACHED := Color(1.0, 0.6, 0.0)
const _CHOSEN := Color(1.0, 0.2, 0.9)


static func of(overlay: Dictionary, titles: PackedStringArray, chosen: int) -> Array[Dictionary]:
	var layers: Array[Dictionary] = []
	if not overlay:
		return layers
	if "Floor" in titles:
		layers.append(_layer("tiles", _FLOOR, overlay["floor"], overlay["cell"]))
		layers.append(_layer("dots", _STOOD, overlay["stood"]))
	if "Routes" in titles:
		layers.append(_layer("lines", _ROUTE, _pairs(overlay["routes"])))
	if "Deaths" in titles:
		layers.append(_layer("crosses", _DEATH, overlay["deaths"]))
	if "Unreached" in titles:
		layers.append(_layer("rings", _UNREACHED, overlay["unreached"]))
	if chosen >= 0:
		var item: Dictionary = overlay["items"][chosen]
		layers.append(_layer("dots", _CHOSEN, item["cover"]))
		layers.append(_layer("lines", _CHOSEN, _pairs(item["route"])))
		layers.append(_layer("rings", _CHOSEN, [item["position"]] if item["position"] else []))
	return layers


static func point(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2] if numbers.size() > 2 else 0.0)


static func _layer(shape: String, color: Color, points: Array, size := 0.0) -> Dictionary:
	return {"shape": shape, "color": color, "points": PackedVector3Array(points.map(point)), "size": size}


static func _pairs(lines: Array) -> Array:
	var ends := []
	for line: Array in lines:
		for at: int in range(1, line.size()):
			ends.append_array([line[at - 1], line[at]])
	return ends
