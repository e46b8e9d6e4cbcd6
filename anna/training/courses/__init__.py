"""Training through stages: `train`, `curriculum` and `harness`."""
