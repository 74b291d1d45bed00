"""Will InLay help my model? A paired comparison on any model and data, and its verdict."""
