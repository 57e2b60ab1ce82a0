"""`Mocara.Generate` and `Mocara.FromPose`."""

from mocara.authoring.clip_edits import pose_of
from mocara.authoring.forms.game_forms import Values, request_fields
from mocara.authoring.forms.job_row import JobRow
from mocara.authoring.request import Request, parse_request
from mocara.editor.clip_import import Destination
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.game.originals import read_sequence
from mocara.editor.generate import Work, import_take, run_job
from mocara.editor.meshes import Character
from mocara.editor.project import Project
from mocara.editor.target_mesh import find_target


def generate(project: Project, values: Values) -> Steps[Work]:
    fields = request_fields(values) | {"duration": values["seconds"]}
    request = yield from in_background(lambda _: parse_request(fields))
    # A lone take is worth having on SOMA even in a project without a character.
    target = (yield from find_target(project, values["mesh"])) if values["mesh"] or values["takes"] > 1 else None
    return _work(project, request, target)


def from_pose(project: Project, values: Values) -> Steps[Work]:
    source = yield from read_sequence(project, values["clip"], values["mesh"])
    ends = ["start"] if values["loop"] else ["start", "end"] if values["meet"] == "both" else [values["meet"]]

    def ask() -> Request:
        pose = pose_of(source.original, values["pose_time"])
        poses = {f"{end}_pose": pose for end in ends}
        return parse_request(request_fields(values) | {"duration": values["seconds"]} | poses)

    return _work(project, (yield from in_background(lambda _: ask())), source.character)


def _work(project: Project, request: Request, target: Character | None) -> Work:
    def work(row: JobRow) -> Steps[None]:
        made = yield from run_job(project, request, row, target)
        yield from import_take(project, made, row, Destination(target))

    return work
