"""From a take's record to what finishing must keep true on a character: its loop, its poses or its kept frames."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel, TypeAdapter

from mocara.authoring.game.clip_packing import unpack, unpack_soma
from mocara.authoring.game.stored_clips import StoredClip, StoredPose
from mocara.authoring.history import MAX_RECORD_BYTES
from mocara.authoring.pins.pinning import print_warning
from mocara.authoring.record import record_of
from mocara.authoring.request import Request
from mocara.authoring.validation import validate
from mocara.motion import rotations, soma
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.files.rules import as_soma
from mocara.motion.frames import cut, placed_pose, sampled
from mocara.motion.in_place import with_travel
from mocara.motion.joins import seams
from mocara.motion.joins.canvas import Canvas
from mocara.motion.skeleton import Skeleton
from mocara.retarget.character import Humanoid
from mocara.retarget.finishing import Finishing, retarget
from mocara.retarget.joins import Cycle, Joins, Kept
from mocara.retarget.source import SOMA
from mocara.retarget.transfer import size_ratio
from mocara.runtime.errors import InputError
from mocara.runtime.files import read_json

_JOINING_FIELDS = ("loop", "start_pose", "end_pose", "edit")
_SAME_BONE_M = 0.001
_ROUNDING = 1e-4  # metres or radians by which a file moves a pose that was not moved


class _Recorded(BaseModel):
    request: Request


@dataclass(frozen=True, eq=False)
class TakeJoins:
    request: Request
    take: Clip  # as the worker wrote it
    fps: float | None = None  # of the clip that is retargeted, if that is not the take itself

    def at_rate(self, fps: float) -> "TakeJoins":
        return replace(self, fps=fps)

    @cached_property
    def clip(self) -> Clip:
        """The take at that rate. Its ends and seams stay keys, so its timing changes by up to half a frame."""
        return self.take if self.fps is None else sampled(self.take, self._take_frames, self.fps)

    @cached_property
    def own_canvas(self) -> Canvas | None:
        """An edit's, on the original's own skeleton and at its own rate."""
        if self.request.edit is None:
            return None
        stored = self.request.edit.own or self.request.edit.soma
        return Canvas(unpack(stored.clip), stored.start, stored.stop)

    def finishing(self, target: Humanoid, plain: Finishing) -> Finishing:
        """What finishes `clip` on the target."""
        joins, frames, fps = self._joins(target, plain), self._take_frames, self.clip.fps
        floor_m = target.floor_m if isinstance(joins, Kept) else 0.0
        if isinstance(joins, Kept) and self.request.edit:
            frames, fps = np.interp(joins.source_frames, np.arange(len(frames)), frames), joins.canvas.clip.fps
        pins = [
            replace(
                pin,
                times_s=np.interp(pin.times_s * soma.FPS, frames, np.arange(len(frames))) / fps,
                positions_m=pin.positions_m + np.array([0, floor_m, 0]),
            )
            for pin in plain.pins
        ]
        return replace(plain, pins=pins, joins=joins)

    def one_lap(self, finished: Clip) -> Clip:
        """The take of a clip that was made a loop runs on into its second lap, which this cuts off."""
        edit = self.request.edit
        return cut(finished, slice(self._canvas_at_rate.stop + 1)) if edit and edit.kind == "loop" else finished

    def _joins(self, target: Humanoid, plain: Finishing) -> Joins | None:
        request = self.request
        if request.edit:
            return self._kept_frames(target)
        if request.start_pose or request.end_pose:
            return self._kept_poses(target, plain.in_place or request.in_place)
        heading_rad = request.first_heading or 0.0
        if request.travel is None:
            return Cycle(heading_rad)
        return Cycle(heading_rad, size_ratio(SOMA, target) * np.array(request.travel.velocity_m_s(heading_rad)))

    @cached_property
    def _take_canvas(self) -> Canvas:
        assert self.request.edit
        return Canvas(self.take, self.request.edit.soma.start, self.request.edit.soma.stop)

    @cached_property
    def _canvas_at_rate(self) -> Canvas:
        """An edit's frames in `clip`."""
        assert self.own_canvas
        return self._take_canvas if self.fps is None else self.own_canvas.at_rate(self.fps)

    @cached_property
    def _take_frames(self) -> Floats:
        """Where each frame of `clip` is in the take."""
        if self.request.edit:
            return self._canvas_at_rate.frames_in(self._take_canvas)
        last = len(self.take) - 1
        return np.linspace(0, last, max(round(last * (self.fps or soma.FPS) / soma.FPS), 3) + 1)

    def _kept_frames(self, target: Humanoid) -> Kept | None:
        """On any other character than the original's, an edit is finished as a whole, as any clip is."""
        own = self.own_canvas
        if own is None or not is_same_rig(own.clip.skeleton, target.skeleton):
            return None
        canvas = own if self.fps is None else self._canvas_at_rate
        return Kept(canvas, canvas.frames_in(self._canvas_at_rate), new_fingers=self.request.names_hands)

    def _kept_poses(self, target: Humanoid, in_place: bool) -> Kept:
        request, count = self.request, len(self.clip)
        last, start, end = request.start_pose if request.loop else request.end_pose, None, None
        if request.start_pose:
            start = placed_pose(self._pose_on(request.start_pose, target), np.zeros(3), 0.0, in_place)
        if last:
            shift_m, turn_rad = self._placement(last.soma)
            end = placed_pose(self._pose_on(last, target), size_ratio(SOMA, target) * shift_m, turn_rad, in_place)
        canvas = Canvas.from_pose_to_pose(start, count, end)
        frames = np.arange(len(canvas.clip), dtype=float) - canvas.inside_the_poses.start
        aim = seams.AIM / 2 if request.loop else seams.AIM
        return Kept(canvas, frames, canvas.inside_the_poses, aim, request.names_hands)

    def _pose_on(self, stored: StoredPose, target: Humanoid) -> Clip:
        pose = unpack(stored.own or stored.soma)
        if not is_same_rig(pose.skeleton, target.skeleton):
            pose = cut(retarget(cut(unpack_soma(stored.soma), [0, 0]), SOMA, target).clip, [0])
        return replace(pose, fps=self.clip.fps)

    def _placement(self, stored: StoredClip) -> tuple[Floats, float]:
        """The shift and the turn that put the pose where the take ends."""
        pose, last = unpack_soma(stored), with_travel(cut(self.take, [-1]))
        turn_rad = float(rotations.wrap_rad(soma.heading_rad(last) - soma.heading_rad(pose))[0])
        turn_rad *= abs(turn_rad) > _ROUNDING
        shift_m = (last.root_positions_m - placed_pose(pose, np.zeros(3), turn_rad, False).root_positions_m)[0]
        return shift_m * (1, 0, 1) * (np.linalg.norm(shift_m) > _ROUNDING), turn_rad


