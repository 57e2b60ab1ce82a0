"""The menu's edits of a track. Each is one undo step, made after all that could fail or ask."""

from dataclasses import replace

from mocara.authoring.sequencer import layers, marks, sections
from mocara.authoring.sequencer.marks import ShotPin
from mocara.authoring.sequencer.sections import Section
from mocara.authoring.sequencer.settings import TrackSettings
from mocara.editor import assets, dialogs, log, retargeter_pair
from mocara.editor.dispatcher import Steps
from mocara.editor.project import Project
from mocara.editor.retargeter_pair import Pair
from mocara.editor.sequencer import slots, splines
from mocara.editor.sequencer.animating import Animating
from mocara.editor.sequencer.body import Body, body_at, body_of, focused
from mocara.editor.sequencer.track import Track
from mocara.editor.target_mesh import character_of
from mocara.runtime.errors import InputError


def add_track(project: Project, body: Body) -> Steps[None]:
    Track(body).check_editable()
    if body.has_track and body.has_pin_track:
        raise InputError(f"{body.label} has its Mocara track already.")
    settings = TrackSettings()
    if not body.has_track:
        try:
            settings = slots.filled(settings, (yield from _detected(project, body)))
        except InputError as error:  # the wizard can still name its bones
            log.warn(str(error))
    body = focused(body)
    with Track(body).editing("Add Track"):
        if not body.bindings:  # a MetaHuman whose Body is not yet in the sequence
            body = body_of(body.sequence, body.sequence.add_possessable(body.spawned()[0])) or body
        (track := Track(body)).add_missing(settings)
    _report_slots(track)


def detect_retargeters(project: Project, body: Body) -> Steps[None]:
    track = _editable(body)
    found = yield from _detected(project, body)
    track.write_settings(slots.filled(track.settings(), found))
    _report_slots(track)


def edit_settings(_: Project, body: Body) -> Steps[None]:
    track = _editable(body)
    yield from assets.wait_until_usable()
    paths = {path: actor.get_actor_label() for path, actor in splines.in_level().items()}
    title, retargeters = f"Mocara Track Settings: {body.label}", retargeter_pair.all_retargeter_paths()
    if edited := (yield from dialogs.edit_track_settings(title, shown := track.settings(), retargeters, paths)):
        track.write_settings(track.settings().with_edits(shown, edited))


def use_seed(sequence_path: str, binding_id: str, seed: int) -> Steps[None]:
    yield from assets.wait_until_usable()
    track = Track(body_at(sequence_path, binding_id))
    track.write_settings(replace(track.settings(), random_seed=False, fixed_seed=seed))
    log.say(f"{track.body.label} now has the Fixed Seed {seed}.")


def use_spline(_: Project, body: Body, actor_path: str) -> Steps[None]:
    track = _editable(body)
    splines.points_m(actor_path)  # refuses one that cannot be used
    track.write_settings(replace(track.settings(), root_path=actor_path))
    log.say(f"{body.label} will follow that spline. Track Settings can clear it.")
    yield from ()


def add_section(_: Project, body: Body, playhead: int, prompt: str) -> Steps[None]:
    track = _editable(body)
    new = sections.new_section(old := track.sections(), playhead, track.rate).with_prompt(prompt)
    track.write_sections([*old, new], "Add Section")
    yield  # Sequencer can select it only once it has drawn it
    track.select(new)


def edit_prompt(_: Project, body: Body, playhead: int, prompt: str | None) -> Steps[None]:
    track = _editable(body)
    section = _meant_section(track, playhead)
    if prompt is None:
        prompt = yield from dialogs.ask_prompt("Mocara Prompt", section.prompt)
    if prompt is not None and prompt != section.prompt:
        store_prompt(track, section, prompt)


def set_hand(_: Project, body: Body, playhead: int, hands: dict[str, str]) -> Steps[None]:
    track = _editable(body)
    section = _meant_section(track, playhead)
    _replace_section(track, section, section._replace(**hands), "Set Hand Pose")  # type: ignore[arg-type]
    yield from ()


