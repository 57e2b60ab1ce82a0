"""Keys, waypoints and the two-hand grip as the fields of a new request."""

from dataclasses import dataclass, replace

import numpy as np

from mocara.authoring.character_poses import Json, PinnedPoses, exact_pin, path_constraint, pin_fields
from mocara.authoring.constraints import Constraint, PathConstraint
from mocara.authoring.pinning import TakePins, to_pin
from mocara.authoring.posing.blending import influence
from mocara.authoring.posing.edits import Edits
from mocara.authoring.posing.grip import grip_of
from mocara.authoring.posing.keys import Keys, PoseKey
from mocara.authoring.posing.take import PoseTake
from mocara.motion import rotations, soma
from mocara.motion.arrays import Floats, Ints
from mocara.motion.clip import Clip
from mocara.motion.in_place import travel_m, with_travel
from mocara.motion.pins import POSITION_TOLERANCE_M, ROTATION_TOLERANCE_DEG
from mocara.motion.two_bone import reach
from mocara.retarget.character import Humanoid
from mocara.retarget.character_pins import CharacterPin, part_joint, shape_key
from mocara.retarget.source import SOMA
from mocara.runtime.errors import InputError

GRIP_PRESET = "two-handed-grip"
# With targets on every 4th frame, SOMA's hands drift by centimetres in between. A long clip has room for no more.
_DENSE_GRIP_FRAMES, _SPARSE_GRIP_STEP = 120 * soma.FPS, 4
_HANDS = ("LeftHand", "RightHand")


@dataclass(frozen=True, eq=False)
class Refinement:
    fields: Json  # they replace those of the request's body
    edits: Edits  # of the generation that the request makes
    notes: tuple[str, ...] = ()  # for the user
    of_job: str | None = None  # the generation that is refined


@dataclass(frozen=True, eq=False)
class _Pins:
    constraints: list[Constraint]
    exact: list[CharacterPin]


def fresh(edits: Edits, character: Humanoid, frame_count: int) -> Refinement:
    """For a new take, which follows the waypoints and has no keys."""
    path = _path(edits, character, frame_count)
    return Refinement({"constraints": path}, Edits(waypoints=edits.waypoints, own_constraints=len(path)))


def regeneration(take: PoseTake, edits: Edits, frame_count: int) -> Refinement:
    """Each key pins the frames that it holds, as they are shown. The model makes the way in and out."""
    _require_generated(take)
    if not edits.keys and not edits.waypoints:
        raise InputError("There is nothing to regenerate with. Key a pose or place a waypoint first.")
    refinement = pinned_keys(take, edits, frame_count)
    if not refinement.edits.own_constraints:
        raise InputError(f"No key can be used, so nothing was sent. {' '.join(refinement.notes)}")
    return refinement


def pinned_keys(take: PoseTake, edits: Edits, frame_count: int) -> Refinement:
    """As `regeneration`, also if that pins nothing new."""
    assert take.record
    modelled = tuple(key for key in edits.keys if key.bone in take.bones and take.bones[key.bone].modelled)
    keys = tuple(key for key in modelled if key.touched.start < min(frame_count, len(take.clip)))
    notes = []
    if len(modelled) < len(edits.keys):
        notes.append("The model moves neither fingers nor the jaw: apply those keys with AutoPose.")
    if len(keys) < len(modelled):
        notes.append(f"Keys past the end of the new clip are left out: {len(modelled) - len(keys)}. Lengthen it.")
    kept, path = (
        _earlier_pins(take, edits.own_constraints, edits.own_exact_pins),
        _path(edits, take.humanoid, frame_count),
    )
    if path and any(isinstance(each, PathConstraint) for each in kept.constraints):
        kept = replace(kept, constraints=[each for each in kept.constraints if not isinstance(each, PathConstraint)])
        notes.append("The waypoints replace the path that the take had.")
    if overruled := _overruled(take, edits, keys, kept):
        notes.append("Where keys reach frames that the take already had pinned, those pins follow the keys.")

    # Shown only a hand or a foot, the model leans and twists the rest of the body far from the pose that was keyed.
    # Moved hips are pinned alone, so that the legs bend under them.
    parts = {key: take.bones[key.bone].part for key in keys}
    by_part: dict[str | None, list[PoseKey]] = {None: [key for key in keys if parts[key] != "Hips"]}
    by_part |= {part: [key for key in keys if parts[key] == part] for part in parts.values() if part}
    last = min(frame_count, len(take.clip)) - 1
    held = [_pinned(take, edits, _held_frames(own, last), part) for part, own in by_part.items()]
    own = pin_fields([each for each in (*overruled, *held) if each], take.humanoid, frame_count)
    own_exact = own["character_pins"]["pins"] if own["constraints"] else []
    fields = _joined(take, kept, path + own["constraints"], own_exact, take.record.request.constraint_preset)
    counts = {"own_constraints": len(path) + len(own["constraints"]), "own_exact_pins": len(own_exact)}
    return Refinement(fields, Edits(edits.keys, edits.waypoints, keys, **counts), tuple(notes), take.record.job_id)


