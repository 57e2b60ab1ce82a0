"""The trials. Each yields its finished clips with their figures. Their prompts were written apart from the captions."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path

import numpy as np

from devtools.game_clips import figures
from devtools.game_clips.figures import Figures
from mocara.authoring import clip_edits
from mocara.authoring.character_files import open_character
from mocara.authoring.clip_edits import Original, final_clip, open_original, pose_of
from mocara.authoring.game.clip_packing import unpack
from mocara.authoring.game.joining import TakeJoins
from mocara.authoring.locomotion import locomotion_set
from mocara.authoring.pins.pinning import TakePins
from mocara.authoring.records.source_motion import SourceMotion
from mocara.authoring.request import Request, parse_request
from mocara.engine.plan import Plan, plan_of
from mocara.motion import soma
from mocara.motion.clip import Clip
from mocara.motion.formats import read_clip
from mocara.motion.frames import cut, moved
from mocara.motion.in_place import with_travel
from mocara.motion.joins.cycles import stride_m
from mocara.retarget.character import Humanoid
from mocara.retarget.root_motion import root_track_of
from mocara.retarget.source import SOMA
from mocara.worker.shaping import sampled_take

LOOPS = {
    "A guard paces ahead on patrol": 2.2,
    "A courier jogs down the road": 1.5,
    "A burglar creeps forward on tiptoe": 3.0,
    "A wounded knight limps along": 2.6,
    "A frightened child walks backward": 2.0,
    "A shopkeeper stands idle, waiting": 4.0,
    "A sailor waves to the shore": 3.0,
    "A girl dances at a party": 5.0,
    "A boxer throws punches at a bag": 2.5,
    "An athlete does jumping jacks to warm up": 2.0,
    "A lifter squats down and rises": 3.0,
    "A boy jumps for joy": 2.0,
    "A traveller sits down on a bench": 4.0,
    "A sentry walks around in a circle": 6.0,
}
ACTIONS = (
    "A fighter kicks at a door",
    "A fan jumps up in the air",
    "A butler bows to a guest",
    "A farmer picks up a stone",
    "A tourist waves at a bus",
    "A pitcher throws a ball",
    "A clerk walks a few steps ahead",
    "A soldier turns to the left",
)
STYLES = ("", "like a zombie", "limping on a hurt leg")
_RIGS = ("ue5_manny", "mixamo_xbot", "metahuman_m_med_nrw", "vroid")
_BVH_FILES = ("accad_walk", "character_creator_walk", "cmu_motionbuilder", "mixamo_names", "pymo_walk", "rokoko_dance")


@dataclass(frozen=True, eq=False)
class Result:
    group: str
    name: str
    clip: Clip
    figures: Figures


@dataclass(frozen=True)
class Bench:
    run: Callable[[Request], Path]  # gives the take's NPZ
    data: Path
    seed: int

    @cached_property
    def rigs(self) -> list[Humanoid]:
        return [open_character(self.data / "rigs" / f"{name}.json").humanoid for name in _RIGS]

    def take(self, prompt: str, seconds: float, **fields: object) -> Path:
        return self.run(parse_request({"prompt": prompt, "duration": seconds, "seed": self.seed} | fields))


def loops(bench: Bench) -> Iterator[Result]:
    for index, ((prompt, seconds), rig) in enumerate(zip(LOOPS.items(), cycle(bench.rigs))):
        plain_m_s = figures.movement_m_s(final_clip(bench.take(prompt, seconds)).clip, SOMA)
        take = bench.take(prompt, seconds, loop=True, in_place=bool((index + bench.seed) % 2))
        clip = final_clip(take).clip
        movement = {"movement_of_plain": figures.movement_m_s(clip, SOMA) / plain_m_s}
        yield Result("Loops on SOMA", prompt, clip, figures.loop_figures(clip, SOMA) | movement)
        for fps in (30, 24):
            clip = final_clip(take, rig, fps).clip
            yield Result(f"Loops on characters at {fps}", prompt, clip, figures.loop_figures(clip, rig))


def kimodo_loops(bench: Bench) -> Iterator[Result]:
    """Kimodo's own motion stands in for the first pass. A clip that would need a second is left out."""
    request = parse_request({"prompt": "Kimodo's", "duration": 2 + 0.5 * (bench.seed % 4), "loop": True})
    for path, rig in zip(sorted((bench.data / "kimodo-examples").glob("*/motion.npz")), cycle(bench.rigs)):

        def sample(plan: Plan, *_: float, path: Path = path) -> Clip:
            if plan.pins:
                raise LookupError
            return cut(soma.to_soma77(read_clip(path)), slice(plan.segments[0].frame_count))

        with suppress(LookupError):
            take = sampled_take(request, plan_of(request, np.zeros((1, 1))), sample)().as_played
            on_rig = SourceMotion(take, TakePins(), joins=TakeJoins(request, take)).at_rate(24).on(rig).clip
            for group, clip, on in ("on SOMA", take, SOMA), ("on characters at 24", on_rig, rig):
                yield Result(
                    f"Loops of Kimodo's examples {group}", path.parent.name, clip, figures.loop_figures(clip, on)
                )


