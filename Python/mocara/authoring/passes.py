"""How a prompt that is longer than the model can sample is split."""

MAX_SEGMENT_FRAMES = 300  # the longest clips that the model was trained on


def pass_lengths(frame_count: int, transition_frames: int) -> list[int]:
    """Even parts, which fit with their lead-in. Each sees only its own pins."""
    room = MAX_SEGMENT_FRAMES - max(1, transition_frames)
    count = 1 if frame_count <= MAX_SEGMENT_FRAMES else -(-frame_count // room)
    return [(frame_count + index) // count for index in range(count)]
