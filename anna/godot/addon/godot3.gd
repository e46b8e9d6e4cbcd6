# What the addon spells differently in Godot 3. `anna init` installs the one that fits as godot.gd.
extends "common.gd"

const INVITATION = "res://.import/anna_invitation.json"


func tick_rate():
	return Engine.iterations_per_second


# Frames come as fast as they can. Here each holds up to eight ticks.
func unthrottle():
	Engine.target_fps = 0
	OS.low_processor_usage_mode_sleep_usec = 0


func process_always(node, priority):
	node.pause_mode = Node.PAUSE_MODE_PROCESS
	node.process_priority = priority


func pause_with_parent(node):
	node.pause_mode = Node.PAUSE_MODE_INHERIT


func read_json(path):
	var file = File.new()
	if not file.file_exists(path) or file.open(path, File.READ) != OK:
		return null
	return parse_json(file.get_as_text())


func remove_file(path):
	Directory.new().remove(path)


func make_viewport(size):
	var viewport = Viewport.new()
	viewport.size = size
	viewport.hdr = false
	viewport.render_target_update_mode = Viewport.UPDATE_DISABLED
	return viewport


# A world that is never drawn, whose nodes are told that it has the window's size.
func make_world(window):
	var viewport = make_viewport(Vector2(2, 2))
	viewport.set_size_override(true, window.get_visible_rect().size)
	viewport.own_world = true
	viewport.gui_disable_input = true
	return viewport


func set_shown(window, shown):
	VisualServer.viewport_set_active(window.get_viewport_rid(), shown)


func draw_once(viewport):
	viewport.render_target_update_mode = Viewport.UPDATE_ONCE


func draw_now():
	VisualServer.force_draw(false)


func image_of(viewport):
	var image = viewport.get_texture().get_data()
	image.flip_y()
	return image
