"""The Triton kernels on a GPU: their checks, and their speed beside every alternative."""
