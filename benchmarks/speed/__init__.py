"""Every feature beside its alternatives: `python -m benchmarks.speed`. See docs/speed.md."""
