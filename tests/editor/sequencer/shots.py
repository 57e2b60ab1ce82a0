"""An animator at work in Sequencer, through the menus and the console alone."""

import json
from dataclasses import dataclass, replace
from importlib import import_module

import numpy as np

from tests.editor import user
from tests.editor.stories import MANNY, problems

MESHES = {
    None: MANNY,
    "ue5_manny": "/Game/Real/SKM_Real",
    "metahuman_m_med_nrw": "/Game/MetaHumans/Ada/m_med_nrw_body",
    "mixamo_xbot": "/Game/Mixamo/XBot",
}
ARM_UP = {"upperarm_l": (0, 55, -35)}


@dataclass
class Animator:
    editor: object
    shot: object
    hero: object

    def on(self, hero):
        return replace(self, hero=hero, shot=hero.shot)

    def select(self):
        self.shot.select(self.hero)
        self.editor.tick()

    def menu(self):
        self.editor.tick()
        return user.menu(self.editor)

    def choose(self, label, *answers, at=None):
        """The titles of the dialogs that it opened."""
        self.select()
        if at is not None:
            self.shot.scrub(at)
        user.click(self.editor, label)
        return user.answering(self.editor, *answers)

    def type(self, command):
        self.select()
        self.editor.console(f"py Mocara.{command}")
        user.settle(self.editor)

    def set_options(self, **options):
        self.choose("Track Settings…", options)

    def add_sections(self, *sections):
        """Each is a start, an end and a prompt. They are trimmed by hand."""
        for start, end, prompt in sorted(sections):
            self.type(f"AddSection({prompt!r}, frame={start})")
            (added,) = self.editor.sequencer.selection
            added.set_range(start, end)

    def generate(self, *answers):
        self.choose("Generate with Kimodo", *answers)
        assert self.job.status == "done", self.editor.log

    @property
    def track(self):
        self.select()
        body = import_module("mocara.editor.sequencer.selection").required()
        return import_module("mocara.editor.sequencer.track").Track(body)

    @property
    def job(self):
        return import_module("mocara.editor.job_list").rows[-1]

    @property
    def record(self):
        return json.loads(self.job.record.read_bytes())

    @property
    def problems(self):
        return problems(self.editor)

    def sections_of(self, kind):
        return [each for track in self.hero.tracks(getattr(self.editor.unreal, kind)) for each in track.get_sections()]

    def miss_cm(self, wanted_cm, frames, bones):
        """How far these bones are now, in the world, from `wanted_cm`, which an earlier `world_cm(frames)` gave."""
        now_cm = self.hero.world_cm(frames)
        return max(np.linalg.norm(now_cm[bone] - wanted_cm[bone], axis=-1).max() for bone in bones)