def store_prompt(track: Track, old: Section, prompt: str) -> None:
    """The dialog does not block Sequencer, so the section may have changed since. What was typed is never lost."""
    checked = old.with_prompt(prompt).prompt
    try:
        if (found := sections.most_alike(track.sections(), old)) is None:
            raise InputError(f"The section at {old.frames} is gone.")
        _replace_section(track, found, found._replace(prompt=checked), "Edit Prompt")
    except InputError as error:
        raise InputError(f'{error} The prompt was not stored: "{prompt}"') from error


def _replace_section(track: Track, old: Section, new: Section, title: str) -> None:
    track.write_sections([new if section == old else section for section in track.sections()], title)


def add_sections_between_keys(_: Project, body: Body) -> Steps[None]:
    track = _editable(body)
    if not (frames := (yield from key_frames(track))):
        raise InputError(f"{body.label} has no Control Rig keys. Key some poses first.")
    if old := track.sections():
        question = f"Replace the {len(old)} sections of {body.label}, and their prompts?"
        if not (yield from dialogs.confirm("Add Prompts Between Control Rig Keyframes", question)):
            return
    track.write_sections(sections.between_keys(frames, range(*track.playback)), "Add Prompts Between Keyframes")


def key_frames(track: Track) -> Steps[list[int]]:
    """The animator's own, whether their poses are showing or hidden for a result."""
    animating = Animating(track.body, settings := track.settings())
    return (yield from animating.key_frames(layers.poses(animating.layers, settings)))


def pin(_: Project, body: Body, part: str, frame: int) -> Steps[None]:
    _add_pin(_editable(body), ShotPin(part, frame, frame))
    yield from ()


def hold(_: Project, body: Body, part: str, playhead: int, chosen: tuple[int, int] | None) -> Steps[None]:
    """Over the selection range, or else from the playhead to the next Control Rig key or the section's end."""
    track = _editable(body)
    if chosen is None:
        later = [frame for frame in (yield from key_frames(track)) if frame > playhead]
        section = sections.under(track.sections(), playhead)
        if not (ends := later[:1] or ([section.end] if section else [])):
            raise InputError("Set the frames to hold as Sequencer's selection range, with the I and O keys.")
        chosen = playhead, ends[0]
    _add_pin(track, ShotPin(part, *chosen))


def unpin(_: Project, body: Body, frame: int) -> Steps[None]:
    track = _editable(body)
    if (left := marks.without_pins(old := track.pin_marks(), frame)) == old:
        raise InputError(f"The Constraints track has nothing at frame {frame}. A Control Rig key is a pin by itself.")
    track.write_pin_marks(left, "Remove Pins")
    yield from ()


def _add_pin(track: Track, new: ShotPin) -> None:
    track.write_pin_marks(marks.with_pin(track.pin_marks(), new), f"Add {new}")
    log.say(f"Added a {new}.")
    if not (settings := track.settings()).use_control_rig:
        log.warn("Use Control Rig Constraints is off in Track Settings, so pins are not used.")
    elif layers.hides_poses(Animating(track.body, settings).layers, settings, new.first):
        log.warn("It pins your own pose on that frame, not the take that is showing. Choose Show Poses to see it.")


def _editable(body: Body) -> Track:
    track = Track(body)
    track.check_editable()
    track.settings()  # refuses a missing track, and a later Mocara's
    return track


def _meant_section(track: Track, playhead: int) -> Section:
    if section := track.selected_section() or sections.under(track.sections(), playhead):
        return section
    raise InputError("No prompt section is selected or under the playhead. Choose Add Section.")


def _detected(project: Project, body: Body) -> Steps[Pair]:
    yield from assets.wait_until_usable()
    character = yield from character_of(project, body.mesh or body.spawned()[1])
    return (yield from slots.detect(project, character))


def _report_slots(track: Track) -> None:
    settings, label = track.settings(), track.body.label
    if empty := settings.empty_slots:
        log.warn(f"{label} has no {' or '.join(empty)} Retargeter. Run the Retarget Wizard, or see Track Settings.")
    else:
        log.say(f"{label} uses {settings.forward_retargeter} and {settings.reverse_retargeter}.")
