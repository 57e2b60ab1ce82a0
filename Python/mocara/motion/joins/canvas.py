"""A clip with a gap for new motion, whose other frames stay as they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mocara.motion.arrays import Bools, Floats
from mocara.motion.clip import Clip
from mocara.motion.frames import changed, changes, cut, ease, in_a_row, sampled
from mocara.motion.smoothing import spread

CONTEXT_FRAMES = 5  # kept frames on each side that the model is shown, as many as join two prompts
_FADE_S = 0.25, 0.15  # of `stiffness_bands`


@dataclass(frozen=True, eq=False)
class Canvas:
    """A clip of the final length. What it has in the gap only serves the bones that new motion does not drive."""

    clip: Clip
    start: int  # the first new frame
    stop: int  # the first kept frame after them

    @classmethod
    def between(cls, before: Clip | None, count: int, after: Clip | None) -> "Canvas":
        """The gap eases from one clip's last pose to the other's first, or holds the one that there is."""
        edges = [cut(clip, [frame]) for clip, frame in ((before, -1), (after, 0)) if clip is not None]
        filler = sampled(in_a_row(*edges), ease(np.arange(1, count + 1) / (count + 1)), edges[0].fps)
        start = 0 if before is None else len(before)
        return cls(in_a_row(*(clip for clip in (before, filler, after) if clip is not None)), start, start + count)

    @classmethod
    def from_pose_to_pose(cls, start: Clip | None, frame_count: int, end: Clip | None) -> "Canvas":
        """Each pose is held for a frame more, outside the clip, so that new motion meets it at rest."""
        before, after = (None if pose is None else cut(pose, [0, 0]) for pose in (start, end))
        return cls.between(before, frame_count - (start is not None) - (end is not None), after)

    @property
    def inside_the_poses(self) -> slice:
        """The clip itself, of a canvas that is `from_pose_to_pose`."""
        return slice(int(self.start > 0), len(self.clip) - (self.stop < len(self.clip)))

    @property
    def kept(self) -> Bools:
        frames = np.arange(len(self.clip))
        return (frames < self.start) | (frames >= self.stop)

    @property
    def seam_frames(self) -> list[int]:
        """The last frame before and the first after each change between kept and new, if it is an inner one."""
        changing = np.flatnonzero(np.diff(self.kept))
        return sorted({int(frame) for frame in (*changing, *changing + 1) if 0 < frame < len(self.clip) - 1})

    @property
    def window(self) -> slice:
        """The gap, with its context."""
        return slice(max(self.start - CONTEXT_FRAMES, 0), min(self.stop + CONTEXT_FRAMES, len(self.clip)))

    def cropped(self) -> "Canvas":
        first = self.window.start
        return Canvas(cut(self.clip, self.window), self.start - first, self.stop - first)

    def around(self, near: Clip) -> Clip:
        """The whole clip, with `near` as its window."""
        parts = (self.clip, slice(self.window.start)), (near, slice(None)), (self.clip, slice(self.window.stop, None))
        return in_a_row(*(cut(clip, frames) for clip, frames in parts if range(len(clip))[frames]))

    def at_rate(self, fps: float) -> "Canvas":
        """The frames on each side of the gap stay keys, so the gap's length changes by up to half a frame."""
        if math.isclose(fps, self.clip.fps, rel_tol=1e-4):  # a BVH file rounds its frame time
            return replace(self, clip=replace(self.clip, fps=fps))
        step, count = self.clip.fps / fps, len(self.clip)
        first, last = max(self.start - 1, 0), min(self.stop, count - 1)
        before = first - step * np.arange(int(first / step + 1e-6), 0, -1)
        across = np.linspace(first, last, max(round((last - first) / step), 2) + 1)
        after = last + step * np.arange(1, int((count - 1 - last) / step + 1e-6) + 1)
        clip = sampled(self.clip, np.concatenate([before, across, after]), fps)
        return Canvas(clip, len(before) + (self.start > 0), len(before) + len(across) - (self.stop < count))

    def frames_in(self, other: "Canvas") -> Floats:
        """`[T]`: where each frame lies in the same edit at another rate."""
        (first, last), (other_first, other_last) = (
            (max(each.start - 1, 0), min(each.stop, len(each.clip) - 1)) for each in (self, other)
        )
        frames = np.arange(len(self.clip))
        beyond = (frames - np.clip(frames, first, last)) * other.clip.fps / self.clip.fps
        return np.interp(frames, (first, last), (other_first, other_last)) + beyond

    def eased_track(self, new: Floats, old: Floats) -> Floats:
        """`new [T, ...]`, bent to be `old` on the kept frames and to leave them at its speed."""
        return np.where(self._for(new), old, new + self._spread(old - new))

    def eased(self, new: Clip) -> Clip:
        """The same for every joint of a clip of this length."""
        return self.restored(changed(cut(new, slice(None)), self._spread(changes(new, self.clip))))

    def restored(self, new: Clip) -> Clip:
        """With the kept frames put back, bit for bit."""
        old, names = self.clip, ["local_rotations", "local_translations_m"]
        if new.foot_contacts is not None and old.foot_contacts is not None:
            names.append("foot_contacts")
        tracks = {name: (getattr(old, name), getattr(new, name)) for name in names}
        return replace(new, **{name: np.where(self._for(pair[0]), *pair) for name, pair in tracks.items()})

    def _for(self, track: Floats) -> Bools:
        return self.kept.reshape(-1, *[1] * (track.ndim - 1))

    def _spread(self, misses: Floats) -> Floats:
        return spread(misses.reshape(len(misses), -1), self.kept, self.clip.fps, _FADE_S).reshape(misses.shape)


def with_joints_of(clip: Clip, other: Clip, joints: Sequence[int]) -> Clip:
    """With these joints' own transforms taken from the other clip."""
    local_rotations, translations_m = clip.local_rotations.copy(), clip.local_translations_m.copy()
    local_rotations[:, joints] = other.local_rotations[:, joints]
    translations_m[:, joints] = other.local_translations_m[:, joints]
    return replace(clip, local_rotations=local_rotations, local_translations_m=translations_m)