def is_same_rig(first: Skeleton, second: Skeleton) -> bool:
    """Whether the keys of one play as they are on the other. Where a top bone rests does not matter."""
    names = [[name.casefold() for name in each.joint_names] for each in (first, second)]
    if names[0] != names[1] or first.parents != second.parents:
        return False
    below = np.array(first.parents) >= 0
    return bool(np.abs(first.rest_offsets_m - second.rest_offsets_m)[below].max(initial=0) < _SAME_BONE_M)


def take_joins(clip_path: Path, clip: Clip, warn: Callable[[str], None] = print_warning) -> TakeJoins | None:
    """Those of the record beside a take's file, if it has any."""
    if (record := record_of(clip_path)) is None or as_soma(clip.skeleton) is not soma.SOMA77:
        return None
    try:
        stored = read_json(record, MAX_RECORD_BYTES)
    except InputError:  # `take_pins` has said so
        return None
    asked = stored.get("request") if isinstance(stored, dict) else None
    if not isinstance(asked, dict) or not any(map(asked.get, _JOINING_FIELDS)):
        return None
    try:
        request = validate(TypeAdapter(_Recorded), stored).request
        if round(clip.fps, 2) != soma.FPS or not (request.travel or len(clip) == request.frame_count):
            raise InputError("It no longer has the frames that its record tells of.")
        if request.in_place and clip.removed_travel_m is None:
            raise InputError("It plays in place and has lost its travel. Use its .npz.")
    except InputError as error:
        warn(f"{clip_path.name} is finished without regard to its loop, poses or kept frames. {error}")
        return None
    return TakeJoins(request, clip)
