"""The animator's blocking as pins in a take's world, and the way from the finished take back into the shot."""

from bisect import bisect_right

import numpy as np

from mocara.authoring.character_poses import PinnedPoses, pin_fields
from mocara.authoring.sequencer.marks import FULL_BODY, POSE_ONLY, ROOT, ShotPin
from mocara.authoring.sequencer.root_paths import RootPaths
from mocara.authoring.sequencer.samples import Samples
from mocara.authoring.sequencer.shot import Shot
from mocara.authoring.sequencer.stage import Stage, floor_height_m, hips_of
from mocara.motion.clip import Clip
from mocara.motion.frames import cut, hips_m, moved
from mocara.motion.quality.figures import PinError
from mocara.motion.two_bone import reach
from mocara.retarget.character import Humanoid
from mocara.retarget.character_pins import part_joint
from mocara.retarget.root_motion import heading_rad
from mocara.runtime.client import Json

_ONE_PLACE_M = 0.15
_SUNK_M = 0.03
_TIME_TO_LEAVE_S = 1.0
_WITH_FEET = FULL_BODY, POSE_ONLY, "LeftFoot", "RightFoot"


class Blocking:
    def __init__(self, shot: Shot, character: Humanoid, samples: Samples) -> None:
        self._shot, self._character, self._samples, self._rate = shot, character, samples, float(shot.rate)
        self.pins = [pin for pin in shot.pins if pin.part != ROOT]  # in the order of `pinned`
        self._footed = [pin for pin in self.pins if pin.part in _WITH_FEET]
        free = ~np.isin(samples.rows, [shot.rows(pin)[0] for pin in self._footed])
        self._floor_m = floor_height_m(samples.poses, character, free)
        self.stage = self._stage()
        self._poses = self._with_holds(self.stage.poses_to_take(self._waiting_in_holds(), samples.rows))
        self.paths = RootPaths(shot, character, samples, self.stage, self._poses)

    @property
    def needs_scouting(self) -> bool:
        """A pose that leaves the travel to the prompt is put where a first, rough take has got to by then."""
        return any(pin.part == POSE_ONLY for pin in self.pins)

    @property
    def notes(self) -> list[str]:
        """Of what may not be as the animator meant."""
        poses, character = self._samples.poses, self._character
        if (sunk_m := floor_height_m(poses, character, feet_are_free=True) - self._floor_m) < _SUNK_M:
            return self.paths.notes

        def level_m(pin: ShotPin) -> float:
            return floor_height_m(cut(poses, self._samples.places(self._shot.rows(pin)[:1])), character)

        sunk = (
            f"The {min(self._footed, key=level_m)} stands {100 * sunk_m:.0f} cm below the floor, so the whole take "
            "walks at that level. Unless that is meant, raise its feet."
        )
        return [sunk, *self.paths.notes]

    @property
    def hints(self) -> list[str]:
        return [] if self.paths.is_drawn else self._in_one_place() + self.paths.hints

    def _in_one_place(self) -> list[str]:
        places = self._samples.places([self._shot.rows(pin)[0] for pin in self.pins if pin.part == FULL_BODY])
        places_m = hips_m(self._poses, self._character.roles.hips)[places, ::2]
        if len(places) < 2 or np.ptp(places_m, axis=0).max() >= _ONE_PLACE_M:
            return []
        return [
            f"All {len(places)} poses are in one place, so the character comes back to it for each. "
            "To let the prompt travel, pin the later ones as Pose Only."
        ]

    def scouting_request(self) -> Json:
        placed = [self._pinned(pin) for pin in self.pins if pin.part != POSE_ONLY]
        return self.request(placed) | {"quality": "preview", "keep": False}

    def pinned(self, scouted: Clip | None = None) -> list[PinnedPoses]:
        """`scouted` is the rough take, on the character."""
        return [self._pinned(pin, scouted if pin.part == POSE_ONLY else None) for pin in self.pins]

    def request(self, pinned: list[PinnedPoses]) -> Json:
        fields = pin_fields(pinned, self._character, self._shot.frame_count)
        return self._shot.request | fields | {"constraints": [*self.paths.constraints, *fields["constraints"]]}

    def in_shot(self, clip: Clip) -> Clip:
        return self.stage.from_take(clip, np.array(self._shot.pinned_rows, dtype=int))

    def describe(self, error: PinError) -> str:
        miss = f"{error.position_cm:.1f} cm and {error.rotation_deg:.0f} degrees"
        return f"The {self.pins[error.index]} is missed by {miss}."

    def _stage(self) -> Stage:
        samples = self._samples
        (start_m, *_), (heading, *_) = hips_of(samples.poses, self._character)
        if samples.spline_m is not None and 0 not in self._shot.placed_rows:
            points_m = samples.placement.local_m(samples.spline_m)
            start_m, ahead_m = points_m[0], points_m[1] - points_m[0]
            heading = np.arctan2(ahead_m[0], ahead_m[2])
        on_floor_m = np.array([start_m[0], self._floor_m, start_m[2]])
        return Stage.of(samples.placement, self._rate, on_floor_m, float(heading))

    def _waiting_in_holds(self) -> Clip:
        """A rig drifts towards its next key, however far off. While a part is held, the body waits for it instead."""
        samples, shot = self._samples, self._shot
        shown, keyed = np.arange(len(samples.poses)), sorted(pin.first for pin in shot.pins)
        outlasting = [pin for pin in self.pins if not any(each.first <= pin.last < each.last for each in self.pins)]
        for hold in outlasting if samples.only_rigs else ():
            after = bisect_right(keyed, hold.last)
            if after == len(keyed) or keyed[after] - hold.last > _TIME_TO_LEAVE_S * self._rate:
                places = samples.places(shot.rows(hold._replace(first=keyed[after - 1])))
                shown[places] = places[0]
        return cut(samples.poses, shown)

    def _with_holds(self, poses: Clip) -> Clip:
        """A held limb bends to stay put, also in the whole poses that are keyed meanwhile."""
        body = self._character.body
        limbs = {limb.end: limb for limb in body.arms + body.legs}
        shown = np.arange(len(poses))
        for pin in self.pins:
            if pin.part == FULL_BODY:  # a part's hold that starts during this one starts from its pose
                places = self._samples.places(self._shot.rows(pin))
                shown[places] = places[0]
        poses = cut(poses, shown)  # new arrays
        for pin in self.pins:
            if pin.last > pin.first and pin.part not in (FULL_BODY, POSE_ONLY):
                places = self._samples.places(self._shot.rows(pin))
                during, end = cut(poses, places), part_joint(body, pin.part)
                chain, _ = during.of_joints([end])
                held = np.zeros(len(places), dtype=int)
                bent = reach(during, body, limbs[end], chain.positions_m[held, -1], chain.global_rotations[held, -1])
                poses.local_rotations[places] = bent.local_rotations
        return poses

    def _pinned(self, pin: ShotPin, scouted: Clip | None = None) -> PinnedPoses:
        rows = self._shot.rows(pin)
        places, times_s = self._samples.places(rows), np.array(rows) / self._rate
        if pin.part in (FULL_BODY, POSE_ONLY):
            pose = cut(self._poses, places[:1])
            pose = pose if scouted is None else self._carried(pose, pin, scouted)
            return PinnedPoses(times_s, cut(pose, [0] * len(rows)))
        # Where the blocking takes a held part out of reach, the body gives way.
        poses = cut(self._poses, places)
        ends_m = poses.positions_of_m([part_joint(self._character.body, pin.part)])[:, 0]
        return PinnedPoses(times_s, moved(poses, ends_m[0] - ends_m), (pin.part,))

    def _carried(self, pose: Clip, pin: ShotPin, scouted: Clip) -> Clip:
        """The pose keeps its turn from the last one that was placed, as the animator saw it."""
        hips, row = self._character.roles.hips, pin.first - self._shot.first
        chain, frame = scouted.of_joints([hips])[0], min(round(row * scouted.fps / self._rate), len(scouted) - 1)
        facing_rad = heading_rad(chain.global_rotations[:, -1] @ self._character.aligned.rotations[hips].T, scouted.fps)
        before = max((placed for placed in self._shot.placed_rows if placed < row), default=0)
        _, (before_rad,) = hips_of(cut(self._poses, self._samples.places([before])), self._character)
        turned = moved(pose, turns_rad=facing_rad[frame] - before_rad)
        return moved(turned, (chain.positions_m[frame, -1] - hips_m(turned, hips)[0]) * (1, 0, 1))
