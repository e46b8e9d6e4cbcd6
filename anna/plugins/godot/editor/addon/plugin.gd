@tool
extends EditorPlugin
## Joins the dock and its overlays to the editor.

const Dock := preload("dock.gd")
const ExportFilter := preload("export_filter.gd")
const Locator := preload("locator.gd")
const Overlay2D := preload("overlay_2d.gd")
const Overlay3D := preload("overlay_3d.gd")

var _dock: Dock
var _export_filter: ExportFilter
var _overlay_2d: Overlay2D
var _overlay_3d: Overlay3D


func _enter_tree() -> void:
	Locator.add_setting()
	_export_filter = ExportFilter.new()
	add_export_plugin(_export_filter)
	_overlay_2d = Overlay2D.new()
	_overlay_3d = Overlay3D.new()
	add_child(_overlay_3d)
	set_force_draw_over_forwarding_enabled()
	_dock = Dock.new()
	_dock.findings.layers_changed.connect(_show_layers)
	add_control_to_dock(DOCK_SLOT_RIGHT_UL, _dock)
	scene_changed.connect(_dock.follow_scene.unbind(1))
	scene_changed.connect(_introduce_dock.unbind(1))
	scene_saved.connect(_dock.note_saving.unbind(1))


func _exit_tree() -> void:
	remove_export_plugin(_export_filter)
	remove_control_from_docks(_dock)
	_dock.free()
	_overlay_3d.queue_free()
	update_overlays()


func _forward_canvas_force_draw_over_viewport(canvas: Control) -> void:
	_overlay_2d.draw(canvas)


# A new tab is often out of sight, so it comes to the front once in each project.
func _introduce_dock() -> void:
	var settings := EditorInterface.get_editor_settings()
	if DisplayServer.get_name() != "headless" and not settings.get_project_metadata("anna", "shown", false):
		settings.set_project_metadata("anna", "shown", true)
		_dock.come_to_front.call_deferred()


func _show_layers(view: String, layers: Array[Dictionary]) -> void:
	var none: Array[Dictionary] = []
	_overlay_3d.show_layers(layers if view == "3d" else none)
	_overlay_2d.show_layers(none if view == "3d" else layers, view == "side")
	update_overlays()
