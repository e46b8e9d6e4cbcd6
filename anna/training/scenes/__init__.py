"""Opening a scene, and the jobs that need no model: `smoke`, `probe` and `preimport`."""
