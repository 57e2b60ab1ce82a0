"""Generate with Kimodo: from a character's tracks to a take that plays on it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import unreal

from mocara.authoring.forms.job_row import JobRow
from mocara.authoring.records.source_motion import read_source_motion
from mocara.authoring.sequencer import layers
from mocara.authoring.sequencer.blocking import Blocking
from mocara.authoring.sequencer.shot import Shot, plan_shot
from mocara.editor import assets, dialogs, dispatcher, generate, job_list, log
from mocara.editor.clip_import import Destination
from mocara.editor.dispatcher import CancelledError, Steps, in_background
from mocara.editor.meshes import Character
from mocara.editor.project import Project
from mocara.editor.retargeter_pair import Pair
from mocara.editor.sequencer import editing, results, slots
from mocara.editor.sequencer.animating import Animating
from mocara.editor.sequencer.body import Body, focused
from mocara.editor.sequencer.reverse import through_retargeter
from mocara.editor.sequencer.sampling import sample
from mocara.editor.sequencer.track import Track
from mocara.editor.target_mesh import character_of
from mocara.motion.clip import Clip
from mocara.runtime.client import Json
from mocara.runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class _Prepared:
    """All that a job needs of the sequence, which may be changed or closed from here on."""

    shot: Shot
    blocking: Blocking
    character: Character
    pair: Pair
    staged: Callable[[Clip], Clip]


def generate_take(project: Project, body: Body) -> Steps[None]:
    track = Track(body)
    track.check_editable()
    track.settings(strict=True)
    yield from _ask_for_prompts(track)
    prompt = " | ".join(" ".join(section.prompt.split()) for section in track.sections())
    with job_list.listed(JobRow(body.label, prompt, stage="Reading the sequence")) as row:
        dispatcher.start(dialogs.show_monitor())
        prepared = yield from _prepare(project, track)
        shot, blocking = prepared.shot, prepared.blocking
        row.mesh_path = assets.path_of(prepared.character.mesh)
        address, seed = track.body.address, shot.request["seed"]
        row.use_seed = lambda: dispatcher.start(editing.use_seed(*address, seed))
        take = yield from generate.run_job(project, (yield from _request(project, prepared, row)), row)
        destination = Destination(prepared.character, prepared.pair.forward, prepared.staged)
        imported = yield from generate.import_take(project, take, row, destination, blocking.describe)
        for miss in blocking.paths.misses(take.best.metrics.pins):
            row.missed_pins.append(miss)
            log.warn(miss)
        try:
            _place(track, prepared, imported.sequence)
        except InputError as error:
            row.stage = f"Not placed. {error} The take is {assets.path_of(imported.sequence)}, and is in the history."
            log.warn(row.stage)
        else:
            log.say(f"The take plays on {row.character} over frames {shot.first}\N{EN DASH}{shot.last}.")


def _ask_for_prompts(track: Track) -> Steps[None]:
    if not track.sections():
        raise InputError(f"{track.body.label} has no prompt sections. Choose Add Section.")
    while empty := [each for each in track.sections() if not each.prompt.strip()]:
        section, sections = empty[0], track.sections()
        title = f"Prompt for section {sections.index(section) + 1} of {len(sections)} ({section.frames})"
        if not ((prompt := (yield from dialogs.ask_prompt(title))) and prompt.strip()):
            raise CancelledError("Nothing was generated, since every section needs a prompt.")
        editing.store_prompt(track, section, prompt)


def _prepare(project: Project, track: Track) -> Steps[_Prepared]:
    yield from assets.wait_until_usable()
    character = yield from character_of(project, focused(track.body).spawned()[1])
    if not all(pair := slots.in_slots(track.settings())):
        found = yield from slots.detect(project, character)
        pair = pair.filled_from(found)
    key_frames = (yield from editing.key_frames(track)) if track.settings().use_control_rig else []
    settings, body = track.settings(strict=True), focused(track.body)
    shot = plan_shot(track.sections(), track.pin_marks(), key_frames, settings, track.rate)
    for slot, asset, needed in (("Forward", pair.forward, True), ("Reverse", pair.reverse, shot.pins)):
        if needed and asset is None:
            raise InputError(f"{body.label} has no {slot} Retargeter. {slots.ADVICE}")
    animating = Animating(body, settings)
    for layer in layers.polish(animating.layers, settings):
        name = animating.tracks[layer.name].get_display_name()
        log.say(f"{name} is layered over the result, so it stays on top of the new take and its keys are not pins.")
    for layer in layers.unused_rigs(animating.layers, settings, shot.frames) if shot.follows_blocking else ():
        name = animating.tracks[layer.name].get_display_name()
        log.warn(f"A section of {name} is switched off, so its keys are not pins. Make it active to use them.")
    samples, fingers = yield from sample(body, character, shot, settings)
    blocking = yield from in_background(lambda _: Blocking(shot, character.humanoid, samples))
    for note in shot.notes + blocking.notes:
        log.warn(note)
    for hint in blocking.hints:
        log.say(hint)
    return _Prepared(
        shot, blocking, character, pair, lambda clip: blocking.in_shot(fingers.over(clip) if fingers else clip)
    )


def _request(project: Project, prepared: _Prepared, row: JobRow) -> Steps[Json]:
    blocking, character, scouted = prepared.blocking, prepared.character, None
    if blocking.needs_scouting:
        rough = yield from in_background(lambda _: blocking.scouting_request())
        path = (yield from generate.run_job(project, rough, row)).best_file
        scouted = yield from in_background(lambda _: read_source_motion(path).transferred(character.humanoid))
    pinned = yield from in_background(lambda _: blocking.pinned(scouted))
    if prepared.pair.reverse:
        pinned = yield from through_retargeter(project, pinned, character, prepared.pair.reverse)
    return (yield from in_background(lambda _: blocking.request(pinned)))


def _place(track: Track, prepared: _Prepared, take: unreal.AnimSequence) -> None:
    track.check_editable()
    with suppress(InputError):  # if it is still open, it may have a rig on a new binding by now
        track = Track(body) if (body := focused(track.body)).is_spawned else track
    settings, shot = track.settings(), prepared.shot
    if track.rate != shot.rate:
        raise InputError("The sequence's frame rate was changed meanwhile.")
    pair = slots.in_slots(settings).filled_from(prepared.pair)
    # A section of the animator's that takes over on the last frame shows that pose itself, and so can stay on.
    goes_on = any(layer.start == shot.last for layer in layers.poses(Animating(track.body, settings).layers, settings))
    results.place(track, take, shot.first, shot.last if goes_on else shot.end, slots.filled(settings, pair))
