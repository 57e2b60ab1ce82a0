"""The scratch assets that checks share. Each is made when it is first needed, and none is ever saved."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import unreal

from mocara.editor import animation, assets, meshes, retargeter_pair, source_mesh
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.meshes import Character
from mocara.editor.project import Project
from mocara.editor.self_test.claims import SkippedError
from mocara.editor.self_test.workspace import Workspace
from mocara.motion.clip import Clip
from mocara.motion.unreal_space import tracks_to_unreal
from mocara.retarget import trial_figure
from mocara.retarget.recognition import recognise
from mocara.runtime.errors import MocaraError
from mocara.runtime.settings import Settings

T = TypeVar("T")


class Written(NamedTuple):
    sequence: unreal.AnimSequence
    clip: Clip  # its keys


class _NeverSaver(assets.Saver):
    """Nor does it count what it is given among the assets that takes depend on."""

    def save(self, asset: unreal.Object) -> None:
        pass


class Bench:
    def __init__(self, project_dir: Path) -> None:
        self.workspace, self.saver = Workspace(), _NeverSaver(enabled=False)
        self._project_dir = project_dir
        self._made: dict[str, Any] = {}

    @cached_property
    def folder(self) -> str:
        return assets.free_folder(f"{assets.SCRATCH}/SelfTest")

    @cached_property
    def project(self) -> Project:
        settings = replace(Settings(), auto_save_generated=False, generated_path=self.folder, retarget_path=self.folder)
        return Project(self._project_dir, settings)

    def soma(self) -> Steps[Character]:
        return self._once("the SOMA mesh", lambda: source_mesh.find_or_import(self.folder, self.saver))

    def figure(self) -> Steps[Character]:
        return self._once("the test figure", self._import_figure)

    def retargeters(self) -> Steps[retargeter_pair.Pair]:
        yield from self.soma()
        given = (yield from self.figure()), self.folder, self.project.settings, self.saver
        return (yield from self._once("the retargeters", lambda: retargeter_pair.build_pair(*given)))

    def take(self) -> Steps[Written]:
        """The figure marching forwards. Checks only read it."""
        return self._once("a written animation", lambda: self.new_animation(travelling=True))

    def new_animation(self, *, travelling: bool) -> Steps[Written]:
        figure = yield from self.figure()
        factory = animation.factory_for(figure.mesh)
        with assets.building(unreal.AnimSequence, factory, self.folder, "AS_Figure") as sequence:
            fps = animation.frame_rate(sequence)
            clip = trial_figure.marching_figure(figure.humanoid, fps, travelling=travelling)
            yield from self.write(sequence, clip)
            animation.set_mesh(sequence, figure.mesh)
            assets.set_tags(sequence, {assets.IN_SHOT: "1"})
        return Written(sequence, clip)

    def write(self, sequence: unreal.AnimSequence, clip: Clip) -> Steps[None]:
        figure = yield from self.figure()
        tracks = list(tracks_to_unreal(clip, range(len(clip.skeleton)), figure.scales))
        yield from animation.write_tracks(sequence, figure, tracks, len(clip))

    def let_go(self) -> None:
        for path in unreal.EditorAssetLibrary.list_assets(self.folder):
            assets.let_go_if_scratch(unreal.EditorAssetLibrary.load_asset(path))

    def _once(self, what: str, make: Callable[[], Steps[T]]) -> Steps[T]:
        """A failure is that of the first check to ask. Later ones are skipped."""
        if what not in self._made:
            self._made[what] = None
            self._made[what] = yield from make()
        made: T | None = self._made[what]
        if made is None:
            raise SkippedError(f"It needs {what}, which an earlier check could not make.")
        return made

    def _import_figure(self) -> Steps[Character]:
        glb = yield from in_background(lambda _: trial_figure.trial_file())
        imported = source_mesh.import_glb(glb, folder := f"{self.folder}/Figure")
        if (mesh := next((asset for asset in imported if isinstance(asset, unreal.SkeletalMesh)), None)) is None:
            raise MocaraError("The editor imported no skeletal mesh.")
        # Writing curves and markers would change a skeleton that lies elsewhere.
        if not assets.is_in(assets.path_of(mesh.skeleton), folder):
            raise MocaraError("The editor put the mesh on a skeleton that the project already had.")
        skeleton, scales = meshes.read_skeleton(mesh)
        return Character("Figure", mesh, (yield from in_background(lambda _: recognise(skeleton))), scales)
