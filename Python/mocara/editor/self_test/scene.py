"""A scratch sequence that spawns the test figure, so that the level gains no actor. Each check has its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import unreal

from mocara.authoring.sequencer.marks import FULL_BODY
from mocara.authoring.sequencer.sections import Section
from mocara.authoring.sequencer.settings import TrackSettings
from mocara.authoring.sequencer.shot import plan_shot
from mocara.editor import assets, meshes
from mocara.editor.dispatcher import Steps
from mocara.editor.meshes import Character
from mocara.editor.self_test.bench import Bench, Written
from mocara.editor.self_test.between_ticks import between_ticks
from mocara.editor.self_test.claims import SkippedError, comes_true, expect
from mocara.editor.sequencer import results, sampling
from mocara.editor.sequencer.body import Body, Sequencer, body_of
from mocara.editor.sequencer.track import Track
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.unreal_space import positions_to_unreal_cm
from mocara.runtime.errors import MocaraError

# Neither the rate nor the start is a default, so that a frame taken in the wrong unit shows.
RATE, START, FIRST, LAST, END = Fraction(24), 100, 110, 140, 220
INNER_SECONDS = 1  # how much of a sub-sequence its parent plays, from FIRST
TOLERANCE_CM = 1.0
_WATCHED = "pelvis", "hand_l", "foot_r"


@dataclass(frozen=True, eq=False)
class Scene:
    sequence: unreal.LevelSequence
    binding: unreal.MovieSceneBindingProxy
    figure: Character

    @property
    def body(self) -> Body:
        _require_focus(self.sequence)
        if (body := body_of(self.sequence, self.binding)) is None:
            raise MocaraError("The figure's binding does not lead to its mesh.")
        return body

    @property
    def track(self) -> Track:
        return Track(self.body)

    def scrub(self, frame: int) -> Steps[None]:
        _require_focus(self.sequence)
        time = unreal.FrameTime(unreal.FrameNumber(frame))
        Sequencer.set_local_position(unreal.MovieSceneSequencePlaybackParams(time))
        Sequencer.force_update()
        yield from settle()
        _require_focus(self.sequence)

    def place(self, take: Written, first: int = FIRST, last: int = LAST) -> None:
        results.place(track := self.track, take.sequence, first, last, track.settings())

    def shown_cm(self, *frames: int) -> Steps[Floats]:
        """`[frames, bones, 3]`: where the viewport has the watched bones, in the component's space."""
        rows = []
        for frame in frames:
            yield from self.scrub(frame)
            rows.append(sockets_cm(self.body.spawned()[0]))
        return np.array(rows)

    def sampled_cm(self, *frames: int) -> Steps[Floats]:
        """The same as Generate reads it, for pins on these frames of a shot that runs from the first to the last."""
        track = self.track
        sections, marks = [Section(frames[0], frames[-1], "A person marches")], dict.fromkeys(frames, FULL_BODY)
        shot = plan_shot(sections, marks, [], track.settings(), track.rate)
        samples, _ = yield from sampling.sample(track.body, self.figure, shot, track.settings())
        return watched_cm(samples.poses)[samples.places([frame - frames[0] for frame in frames])]


def new_scene(bench: Bench, rate: Fraction = RATE, *, inside_another: bool = False) -> Steps[Scene]:
    """Open, with the focus and with Mocara's tracks."""
    figure = yield from bench.figure()
    sequence = new_sequence(bench, rate, START, END)
    root, sub_section = _parent_of(bench, sequence) if inside_another else (sequence, None)
    yield from bench.workspace.open(root)

    def spawn() -> Scene:
        _require_focus(root)
        if sub_section:
            Sequencer.focus_level_sequence(sub_section)
            expect(Sequencer.get_focused_level_sequence() == sequence, "Sequencer did not go into the sub-sequence.")
        editor = unreal.get_editor_subsystem(unreal.LevelSequenceEditorSubsystem)
        assert editor
        return Scene(sequence, editor.add_spawnable_from_instance(sequence, figure.mesh), figure)

    scene = yield from between_ticks(spawn)
    yield from scene.scrub(FIRST + 1)
    spawned = yield from comes_true(lambda: Sequencer.get_bound_objects(sequence.get_binding_id(scene.binding)))
    expect(spawned, "Sequencer did not spawn the figure.")
    scene.track.add_missing(TrackSettings())
    return scene


