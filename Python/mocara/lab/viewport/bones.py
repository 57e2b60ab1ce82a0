"""The bones that can be picked: which one a pixel means, and how they are drawn."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QImage, QPainter

from mocara.lab import theme
from mocara.lab.viewport import paths
from mocara.lab.viewport.camera import NEAR_M, Lens, to_point
from mocara.lab.viewport.take import Posed
from mocara.motion.arrays import Ints
from mocara.motion.skeleton import Skeleton

_LINK = theme.faded(theme.INPUT, 0.75)
_REACH_PX = 8
_DOT_PX, _SPRITE_PX = 3.2, 12


@dataclass(frozen=True)
class Pickable:
    labels: Mapping[int, str] = field(default_factory=dict)
    movable: Collection[int] = ()
    colours: Mapping[int, str] | None = None  # If given, a bone that has none is drawn small and dim.


class Bones:
    """Those of `pickable` that a skeleton has."""

    def __init__(self, skeleton: Skeleton, pickable: Pickable) -> None:
        self.joints = np.array(sorted(joint for joint in pickable.labels if joint < len(skeleton)), dtype=int)
        self.owners: Ints = np.full(len(skeleton), -1)  # for every joint, the nearest pickable one at or above it
        for joint, parent in enumerate(skeleton.parents):
            self.owners[joint] = joint if joint in pickable.labels else self.owners[parent] if parent >= 0 else -1
        parents = np.array(skeleton.parents)[self.joints]
        links = np.stack([np.where(parents < 0, -1, self.owners[parents]), self.joints], axis=1)
        links = links[links[:, 0] >= 0]
        colours = dict.fromkeys(pickable.labels, theme.TEXT_BRIGHT) if pickable.colours is None else pickable.colours
        strong = np.isin(links[:, 1], list(colours))
        self._links, self._faint_links = links[strong], links[~strong]
        self._dots: dict[str | None, list[int]] = {None: []}
        for joint in self.joints.tolist():
            self._dots.setdefault(colours.get(joint), []).append(joint)

    def joint_at(self, at_px: complex, lens: Lens, posed: Posed) -> int | None:
        """The one whose dot is nearest, within reach. Of several in one place, a coloured one."""
        joints_px, depths_m = lens.project(posed.positions_m[self.joints])
        gaps_px = np.where(depths_m > NEAR_M, np.abs(joints_px - at_px), np.inf)
        gaps_px += np.isin(self.joints, self._dots[None]) * 0.5
        return int(self.joints[gaps_px.argmin()]) if (gaps_px < _REACH_PX).any() else None

    def paint(self, painter: QPainter, lens: Lens, posed: Posed) -> None:
        faint_px, links_px = (lens.project_lines(posed.positions_m[each]) for each in (self._faint_links, self._links))
        paths.hairline(painter, paths.polylines(faint_px)[0], theme.faded(theme.TEXT, 0.3))
        paths.wide_lines(painter, links_px, 2, _LINK)
        for colour, joints in self._dots.items():
            paint_dots(painter, lens, posed, joints, colour or theme.TEXT, _DOT_PX if colour else 1.8)


def paint_dots(painter: QPainter, lens: Lens, posed: Posed, joints: list[int], colour: str, radius_px: float) -> None:
    if joints:
        dot = _dot(colour, radius_px, painter.device().devicePixelRatioF())
        joints_px, depths_m = lens.project(posed.positions_m[joints])
        for corner_px in (joints_px[depths_m > NEAR_M] - (1 + 1j) * _SPRITE_PX / 2).tolist():
            painter.drawImage(to_point(corner_px), dot)


@cache
def _dot(colour: str, radius_px: float, ratio: float) -> QImage:
    side_px = math.ceil(_SPRITE_PX * ratio)
    image = QImage(side_px, side_px, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(theme.INPUT))
        painter.setBrush(QColor(colour))
        painter.drawEllipse(QPointF(_SPRITE_PX / 2, _SPRITE_PX / 2), radius_px + 0.5, radius_px + 0.5)
    return image
