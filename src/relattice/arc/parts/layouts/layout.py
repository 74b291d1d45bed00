"""The frame that lays out a list of objects."""

from collections.abc import Iterator

from relattice.arc.parts.base import Frame
from relattice.arc.parts.layouts.formations import FIRST, Formation, Multiple, Table, laid_out
from relattice.arc.parts.layouts.glyphs import Bar, Glyph
from relattice.arc.parts.layouts.listing import Listing, Ranking, Sorting
from relattice.arc.parts.layouts.trials import best_layouts
from relattice.arc.scene.demonstrations import Demonstrations
from relattice.arc.scene.scene import Index, Scene


class Layout(Frame):
    listing: Listing
    glyph: Glyph
    formation: Formation
    BITS, SCREENED = 3, True

    def __str__(self) -> str:
        listing, order = self.listing, self.listing.order
        if self.formation != FIRST:
            ordered = "" if isinstance(self.formation, Table | Multiple) else f", {order}"
            return f"Lay out each {listing}{ordered}, as {self.glyph}, {self.formation}"
        if isinstance(order, Ranking):
            most = f"has the {'least' if order.least else 'greatest'} {order.quantity}"
            which = f"the {listing}{' and, of those,' if listing.properties else ' that'} {most}"
        else:
            which = f"the {listing}" if order is Sorting.ALONG else f"the first {listing}, {order}"
        return f"Show {which}, as {self.glyph}"

    @classmethod
    def propose(cls, demos: Demonstrations) -> Iterator["Layout"]:
        return (cls(*parts) for parts in best_layouts(demos))

    def mask(self, scene: Scene) -> Index | None:
        shown = self.glyph.length if isinstance(self.glyph, Bar) else None
        objects = self.listing.table(scene, shown)
        if objects is None:
            return None
        return laid_out(objects, 0, self.listing.members(objects), self.glyph, self.formation)
