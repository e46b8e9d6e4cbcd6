"""What all scenes and algorithms share: runs, checkpoints, model files and evaluation."""
