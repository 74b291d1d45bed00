"""Pictures as NumPy arrays: the papers' data sets, and folders with a subfolder for each class."""

from relattice.data.pictures.folders import OwnPictures, load_folder, read_squares
from relattice.data.pictures.labelled import Labelled
from relattice.data.pictures.loading import load_esbn_glyphs, load_pictures

__all__ = [
    "Labelled",
    "OwnPictures",
    "load_esbn_glyphs",
    "load_folder",
    "load_pictures",
    "read_squares",
]
