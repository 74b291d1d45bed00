"""A Vision Transformer without and with InLay, tested on distorted pictures."""
