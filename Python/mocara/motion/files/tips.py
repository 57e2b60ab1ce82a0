"""Where a skeleton's last bones end, which a BVH file gives as End Sites."""

from dataclasses import dataclass

import numpy as np

from mocara.motion.arrays import Floats
from mocara.motion.skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class TippedSkeleton(Skeleton):
    """Tips are not joints, but they may be all that a file says of a foot, a hand or the head."""

    tip_offsets_m: Floats  # [J, 3], in the joint's own axes; zero where there is none


def tip_offsets_m(skeleton: Skeleton) -> Floats:
    """`[J, 3]` for any skeleton."""
    return skeleton.tip_offsets_m if isinstance(skeleton, TippedSkeleton) else np.zeros((len(skeleton), 3))
