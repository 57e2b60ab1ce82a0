"""Paints shaded, anti-aliased capsules. All their pixels are worked out together, as one flat list."""

import numpy as np
from PIL import Image

from mocara.motion.arrays import Floats, Ints

_LIGHT = np.array([0.45, -0.62, 0.64], dtype=np.float32)  # x right, y down, z towards the viewer
_F = np.float32


def paint_capsules(image: Image.Image, ends_px: Floats, radii_px: Floats, colours_rgb: Ints, blend_px: float) -> None:
    """`ends_px` is `[C, 2, 3]`: x, y and nearness. Surfaces within about `blend_px` in depth melt together."""
    margin_px = radii_px[..., None] + 1
    low = np.clip((ends_px[..., :2] - margin_px).min(axis=1), 0, image.size).astype(int)
    high = np.clip((ends_px[..., :2] + margin_px).max(axis=1) + 1, 0, image.size).astype(int)
    (left, top), (right, bottom) = low.min(axis=0).tolist(), high.max(axis=0).tolist()
    capsule, x, y = _pixels_in(low, high)
    touched, cover, nearness_px, light = _surface(ends_px, radii_px, capsule, x, y)
    capsule, pixel = capsule[touched], (y[touched] - top) * (right - left) + x[touched] - left
    if not len(pixel):
        return
    rgb = np.repeat(colours_rgb.T.astype(_F), np.bincount(capsule, minlength=len(ends_px)), axis=1) * light

    # A soft maximum over depth stands in for sorting. It also hides the creases where capsules meet.
    count = (right - left) * (bottom - top)
    weight = np.exp(np.maximum((nearness_px - nearness_px.max()).astype(float) / blend_px, -600))
    solid = weight * (cover >= 1)
    total = np.bincount(pixel, solid, count)
    inside = np.flatnonzero(total > 0)
    layer = np.zeros((4, count), dtype=np.uint8)
    layer[3][inside] = 255

    # Edges in front of the solid surface are laid over it. On each pixel, the fullest is assigned last and stays.
    edges = np.flatnonzero((cover < 1) & (weight > total[pixel]))
    edges = edges[np.argsort((cover[edges] * 255).astype(np.uint8), kind="stable")]
    under = pixel[edges]
    share = np.where(total[under] > 0, cover[edges], 1)
    layer[3][under] = np.maximum(layer[3][under], cover[edges] * 255)
    for plane, values in zip(layer, rgb, strict=False):
        plane[inside] = np.bincount(pixel, solid * values, count)[inside] / total[inside]
        plane[under] = values[edges] * share + plane[under] * (1 - share)

    figure = Image.merge("RGBA", [Image.fromarray(plane.reshape(bottom - top, right - left)) for plane in layer])
    image.paste(figure, (left, top), figure)


def _pixels_in(low: Ints, high: Ints) -> tuple[Ints, Ints, Ints]:
    """The box, x and y of every pixel in boxes `[C, 2]`."""
    widths, heights = (high - low).T
    row_box = np.repeat(np.arange(len(low)), heights)
    row_y = np.arange(len(row_box)) + np.repeat(high[:, 1] - np.cumsum(heights), heights)
    row_widths = widths[row_box]
    x = np.arange(row_widths.sum()) + np.repeat(high[row_box, 0] - np.cumsum(row_widths), row_widths)
    return np.repeat(row_box, row_widths), x, np.repeat(row_y, row_widths)


def _surface(ends_px: Floats, radii_px: Floats, capsule: Ints, x: Ints, y: Ints) -> tuple[Ints, Floats, Floats, Floats]:
    """Which of the pixels their capsule touches, and for those the share covered, the nearness and the brightness."""
    starts, spans = ends_px[:, 0], ends_px[:, 1] - ends_px[:, 0]
    flat_px = np.hypot(spans[:, 0], spans[:, 1]).clip(min=1e-3)
    table = np.array([*starts.T, *spans.T, flat_px, radii_px[:, 0], radii_px[:, 1] - radii_px[:, 0]], dtype=_F)

    start_x, start_y, _, span_x, span_y, _, flat, radius, taper = np.repeat(
        table, np.bincount(capsule, minlength=len(starts)), axis=1
    )
    from_x, from_y = x.astype(_F) - start_x, y.astype(_F) - start_y
    foot = (from_x * span_x + from_y * span_y) / (flat * flat)
    along = np.clip(foot, 0, 1)
    radius = radius + along * taper
    cover = radius + _F(0.5) - np.sqrt((from_x - along * span_x) ** 2 + (from_y - along * span_y) ** 2)
    touched = np.flatnonzero(cover > 0)

    capsule, from_x, from_y, foot, radius = (array[touched] for array in (capsule, from_x, from_y, foot, radius))
    _, _, start_z, span_x, span_y, span_z, flat, _, _ = np.repeat(
        table, np.bincount(capsule, minlength=len(starts)), axis=1
    )
    # On a bone that points at the viewer, the ball that shows is further along than the one straight behind.
    bulge = np.sqrt(np.maximum(radius**2 - (from_x - foot * span_x) ** 2 - (from_y - foot * span_y) ** 2, 0))
    along = np.clip(foot + bulge * span_z / (flat * np.sqrt(flat**2 + span_z**2)), 0, 1)
    normal_x, normal_y = (from_x - along * span_x) / radius, (from_y - along * span_y) / radius
    normal_z = np.sqrt(np.maximum(1 - normal_x**2 - normal_y**2, 0))
    facing = np.clip(normal_x * _LIGHT[0] + normal_y * _LIGHT[1] + normal_z * _LIGHT[2], -1, 1)
    light = _F(0.26) + _F(0.16) * normal_z + _F(0.58) * (_F(0.5) + _F(0.5) * facing) ** 2
    nearness_px = start_z + along * span_z + normal_z * radius
    return touched, np.minimum(cover[touched], 1), nearness_px, light