def grip(take: PoseTake, edits: Edits, frame_count: int) -> Refinement:
    """The take as it is, without its keys, with the wrists tied together on every frame."""
    _require_generated(take)
    assert take.record
    frames = np.arange(min(frame_count, len(take.clip)))
    had = _earlier_pins(take, 0, 0)
    kept = _Pins(
        [each for each in had.constraints if each.type not in ("root2d", "left-hand", "right-hand")],
        [pin for pin in had.exact if pin.part not in _HANDS],
    )
    notes = ("The grip replaces the pins that the hands had.",) if len(kept.exact) < len(had.exact) else ()

    # SOMA's arms are not the character's, so each has a grip of its own.
    sampled = frames if len(frames) <= _DENSE_GRIP_FRAMES else np.union1d(frames[::_SPARSE_GRIP_STEP], frames[-1:])
    on_soma = with_travel(take.soma_clip)
    poses = on_soma.poses_at(sampled)
    poses, times_s = grip_of(poses, SOMA.body).held(poses, SOMA.body), sampled / soma.FPS
    hands = pin_fields([PinnedPoses(times_s, poses, _HANDS, poses)], SOMA, frame_count)["constraints"]
    path = path_constraint(times_s, travel_m(on_soma.root_positions_m, soma.FPS)[sampled, ::2], SOMA)
    held = grip_of(with_travel(take.clip), take.humanoid.body)
    exact = [
        exact_pin(CharacterPin(0, part, frames / soma.FPS, positions_m[frames], turns[frames]))
        for part, positions_m, turns in zip(_HANDS, held.positions_m, held.rotations, strict=True)
    ]
    fields = _joined(take, kept, [path, *hands], exact, GRIP_PRESET)
    return Refinement(fields, replace(edits, own_constraints=0, own_exact_pins=0), notes, take.record.job_id)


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


def _earlier_pins(take: PoseTake, own_constraints: int, own_exact_pins: int) -> _Pins:
    """Those of the take's request, but for the last few of each kind."""
    assert take.record
    request = take.record.request
    constraints = request.constraints[: -own_constraints or None]
    exact = TakePins([to_pin(each) for each in constraints], request.character_pins).on(take.humanoid)
    return _Pins(constraints, exact[: -own_exact_pins or None])


def _held_frames(keys: list[PoseKey], last: int) -> Ints:
    """A key of which only the Ease In is left in the clip holds the last frame."""
    return np.unique(np.array([min(frame, last) for key in keys for frame in key.held], dtype=int))


def _overruled(take: PoseTake, edits: Edits, keys: Keys, earlier: _Pins) -> list[PinnedPoses]:
    """Earlier pins that the keys move, where they now are. Left alone, they would tear the motion beside a key."""
    if not keys:
        return []
    whole = [frame for each in earlier.constraints if each.type == "fullbody" for frame in each.frame_indices]
    frames = np.unique(np.array(whole, dtype=int))
    found = [_pinned(take, edits, frames[influence(keys, frames).any(axis=0)], None)]
    for pin in earlier.exact:
        rows = np.flatnonzero(influence(keys, pin.times_s * soma.FPS).any(axis=0))
        if shown := _pinned(take, edits, pin.times_s[rows] * soma.FPS, pin.part):
            chain, _ = shown.poses.of_joints([part_joint(take.humanoid.body, pin.part)])
            off_m = np.linalg.norm(chain.positions_m[:, -1] - pin.positions_m[rows], axis=-1)
            off_deg = np.degrees(rotations.angle_rad(chain.global_rotations[:, -1], pin.rotations[rows]))
            if (off_m > POSITION_TOLERANCE_M).any() or (off_deg > ROTATION_TOLERANCE_DEG).any():
                found.append(shown)
    return [each for each in found if each]


def _pinned(take: PoseTake, edits: Edits, frames: Floats | Ints, part: str | None) -> PinnedPoses | None:
    if not len(frames):
        return None
    # The model knows only joint rotations, so a move that stretches a wrist would be lost on it.
    bent = replace(edits, keys=tuple(replace(key, two_bone_ik=True) for key in edits.keys))
    poses = take.posed(bent, frames)
    if part is None:
        poses = _standing(take, poses, frames)
    return PinnedPoses(frames / soma.FPS, _travelling(take, poses, frames), (part,) if part else None)


def _standing(take: PoseTake, poses: Clip, frames: Floats | Ints) -> Clip:
    """Lowered hips take the feet down with them, and a full-body pin must not hold those under the floor."""
    body, own = take.humanoid.body, take.clip.poses_at(frames)
    for leg in body.legs:
        ankles_m, own_m = (each.positions_of_m([leg.end])[:, 0] for each in (poses, own))
        lifts_m = np.maximum(np.minimum(own_m[:, 1], body.standing_heights_m[0]) - ankles_m[:, 1], 0)
        if lifts_m.any():
            poses = reach(poses, body, leg, ankles_m + lifts_m[:, None] * (0, 1, 0))
    return poses


def _travelling(take: PoseTake, poses: Clip, frames: Floats | Ints) -> Clip:
    """Pins are in the world in which an in-place take still travels."""
    if (removed_m := take.clip.removed_travel_m) is None:
        return poses
    at_frames_m = np.stack([np.interp(frames, np.arange(len(removed_m)), axis) for axis in removed_m.T], axis=-1)
    return with_travel(replace(poses, removed_travel_m=at_frames_m))


def _joined(take: PoseTake, kept: _Pins, constraints: list[Json], exact: list[Json], preset: str | None) -> Json:
    first_index = 1 + max((pin.index for pin in kept.exact), default=-1)
    pins = [*map(exact_pin, kept.exact), *(pin | {"index": first_index + pin["index"]} for pin in exact)]
    return {
        "constraints": [*(each.model_dump(mode="json", exclude_none=True) for each in kept.constraints), *constraints],
        "character_pins": {"character": shape_key(take.humanoid), "pins": pins} if pins else None,
        "thin_pins": True,
        "constraint_preset": preset,
    }
