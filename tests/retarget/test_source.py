from dataclasses import replace

import pytest

from mocara.motion.skeleton import Skeleton
from mocara.retarget.source import SOURCE_SKELETON, difference_from_source

SOURCE = Skeleton(*(getattr(SOURCE_SKELETON, field) for field in Skeleton.__dataclass_fields__))
NAMES = SOURCE.joint_names


def test_an_importer_may_change_case_and_the_order_of_siblings():
    order = list(range(len(SOURCE)))
    left, right = SOURCE.indices(["LeftEye", "RightEye"])
    order[left], order[right] = right, left
    names = tuple(NAMES[joint].upper() for joint in order)
    assert not difference_from_source(replace(SOURCE, joint_names=names, rest_offsets_m=SOURCE.rest_offsets_m[order]))


@pytest.mark.parametrize(
    ("change", "clause"),
    [
        ({"joint_names": ("A_ProxyTrueRootJoint", *NAMES[1:])}, "the bone a_proxytruerootjoint was added"),
        ({"joint_names": (*NAMES[:-1], "Zed")}, "the bone righttoeend was lost"),
        ({"parents": (*SOURCE.parents[:-1], 0)}, "the bone righttoeend has another parent"),
        ({"rest_offsets_m": SOURCE.rest_offsets_m / 100}, "the bone hips was moved or turned"),
        ({"rest_rotations": SOURCE.rest_rotations[:, [1, 2, 0]]}, "the bone root was moved or turned"),
    ],
)
def test_any_other_change_is_named(change, clause):
    assert difference_from_source(replace(SOURCE, **change)) == clause
