"""How many examples a model needs to learn a hidden action on ARC's grids."""