def edits(bench: Bench) -> Iterator[Result]:
    examples = sorted((bench.data / "kimodo-examples").glob("*/motion.npz"))
    walks = [bench.take(prompt, 3, in_place=True) for prompt in list(LOOPS)[:3]]
    groups = {
        "Kimodo's examples": [open_original(path) for path in examples],
        "Those on characters at 24": [open_original(path, rig, 24) for path, rig in zip(examples, cycle(bench.rigs))],
        "BVH files": [open_original(bench.data / "bvh" / f"{name}.bvh") for name in _BVH_FILES],
        "In place on a character": [Original(_keys_only(final_clip(each, bench.rigs[0]).clip)) for each in walks],
    }
    prompts = cycle(np.roll(["", *ACTIONS, ""], bench.seed).tolist())
    for group, originals in groups.items():
        for index, original in enumerate(originals):
            other = originals[(index + 1) % len(originals)] if "character" not in group else original
            start_s = original.seconds * (0.2 + 0.05 * (bench.seed % 4))
            end_s = min(start_s + 2, 0.85 * original.seconds)
            for request in (
                clip_edits.redo(original, start_s, end_s, prompt=next(prompts), seed=bench.seed),
                clip_edits.extend(original, 2, prompt=next(prompts), seed=bench.seed),
                clip_edits.bridge(original, other, 1.2, seed=bench.seed),
            ):
                yield _edited(group, original, request, bench.run(request))


def _keys_only(clip: Clip) -> Clip:
    """As an editor's asset has it."""
    return Clip(clip.skeleton, clip.fps, clip.local_rotations, clip.local_translations_m)


def _edited(group: str, original: Original, request: Request, take: Path) -> Result:
    assert request.edit
    clip, on = final_clip(take, original.character).clip, original.humanoid
    canvas = request.edit.own or request.edit.soma
    start, stop, more = canvas.start, canvas.stop, canvas.stop < len(clip)
    kept_mm = figures.difference_mm(cut(clip, slice(start)), cut(original.clip, slice(start)))
    if more:
        after = original.clip if request.edit.kind == "redo" else unpack(canvas.clip)
        kept_mm = max(kept_mm, figures.difference_mm(*(cut(each, slice(stop, None)) for each in (clip, after))))
    seams = [start - 1, start, *([stop - 1, stop] if more else [])]
    found = figures.seam_figures(clip.positions_of_m(on.body.main_joints), seams) | {
        "kept_mm": kept_mm,
        "seam_skate_cm_s": figures.added_skate_cm_s(clip, on, start, stop),
        "skate_cm_s": float(figures.skate_cm_s(clip, on, slice(start, stop)).mean()),
        "movement_m_s": figures.movement_m_s(cut(clip, slice(start, stop)), on),
    }
    shown = cut(clip, slice(max(start - round(clip.fps / 2), 0), stop + round(clip.fps / 2)))
    return Result(f"Edits: {group}", f"{request.edit.kind} {original.name}: {request.prompt}", shown, found)


def poses(bench: Bench) -> Iterator[Result]:
    idle = bench.take("A shopkeeper stands idle, waiting", 2, loop=True)
    for index, (prompt, rig) in enumerate(zip(ACTIONS, cycle(bench.rigs))):
        original, in_place = open_original(idle, rig), bool((index + bench.seed) % 2)
        pose = pose_of(original)
        plain_m_s = figures.movement_m_s(final_clip(bench.take(prompt, 3)).clip, SOMA)
        take = bench.take(prompt, 3, start_pose=pose, end_pose=pose, in_place=in_place)
        for group, on, fps, stored in ("on SOMA", SOMA, None, pose.soma), ("on characters at 24", rig, 24, pose.own):
            assert stored
            clip = final_clip(take, None if on is SOMA else on, fps).clip
            joints_m = clip.positions_of_m(on.body.main_joints)
            held_m = np.concatenate([joints_m[:1], joints_m, joints_m[-1:]])
            ends_mm = (figures.difference_mm(*_alike(cut(clip, [end]), unpack(stored), on)) for end in (0, -1))
            found = figures.seam_figures(held_m, [1, len(clip)]) | {
                "pose_mm": max(ends_mm),
                "skate_cm_s": float(figures.skate_cm_s(clip, on, slice(None)).mean()),
                "movement_of_plain": figures.movement_m_s(final_clip(take).clip, SOMA) / plain_m_s,
            }
            yield Result(f"Poses {group}", prompt, clip, found)


def _alike(first: Clip, second: Clip, on: Humanoid) -> Iterator[Clip]:
    """Both as they stand on their roots; or, with none, on the floor under their hips."""
    for pose in (first, second):
        (place_m,), (heading_rad,) = root_track_of(pose, on)
        if on.root is None:
            left_m, right_m = pose.positions_of_m([leg.upper for leg in on.body.legs])[0]
            place_m, heading_rad = pose.positions_m[0, on.body.hips], np.arctan2(*(left_m - right_m)[::2])
        yield moved(moved(pose, -place_m * (1, 0, 1)), turns_rad=-heading_rad)


def locomotion(bench: Bench) -> Iterator[Result]:
    style, rig = STYLES[bench.seed % len(STYLES)], bench.rigs[bench.seed % len(bench.rigs)]
    fields = {"seed": bench.seed, "in_place": bench.seed % 2 == 1}
    for member in locomotion_set(style, (0.8, 1.5, 3.5, 5.5), range(-135, 181, 45), rig, "Move", **fields):
        take = bench.run(member.request)
        for fps in (30, 24):
            clip = final_clip(take, rig, fps).clip
            found = figures.loop_figures(clip, rig) | {"movement_m_s": figures.movement_m_s(clip, rig)}
            if member.speed_cm_s:
                found |= figures.gait_figures(clip, rig, member.speed_cm_s, member.direction_deg)
            else:
                found["idle_travel_m"] = float(np.linalg.norm(stride_m(with_travel(clip), rig.body.hips)))
            yield Result(f"Locomotion at {fps}", f"{member.name} {style}", clip, found)


TRIALS = {trial.__name__: trial for trial in (loops, kimodo_loops, edits, poses, locomotion)}
