"""Bringing a saved rule of an earlier format up to the present one."""

from typing import Any

FORMAT = 2
RENAMED_FIELDS = {
    (family, "ballot"): "reduction"
    for family in ("Overlay", "Periodic", "Stretched", "Surrounding", "Touching", "Vote")
} | {("Model", "panel"): "key"}
"""Format 1's names of fields, by the type of their part, and their names now."""
RENAMED_TYPES = {"Gaze": "TrainedHead", "Poll": "TokenVote", "JointPoll": "PairVote"}


def from_format_1(data: Any) -> Any:
    if isinstance(data, list):
        return [from_format_1(item) for item in data]
    if not isinstance(data, dict):
        return data
    family = str(data.get("type"))
    if family == "Tally":
        return _layout(**data)
    if family in RENAMED_TYPES:
        data = data | {"type": RENAMED_TYPES[family]}
    if family == "Model":
        rest = {key: value for key, value in data.items() if key != "enlarged"}
        data = rest | {
            "type": "Chart",
            "charted": "PANELS" if data.get("enlarged") else "EACH_PANEL",
        }
    return {RENAMED_FIELDS.get((family, key), key): from_format_1(v) for key, v in data.items()}


def _layout(
    type: str, grouping: Any, colour: Any, order: Any, layout: Any, height: Any = 0, width: Any = 0
) -> dict[str, Any]:
    """A tally was a layout of dots or bars. What is not understood is left for loading."""
    size = {"type": "Own", "trait": "SIZE"}
    if order in ("LARGEST", "SMALLEST"):
        order = {"type": "Ranking", "quantity": size, "least": order == "SMALLEST"}
    properties = [] if colour is None else [{"type": "Hued", "colour": colour}]
    stance = {"BARS": "UPRIGHT", "ROWS": "LEVEL"}.get(layout)
    course = {"BARS": "ROW", "ROWS": "COLUMN", "LINE": "LYING"}.get(layout, layout)
    slots = {"type": "Slots", "height": height, "width": width}
    return {
        "type": "Layout",
        "listing": {
            "type": "Listing",
            "grouping": grouping,
            "properties": properties,
            "order": order,
        },
        "glyph": {"type": "Bar", "length": size, "stance": stance} if stance else {"type": "Dot"},
        "formation": slots if layout == "POURED" else {"type": "Queue", "course": course},
    }
