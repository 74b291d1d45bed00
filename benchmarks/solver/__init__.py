"""The figures of docs/solver-results.md, and the fit of the solver's confidence."""
