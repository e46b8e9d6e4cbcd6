# What the addon spells differently in Godot 4. `anna init` installs the one that fits as godot.gd.
extends "common.gd"

const INVITATION = "res://.godot/anna_invitation.json"


func tick_rate():
	return Engine.physics_ticks_per_second


# Frames come as fast as they can, each with one tick at most, as in a game that anna starts.
func unthrottle():
	Engine.max_fps = 0
	Engine.max_physics_steps_per_frame = 1
	OS.low_processor_usage_mode_sleep_usec = 0


func process_always(node, priority):
	node.process_mode = Node.PROCESS_MODE_ALWAYS
	node.process_priority = priority  # which orders the ticks too, in Godot 4.0
	node.set("process_physics_priority", priority)


func pause_with_parent(node):
	node.process_mode = Node.PROCESS_MODE_INHERIT


func read_json(path):
	return JSON.parse_string(FileAccess.get_file_as_string(path)) if FileAccess.file_exists(path) else null


func remove_file(path):
	DirAccess.remove_absolute(path)


func make_viewport(size):
	var viewport = SubViewport.new()
	viewport.size = size
	viewport.render_target_update_mode = SubViewport.UPDATE_DISABLED
	return viewport


# A world that is never drawn, whose nodes are told that it has the window's size.
func make_world(window):
	var viewport = make_viewport(Vector2(2, 2))
	viewport.size_2d_override = window.get_visible_rect().size
	viewport.own_world_3d = true
	viewport.gui_disable_input = true
	return viewport


func set_shown(window, shown):
	RenderingServer.viewport_set_active(window.get_viewport_rid(), shown)


func draw_once(viewport):
	# Below a window that is not shown, it would not be drawn either.
	RenderingServer.viewport_set_parent_viewport(viewport.get_viewport_rid(), RID())
	viewport.render_target_update_mode = SubViewport.UPDATE_ONCE


func draw_now():
	RenderingServer.force_draw(false)


func image_of(viewport):
	return viewport.get_texture().get_image()
