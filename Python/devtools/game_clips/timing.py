"""What joining costs beside the model, in CPU time. A stand-in gives the model's part at once.

python -m devtools.game_clips.timing DATA
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from mocara.authoring.character_files import open_character
from mocara.authoring.clip_edits import Original, redo
from mocara.authoring.game.joining import TakeJoins
from mocara.authoring.pins.pinning import TakePins
from mocara.authoring.records.source_motion import SourceMotion
from mocara.authoring.request import Request, parse_request
from mocara.engine.plan import Plan, plan_of
from mocara.motion import soma
from mocara.motion.clip import Clip
from mocara.motion.formats import read_clip
from mocara.motion.frames import cut
from mocara.motion.joins import cycles
from mocara.retarget.character import Humanoid
from mocara.worker.shaping import sampled_take

T = TypeVar("T")


def timed(label: str, work: Callable[[], T]) -> T:
    start_s = time.thread_time()
    result = work()
    print(f"  {label:<28}{1000 * (time.thread_time() - start_s):8.0f} ms")
    return result


def made(request: Request, walk: Clip, rig: Humanoid) -> Clip:
    def sample(plan: Plan, *_: float) -> Clip:
        return cycles.lapped(walk, 0, np.arange(sum(segment.frame_count for segment in plan.segments)))

    take = timed("in the worker", lambda: sampled_take(request, plan_of(request, np.zeros((1, 1))), sample)()).as_played
    motion = SourceMotion(take, TakePins(), joins=TakeJoins(request, take) if request.loop or request.edit else None)
    return timed(f"on {len(rig.skeleton)} bones", lambda: motion.on(rig)).clip


def main(data: Path) -> None:
    walk = cut(soma.to_soma77(read_clip(data / "kimodo-examples" / "05_root_path" / "motion.npz")), slice(60, 240))
    walk = cycles.mended(walk, 0, cycles.stride_m(walk, 0))
    rig = open_character(data / "rigs" / "ue5_manny.json").humanoid
    SourceMotion(walk, TakePins()).on(rig)  # loads what is imported at its first use
    for seconds in (5, 60):
        asked = {"prompt": "A person walks", "duration": seconds}
        print(f"A plain take of {seconds} s")
        original = Original(made(parse_request(asked), walk, rig), rig)
        print("A loop")
        made(parse_request(asked | {"loop": True}), walk, rig)
        print("Redoing 2 s of the plain take, on the character")
        request = timed("the request", lambda: redo(original, 2, 4))  # noqa: B023
        print(f"  {'its size':<28}{len(request.model_dump_json()) / 1e6:8.1f} MB")
        made(request, walk, rig)


main(Path(sys.argv[1]))
