"""The simulator's NVIDIA Warp kernels. The same source is compiled for the CPU and for CUDA."""
