"""Language as a prior over rules, on LARC."""
