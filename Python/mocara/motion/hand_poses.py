"""The names of the hand poses, apart from their maths so that a request can be checked without NumPy."""

from typing import Literal, get_args

HandPose = Literal["relaxed", "fist", "open", "point", "grip"]
HAND_POSES: tuple[HandPose, ...] = get_args(HandPose)
