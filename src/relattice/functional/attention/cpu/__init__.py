"""The fused CPU kernels of soft masks. Only the `*_loops` modules import numba."""
