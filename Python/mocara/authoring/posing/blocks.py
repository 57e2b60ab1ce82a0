"""Dragging the blocks of a timeline: beats, which lie end to end, and Sequencer sections, which never overlap.

A drag moves a block's `start`, `end` or `body`. It gives the new blocks, and the dragged one's place among them.
"""

from collections.abc import Sequence
from itertools import accumulate

from mocara.authoring.posing.keys import clamp
from mocara.authoring.request import FRAMES_PER_SECOND, MAX_SECONDS, MIN_SECONDS
from mocara.authoring.sequencer.sections import Section

SHORTEST_BEAT_FRAMES = round(MIN_SECONDS * FRAMES_PER_SECOND)
_FAR = 2**31

Blocks = tuple[Section, ...]


def end_to_end(beats: Sequence[tuple[str, int]]) -> Blocks:
    ends = accumulate(frames for _, frames in beats)
    return tuple(Section(end - frames, end, text) for (text, frames), end in zip(beats, ends, strict=True))


def dragged_beats(blocks: Blocks, index: int, region: str, frames: int) -> tuple[Blocks, int]:
    """Lengths stay within a request's bounds. A beat passes another when its leading edge crosses that one's middle."""
    beats, place = [(block.prompt, block.end - block.start) for block in blocks], index
    text, length = beats.pop(index)
    if region == "end":
        room = max(MAX_SECONDS * FRAMES_PER_SECOND - blocks[-1].end, 0)
        length = max(length + min(frames, room), SHORTEST_BEAT_FRAMES)
    else:
        start, end = blocks[index].start + frames, blocks[index].end + frames
        place += sum(2 * end > other.start + other.end for other in blocks[index + 1 :])
        place -= sum(2 * start < other.start + other.end for other in blocks[:index])
    beats.insert(place, (text, length))
    return end_to_end(beats), place


def dragged_sections(blocks: Blocks, index: int, region: str, frames: int) -> tuple[Blocks, int]:
    """A section stops at its neighbours."""
    start, end = blocks[index].start, blocks[index].end
    least = blocks[index - 1].end if index else -_FAR
    most = blocks[index + 1].start if index + 1 < len(blocks) else _FAR
    if region == "start":
        start = clamp(start + frames, least, end - 1)
    elif region == "end":
        end = clamp(end + frames, start + 1, most)
    else:
        frames = clamp(frames, least - start, most - end)
        start, end = start + frames, end + frames
    return (*blocks[:index], blocks[index]._replace(start=start, end=end), *blocks[index + 1 :]), index
