"""ARC tasks that need a geometric prior, by category: LatFormer against its baselines."""
