"""What `fine`, `raven` and `glyphs` share: a problem's panels are encoded, and then related."""