def new_sequence(bench: Bench, rate: Fraction, start: int, end: int) -> unreal.LevelSequence:
    with assets.building(unreal.LevelSequence, unreal.LevelSequenceFactoryNew(), bench.folder, "LS_Check") as sequence:
        sequence.set_display_rate(unreal.FrameRate(*rate.as_integer_ratio()))
        sequence.set_playback_end(end)
        sequence.set_playback_start(start)
    return sequence


def _parent_of(bench: Bench, inner: unreal.LevelSequence) -> tuple[unreal.LevelSequence, unreal.MovieSceneSubSection]:
    parent = new_sequence(bench, Fraction(30), 0, 400)
    section = parent.add_track(unreal.MovieSceneSubTrack.static_class()).add_section()
    assert isinstance(section, unreal.MovieSceneSubSection)
    section.set_sequence(inner)
    section.set_range(45, 45 + 30 * INNER_SECONDS)
    options, ticks = section.parameters, inner.get_tick_resolution()
    options.start_frame_offset = unreal.FrameNumber(round((FIRST - START) / RATE * ticks.numerator))
    section.set_editor_property("parameters", options)
    return parent, section


def _require_focus(sequence: unreal.LevelSequence) -> None:
    """Sequencer's calls go to whichever sequence has it, which must never be the user's."""
    if Sequencer.get_focused_level_sequence() != sequence:
        raise SkippedError("Another sequence was opened during the check.")


def settle() -> Steps[None]:
    """A mesh takes its pose on a later tick."""
    for _ in range(3):
        yield


def sockets_cm(component: unreal.SkeletalMeshComponent) -> Floats:
    space = unreal.RelativeTransformSpace.RTS_COMPONENT
    sockets = (component.get_socket_transform(unreal.Name(bone), space) for bone in _WATCHED)
    return np.array([meshes.xyz(socket.translation) for socket in sockets])


def watched_cm(clip: Clip) -> Floats:
    names = [name.lower() for name in clip.skeleton.joint_names]  # a Name keeps the case that it first had
    return positions_to_unreal_cm(clip.positions_m[:, list(map(names.index, _WATCHED))])


def take_cm(take: Written, frames_in: Sequence[float]) -> Floats:
    """That many display frames after its start."""
    return watched_cm(take.clip.poses_at(np.array(frames_in) * take.clip.fps / float(RATE)))


def expect_near(found_cm: Floats, wanted_cm: Floats) -> str:
    errors_cm = np.linalg.norm(found_cm - wanted_cm, axis=-1).max(axis=-1)
    listed = ", ".join(f"{error:.2f}" for error in errors_cm)
    return expect(errors_cm.max() <= TOLERANCE_CM, f"The worst bone of each frame tried was off by {listed} cm.")


def key_channel(section: unreal.MovieSceneSection, values: dict[int, float], *name_parts: str) -> None:
    """Linear keys, by frame, on the first channel with all of these in its name."""
    for channel in section.get_all_channels():
        if all(part in str(channel.channel_name).lower() for part in name_parts):
            assert isinstance(channel, unreal.MovieSceneScriptingFloatChannel | unreal.MovieSceneScriptingDoubleChannel)
            for frame, value in values.items():
                channel.add_key(
                    unreal.FrameNumber(frame), value, interpolation=unreal.MovieSceneKeyInterpolation.LINEAR
                )
            return
    names = [str(channel.channel_name) for channel in section.get_all_channels()]
    raise MocaraError(f"No channel has {name_parts} in its name. The first are {names[:12]}.")
