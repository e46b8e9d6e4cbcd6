@tool
extends Control
## The learning curve: the mean return of recent episodes, against the steps of training.

const Widgets := preload("widgets.gd")

const _MOST_POINTS := 600

var _points := PackedVector2Array()
var _phase := ""


func _init() -> void:
	custom_minimum_size.y = Widgets.scaled(90)
	tooltip_text = "The mean return of recent episodes, against the steps of training."
	hide()


func _draw() -> void:
	if not _points:
		return
	var bounds := Rect2(_points[0], Vector2.ZERO)
	for point: Vector2 in _points:
		bounds = bounds.expand(point)
	var font := get_theme_font("font", "Label")
	var font_size := roundi(get_theme_font_size("font_size", "Label") * 0.85)
	var ink := get_theme_color("font_color", "Label")
	var margin := Widgets.scaled(4)
	var area := Rect2(Vector2.ZERO, size).grow_individual(-margin, -margin - font_size, -margin, -margin)
	var line := PackedVector2Array()
	for point: Vector2 in _points:
		var share := (point - bounds.position) / bounds.size.maxf(1e-6)
		line.append(Vector2(area.position.x + share.x * area.size.x, area.end.y - share.y * area.size.y))
	draw_rect(Rect2(Vector2.ZERO, size), Color(ink, 0.07))
	if line.size() > 1:
		draw_polyline(line, get_theme_color("accent_color", "Editor"), Widgets.scaled(1.5), true)
	var label := "return, from %.2f to %.2f" % [bounds.position.y, bounds.end.y]
	draw_string(font, Vector2(margin, font_size), label, HORIZONTAL_ALIGNMENT_LEFT, area.size.x, font_size, ink)


func clear() -> void:
	_points.clear()
	hide()


func add(event: Dictionary) -> void:
	if event["episode_means"].get("return") == null:
		return
	if event["phase"] != _phase:  # each phase counts its own steps
		_phase = event["phase"]
		_points.clear()
	_points.append(Vector2(event["steps"], event["episode_means"]["return"]))
	if _points.size() > _MOST_POINTS:
		_drop_densest_point()
	show()
	queue_redraw()


func _drop_densest_point() -> void:
	var densest := 1
	for at: int in range(2, _points.size() - 1):
		if _points[at + 1].x - _points[at - 1].x < _points[densest + 1].x - _points[densest - 1].x:
			densest = at
	_points.remove_at(densest)
