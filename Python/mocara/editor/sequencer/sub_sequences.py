"""How much of the focused sequence its parents play. It does nothing outside that part."""

import math
from contextlib import suppress

import unreal

from mocara.editor.sequencer.body import Sequencer


def played_s(sequence: unreal.LevelSequence) -> tuple[float, float] | None:
    """In its own time, or None if it has no parent. Each sequence further out may trim it again."""
    section = next((each for each in Sequencer.get_sub_sequence_hierarchy() if each.get_sequence() == sequence), None)
    if section is None:
        return None
    ticks, options, end_s = sequence.get_tick_resolution(), section.parameters, sequence.get_playback_end_seconds()
    start_s = (
        sequence.get_playback_start_seconds() + options.start_frame_offset.value * ticks.denominator / ticks.numerator
    )
    parent = section.get_typed_outer(unreal.LevelSequence)
    outer_s = (played_s(parent) if isinstance(parent, unreal.LevelSequence) else None) or (-math.inf, math.inf)
    with suppress(Exception):  # Unreal's, for a section that is unbounded or has a time-warp curve
        from_s, to_s = section.get_start_frame_seconds(), section.get_end_frame_seconds()
        if (speed := options.time_scale.to_fixed_play_rate()) > 0:
            skipped_s, reached_s = max(outer_s[0] - from_s, 0), min(outer_s[1], to_s) - from_s
            return start_s + speed * skipped_s, min(start_s + speed * reached_s, end_s)
    return start_s, end_s
