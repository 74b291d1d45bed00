"""Choosing, among the rules that fit the examples, the one that a sentence speaks of."""
