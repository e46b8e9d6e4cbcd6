"""Adapting the environments and algorithms that plugins provide to anna's `Scene` and `Learner`."""
