"""What the fused CPU kernels share. They are written in numba and run on PyTorch's own threads.

Only `launch` is imported with the library. The rest needs numba, and waits for a kernel's call.
"""
