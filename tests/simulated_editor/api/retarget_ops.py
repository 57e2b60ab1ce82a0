"""The operations in an IK Retargeter's stack. Each controller stands for its operation too."""

from __future__ import annotations

from enum import auto

from tests.simulated_editor import process
from tests.simulated_editor.api.objects import Object, StructBase
from tests.simulated_editor.api.values import EnumBase, Name
from tests.simulated_editor.boundary import Property

__all__ = [
    "IKRetargetCurveRemapController",
    "IKRetargetFKChainsController",
    "IKRetargetIKChainsController",
    "IKRetargetOpControllerBase",
    "IKRetargetPelvisMotionController",
    "IKRetargetPelvisMotionOpSettings",
    "IKRetargetRootMotionController",
    "IKRetargetRootMotionOpSettings",
    "IKRetargetRunIKRigController",
    "RootMotionHeightSource",
    "RootMotionSource",
]


class IKRetargetOpControllerBase(Object):
    _enabled = True

    def __init__(self):
        super().__init__()
        self._rigs = {}  # by side


class IKRetargetPelvisMotionOpSettings(StructBase):
    scale_horizontal = Property(float, 1.0)
    _source_pelvis = _target_pelvis = Name()  # a script's new operation does not take them from the rigs


class IKRetargetPelvisMotionController(IKRetargetOpControllerBase):
    def __init__(self):
        super().__init__()
        self._settings = IKRetargetPelvisMotionOpSettings()

    def get_settings(self) -> IKRetargetPelvisMotionOpSettings:
        return self._settings

    def set_settings(self, settings: IKRetargetPelvisMotionOpSettings):
        self._settings = settings

    def set_source_pelvis_bone(self, source_pelvis_bone: Name):
        self._settings._source_pelvis = source_pelvis_bone

    def set_target_pelvis_bone(self, target_pelvis_bone: Name):
        self._settings._target_pelvis = target_pelvis_bone


class IKRetargetFKChainsController(IKRetargetOpControllerBase):
    def __init__(self):
        super().__init__()
        self._source_chains = {}  # by target chain


class IKRetargetIKChainsController(IKRetargetOpControllerBase):
    """Without goals and solvers, which the simulated rigs never have, this and Run IK Rig change nothing."""


class IKRetargetRunIKRigController(IKRetargetOpControllerBase):
    pass


class IKRetargetCurveRemapController(IKRetargetOpControllerBase):
    pass


class RootMotionSource(EnumBase):
    COPY_FROM_SOURCE_ROOT = auto()
    GENERATE_FROM_TARGET_PELVIS = auto()


class RootMotionHeightSource(EnumBase):
    COPY_HEIGHT_FROM_SOURCE = auto()
    SNAP_TO_GROUND = auto()


class IKRetargetRootMotionOpSettings(StructBase):
    root_motion_source = Property(RootMotionSource, RootMotionSource.COPY_FROM_SOURCE_ROOT)
    root_height_source = Property(RootMotionHeightSource, RootMotionHeightSource.COPY_HEIGHT_FROM_SOURCE)
    # The bones are settings too, so writing back a stale copy forgets them.
    _source_root = _target_root = _target_pelvis = Name()


class IKRetargetRootMotionController(IKRetargetOpControllerBase):
    def __init__(self):
        super().__init__()
        self._settings = IKRetargetRootMotionOpSettings()

    def get_settings(self) -> IKRetargetRootMotionOpSettings:
        return self._settings

    def set_settings(self, settings: IKRetargetRootMotionOpSettings):
        self._settings = settings

    def set_source_root_bone(self, source_root_bone: Name):
        self._settings._source_root = source_root_bone

    def set_target_root_bone(self, target_root_bone: Name):
        self._settings._target_root = target_root_bone

    def set_target_pelvis_bone(self, target_pelvis_bone: Name):
        self._settings._target_pelvis = target_pelvis_bone


def default_ops():
    kinds = [IKRetargetPelvisMotionController, IKRetargetFKChainsController]
    kinds += [IKRetargetIKChainsController] * (not process.at_least("5.8"))
    kinds += [IKRetargetRunIKRigController, IKRetargetRootMotionController]
    kinds += [IKRetargetCurveRemapController] * process.at_least("5.7")
    return [kind() for kind in kinds]
