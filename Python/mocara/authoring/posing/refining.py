"""Keys, waypoints and the two-hand grip as the fields of a new request."""

import math
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from mocara.authoring.character_poses import Json, PinnedPoses, exact_pin, path_constraint, pin_fields
from mocara.authoring.pins.constraints import PathConstraint
from mocara.authoring.posing.earlier_pins import EarlierPins, earlier_pins
from mocara.authoring.posing.edits import Edits
from mocara.authoring.posing.key_pins import FEET, held_poses, overruled_poses
from mocara.authoring.posing.take import PoseTake
from mocara.authoring.posing.waypoints import Waypoints
from mocara.authoring.request import Request
from mocara.authoring.sequencer.sections import ends_on_pins
from mocara.motion import soma
from mocara.motion.in_place import travel_m, with_travel
from mocara.retarget.character import Humanoid
from mocara.retarget.character_pins import CharacterPin
from mocara.retarget.grip import grip_of
from mocara.retarget.source import SOMA
from mocara.runtime.errors import InputError

GRIP_PRESET = "two-handed-grip"
# With targets on every 4th frame, SOMA's hands drift by centimetres in between. A long clip has room for no more.
_DENSE_GRIP_FRAMES, _SPARSE_GRIP_STEP = 120 * soma.FPS, 4
_HANDS = ("LeftHand", "RightHand")
_RUN_M_S, _NEAR_M = 5, 0.15


@dataclass(frozen=True, eq=False)
class Refinement:
    fields: Json  # they replace those of the request's body
    edits: Edits  # of the generation that the request makes
    notes: tuple[str, ...] = ()  # for the user
    of_job: str | None = None  # the generation that is refined


def fresh(edits: Edits, character: Humanoid, frame_count: int) -> Refinement:
    """For a new take, which follows the waypoints and has no keys."""
    path = _path(edits, character, frame_count)
    return Refinement({"constraints": path}, Edits(waypoints=edits.waypoints, own_constraints=len(path)))


def regeneration(take: PoseTake, edits: Edits, frame_count: int, new: range | None = None) -> Refinement:
    """Each key pins the frames that it holds, as they are shown. The model makes the way in and out.

    `new` is the request's `new_frames`, if it keeps some.
    """
    _require_generated(take)
    if not edits.keys and not edits.waypoints:
        raise InputError("There is nothing to regenerate with. Key a pose or place a waypoint first.")
    refinement = pinned_keys(take, edits, frame_count, new)
    if not refinement.edits.own_constraints:
        raise InputError(f"No key can be used, so nothing was sent. {' '.join(refinement.notes)}")
    return refinement


def pinned_keys(take: PoseTake, edits: Edits, frame_count: int, new: range | None = None) -> Refinement:
    """As `regeneration`, also if that pins nothing new."""
    assert take.record
    modelled = tuple(key for key in edits.keys if key.bone in take.bones and take.bones[key.bone].modelled)
    keys = tuple(key for key in modelled if key.touched.start < min(frame_count, len(take.clip)))
    notes = []
    if len(modelled) < len(edits.keys):
        notes.append("The model moves neither fingers nor the jaw: apply those keys with AutoPose.")
    if len(keys) < len(modelled):
        notes.append(f"Keys past the end of the new clip are left out: {len(modelled) - len(keys)}. Lengthen it.")
    last = min(frame_count, len(take.clip)) - 1
    if new and (on_kept := [key for key in keys if any(min(frame, last) not in new for frame in key.held)]):
        keys = tuple(key for key in keys if key not in on_kept)
        notes.append(f"Only frames {new[0]} to {new[-1]} are made anew. Apply the keys outside them with AutoPose.")
    kept = earlier_pins(take, edits.own_constraints, edits.own_exact_pins)
    path = _path(edits, take.humanoid, frame_count)
    if path and any(isinstance(each, PathConstraint) for each in kept.constraints):
        kept = replace(kept, constraints=[each for each in kept.constraints if not isinstance(each, PathConstraint)])
        notes.append("The waypoints replace the path that the take had.")
    if overruled := overruled_poses(take, edits, keys, kept):
        notes.append("Where keys reach frames that the take already had pinned, those pins follow the keys.")

    held = held_poses(take, edits, keys, frame_count)
    notes += _clashes(edits, held, take.humanoid)[:1]
    own = pin_fields(overruled + held, take.humanoid, frame_count)
    own_exact = own["character_pins"]["pins"] if own["constraints"] else []
    fields = kept.followed_by(path + own["constraints"], own_exact)
    fields["constraint_preset"] = take.record.request.constraint_preset
    counts = {"own_constraints": len(path) + len(own["constraints"]), "own_exact_pins": len(own_exact)}
    return Refinement(fields, Edits(edits.keys, edits.waypoints, keys, **counts), tuple(notes), take.record.job_id)


