"""`anna inspect`: what anna detects in a scene, before anything is trained or searched."""
