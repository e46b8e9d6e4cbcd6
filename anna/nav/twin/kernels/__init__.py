"""Warp code. The same source is compiled for the CPU and for CUDA."""