def grip(take: PoseTake, edits: Edits, frame_count: int, new: range | None = None) -> Refinement:
    """The take as it is, without its keys, with the wrists tied together on every frame."""
    _require_generated(take)
    assert take.record
    new = new or range(frame_count)
    if new.start > 1 or new.stop < frame_count - 1:
        raise InputError("A grip changes every frame, and this edit keeps some. Grip the clip before you edit it.")
    frames = np.arange(new.start, min(new.stop, len(take.clip)))
    had = earlier_pins(take)
    kept = EarlierPins(
        take.humanoid,
        [each for each in had.constraints if each.type not in ("root2d", "left-hand", "right-hand")],
        [_without_arms(pin, take.humanoid) for pin in had.exact if pin.part not in _HANDS],
    )
    notes = ["The grip replaces the pins that the arms had."] if len(kept.exact) < len(had.exact) else []
    if new.stop < frame_count:
        notes.append("The last frame keeps its pose, so the grip ends just before it.")
    if frame_count > len(take.clip):
        notes.append(f"The grip ends on frame {frames[-1]}, as the take did. Grip the new take to hold it throughout.")

    # SOMA's arms are not the character's, so each has a grip of its own.
    sparse = np.union1d(frames[::_SPARSE_GRIP_STEP], frames[-1:])
    sampled = frames if len(frames) <= _DENSE_GRIP_FRAMES else sparse
    shown, on_soma = with_travel(take.clip), with_travel(take.soma_clip)
    poses = on_soma.poses_at(sampled)
    poses, times_s = grip_of(poses, SOMA.body).held(poses, SOMA.body), sampled / soma.FPS
    hands = pin_fields([PinnedPoses(times_s, poses, _HANDS, poses)], SOMA, frame_count)["constraints"]
    path_xz_m = travel_m(on_soma.root_positions_m, soma.FPS)[sampled, ::2]
    path = path_constraint(times_s, path_xz_m, SOMA, soma.heading_rad(poses))
    held = grip_of(shown, take.humanoid.body)
    exact = [
        exact_pin(CharacterPin(0, part, frames / soma.FPS, positions_m[frames], turns[frames], grip=part == "LeftHand"))
        for part, positions_m, turns in zip(_HANDS, held.positions_m, held.rotations, strict=True)
    ]
    if (whipped := held.whipped_frame(soma.FPS)) is not None:
        notes.append(f"The right hand turns so fast at frame {whipped} that the grip whips the arms round. Check it.")
    # The feet keep their steps, or they would leave the floor to help the arms.
    legs = PinnedPoses(sparse / soma.FPS, shown.poses_at(sparse), FEET, on_soma.poses_at(sparse))
    feet = pin_fields([legs], take.humanoid, frame_count)
    exact += [pin | {"index": 1} for pin in feet["character_pins"]["pins"]]
    fields = kept.followed_by([path, *hands, *feet["constraints"]], exact) | {"constraint_preset": GRIP_PRESET}
    return Refinement(fields, replace(edits, own_constraints=0, own_exact_pins=0), tuple(notes), take.record.job_id)


def arriving_at(waypoints: Waypoints, request: Request, segments: list[Json]) -> list[Json]:
    """The request's segments, with a join moved past a waypoint that is on it or just after it, or the hips lurch."""
    start = request.first_new_frame
    ends = list(accumulate((beat.frame_count for beat in request.beats), initial=start))[1:]
    if (moved := ends_on_pins(ends, [each.frame for each in waypoints])) == ends:
        return segments
    lengths = np.diff([start, *moved]).tolist()
    return [each | {"duration": frames / soma.FPS} for each, frames in zip(segments, lengths, strict=True)]


def _without_arms(pin: CharacterPin, character: Humanoid) -> CharacterPin:
    skeleton = character.skeleton
    in_arm = skeleton.lineage[:, [arm.upper for arm in character.body.arms]].any(axis=1)
    arms = {skeleton.joint_names[joint].lower() for joint in np.flatnonzero(in_arm)}
    return replace(pin, bones={name: turns for name, turns in pin.bones.items() if name.lower() not in arms})


def _require_generated(take: PoseTake) -> None:
    if not take.generated:
        raise InputError("This clip came from a file, so it cannot be regenerated. Generate a take first.")


def _path(edits: Edits, character: Humanoid, frame_count: int) -> list[Json]:
    if not edits.waypoints:
        return []
    if (last := edits.waypoints[-1].frame) >= frame_count:
        raise InputError(
            f"A waypoint is on frame {last}, past the clip's last frame, {frame_count - 1}. "
            "Move or remove it, or lengthen the clip."
        )
    times_s = np.array([each.frame for each in edits.waypoints]) / soma.FPS
    return [path_constraint(times_s, np.array([each.xz_m for each in edits.waypoints]), character)]


def _clashes(edits: Edits, held: list[PinnedPoses], character: Humanoid) -> list[str]:
    """A key holds the body where it is shown, which a waypoint that is near in time cannot change."""
    return [
        f"Waypoint {number} is too far from the pose keyed at frame {round(time_s * soma.FPS)} to reach in time."
        for pinned in (held if edits.waypoints else ())
        for time_s, hips_m in zip(pinned.times_s, pinned.poses.positions_of_m([character.roles.hips]), strict=True)
        for number, waypoint in enumerate(edits.waypoints, 1)
        if math.dist(waypoint.xz_m, hips_m[0, ::2]) > _NEAR_M + _RUN_M_S * abs(waypoint.frame / soma.FPS - time_s)
    ]
