"""Triton kernels, used only on request: `backend="triton"`. See docs/deployment.md.

The modules that register operators do not import Triton; those named `*_kernel` do.
"""
