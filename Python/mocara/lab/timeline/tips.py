"""What the timeline says about the thing under the cursor."""

from mocara.lab.timeline.content import Content
from mocara.lab.timeline.layout import Hit

_HANDLES = {"ease_in": "Ease In", "hold": "Hold", "ease_out": "Ease Out"}
_ELSEWHERE = "Drag to scrub. Ctrl+wheel zooms, Shift+wheel or the middle button scrolls, and Home shows it all."


def tip_for(content: Content, hit: Hit | None) -> str:
    if hit is None:
        return _ELSEWHERE
    if hit.kind == "lane":
        return content.lanes[hit.place].bone or "Waypoints. Place them on the floor with Path, in the viewport."
    if hit.kind == "waypoint":
        frame = content.waypoints[hit.place].frame
        return f"Waypoint {hit.place + 1}, reached on frame {frame}. Drag to change when, or right-click to remove it."
    if hit.kind == "block":
        block, drag = content.blocks[hit.place], "move" if content.sequence else "reorder"
        how = f"Drag to {drag} it, drag an edge to resize it, or double-click to edit it."
        return f"{block.prompt or 'No prompt'} ({block.frames})\n{how}"
    key = content.keys[hit.place]
    if hit.region in _HANDLES:
        return f"{_HANDLES[hit.region]}: {getattr(key, hit.region)} frames. Drag to change it."
    return f"{content.bones[key.bone].label}, frame {key.frame}. Drag to move it, or nudge it with the arrow keys."
