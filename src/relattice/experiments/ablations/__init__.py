"""InLay with one design choice changed at a time."""
