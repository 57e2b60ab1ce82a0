"""Real takes against timid copies of themselves: `python -m devtools.ranking_report FOLDER... [RIG...]`.

Each FOLDER is searched for NPZ takes. For each RIG, the CPU time to rank 16 takes and to find gameplay data is given.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from mocara.authoring.character_files import open_character
from mocara.motion import rotations, soma
from mocara.motion.body import soma_body
from mocara.motion.clip import Clip
from mocara.motion.formats import read_clip
from mocara.motion.frames import cut
from mocara.motion.gameplay_data import gameplay_data
from mocara.motion.quality.metrics import measure
from mocara.motion.quality.ranking import TakeFigures, rank
from mocara.motion.quality.take_figures import take_figures
from mocara.retarget.finishing import retarget
from mocara.retarget.source import SOMA, on_soma

_BODY = soma_body(soma.SOMA77)


def figures(clip: Clip) -> TakeFigures:
    return take_figures(clip, _BODY, measure(clip, _BODY))


def shrunk(clip: Clip, share: float) -> Clip:
    """Every movement away from the first pose is that much smaller."""
    turns = rotations.slerp(clip.local_rotations[:1], clip.local_rotations, np.full((len(clip), 1), share))
    places_m = clip.local_translations_m[:1] + share * (clip.local_translations_m - clip.local_translations_m[:1])
    return replace(clip, local_rotations=turns, local_translations_m=places_m)


def slowed(clip: Clip, share: float) -> Clip:
    return replace(clip.poses_at(share * np.arange(len(clip))), foot_contacts=None)


def main() -> None:
    paths, clips = list(map(Path, sys.argv[1:])), []
    for folder in filter(Path.is_dir, paths):
        clips = [on_soma(read_clip(path)) for path in sorted(folder.rglob("*.npz"))]
        contests = wins = smoother = 0
        for clip in clips:
            real = figures(clip)
            for copy in map(figures, (shrunk(clip, 0), shrunk(clip, 0.1), shrunk(clip, 0.4), slowed(clip, 0.4))):
                for count in (1, 15):
                    contests, smoother = contests + 1, smoother + (copy.jitter_m_s2 < real.jitter_m_s2)
                    wins += rank([*[copy] * count, real], "SOMA")[-1].place == 1
        print(f"{folder.name}: the real take wins {wins} of {contests}, though the copy jitters less in {smoother}")
    for rig in filter(Path.is_file, paths):
        humanoid, clip = open_character(rig).humanoid, clips[0]
        start_s = time.thread_time()
        for _ in range(16):
            finished = retarget(clip, SOMA, humanoid)
            take_figures(finished.clip, humanoid.body, finished.metrics)
        print(f"{rig.stem}: ranking 16 takes of {len(clip)} frames takes {time.thread_time() - start_s:.2f} s")
        for frames in (len(clip), 9000):
            long = cut(finished.clip, np.arange(frames) % len(clip))
            start_s = time.thread_time()
            gameplay_data(long, humanoid.body, root=humanoid.root, loop=False)
            print(f"{rig.stem}: gameplay data of {frames} frames takes {1000 * (time.thread_time() - start_s):.0f} ms")


if __name__ == "__main__":
    main()
