"""One picture of a clip at a given time: the figure on a floor, seen by a camera that follows it."""

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter
from scipy.ndimage import gaussian_filter1d

from mocara.motion import rotations
from mocara.motion.anatomy import Anatomy
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.pictures.mannequin import COLOURS_RGB, Mannequin
from mocara.motion.pictures.shading import paint_capsules
from mocara.motion.soma import facing_rad

BACKGROUND_RGB = (16, 19, 26)
FLOOR_RGB = (48, 55, 70)
GRID_RGB = (88, 99, 122)
TRAIL_RGB = (110, 226, 176)
SHADOW_RGB = (12, 14, 20)

_TURN_RAD = np.radians(-38)  # to the figure's right, so that it walks to the picture's right
_PITCH_RAD = np.radians(15)
_TRAIL_S = 8.0
_TRAIL_POINTS = 60
_SUN = np.array([-0.3, 0.22])  # How far a shadow falls to the right and away, per unit of height.
# In statures:
_DISTANCE = 3.2
_FLOOR_RADIUS = 1.9
_LAG = 0.15


class Stage:
    """Prepared for the given times only, so the cost hardly depends on the clip's length."""

    def __init__(self, clip: Clip, times_s: Floats, size_px: tuple[int, int], *, headroom_px: int = 0) -> None:
        self._clip, self._times_s, self._size_px = clip, times_s, size_px
        self._figure = figure = Mannequin.of(Anatomy.of_clip(clip))
        self._stature_m = figure.stature_m
        self._ends_m, positions_m = self._poses(times_s)

        turn_rad = _TURN_RAD
        if figure.thighs:
            left = rotations.unit(positions_m[:, figure.thighs[0]] - positions_m[:, figure.thighs[1]])
            left = left.mean(axis=0) + 0.2 * left[0]
            turn_rad += float(facing_rad(-left))
        right = np.array([np.cos(turn_rad), 0, -np.sin(turn_rad)])
        self._away = np.cross((0, 1, 0), right)
        back = np.array([0, np.sin(_PITCH_RAD), 0]) - np.cos(_PITCH_RAD) * self._away
        self._axes = np.stack([right, np.cross(right, back), back])  # right, down, towards the camera

        self._trail_times_s = np.linspace(0, (len(clip) - 1) / clip.fps, min(len(clip), 1500))
        self._trail_m = self._hips_m(self._trail_times_s) * (1, 0, 1)
        self._targets_m = self._follow()
        self._zoom_px, self._centre_px = self._frame(headroom_px)
        self._backdrop, self._fade = self._floor()

    def picture(self, index: int) -> Image.Image:
        """The scene at `times_s[index]`, in RGB."""
        image = self._backdrop.copy()
        ends_m, target_m = self._ends_m[index], self._targets_m[index]
        self._paint_lines(image, self._grid_m(target_m), target_m, GRID_RGB, 2)
        self._paint_shadow(image, ends_m, target_m)
        time_s = self._times_s[index]
        past_s = np.linspace(max(time_s - _TRAIL_S, 0), time_s, _TRAIL_POINTS)
        trail_m = np.stack([np.interp(past_s, self._trail_times_s, track) for track in self._trail_m.T], axis=-1)
        self._paint_lines(image, np.stack([trail_m[:-1], trail_m[1:]], axis=1), target_m, TRAIL_RGB, 5)

        ends_px, px_per_m = self._project(ends_m, target_m)
        radii_px = np.maximum(self._figure.radii_m * px_per_m, 0.7)
        blend_px = 0.004 * self._zoom_px / _DISTANCE
        paint_capsules(image, ends_px, radii_px, COLOURS_RGB[self._figure.colours], blend_px)
        return image

    def _poses(self, times_s: Floats) -> tuple[Floats, Floats]:
        """Capsule ends `[N, C, 2, 3]` and joints `[N, J, 3]`, between frames where need be."""
        clip = self._clip
        frames = np.minimum(times_s * clip.fps, len(clip) - 1)
        pairs = np.stack([np.floor(frames), np.ceil(frames)]).astype(int)
        posed = clip.skeleton.forward_kinematics(clip.local_rotations[pairs], clip.local_translations_m[pairs])
        before_m, after_m = self._figure.ends_m(*posed)
        return before_m + (after_m - before_m) * (frames % 1)[:, None, None, None], posed[1][0]

    def _hips_m(self, times_s: Floats) -> Floats:
        clip, joint = self._clip, self._figure.hips
        frames = np.rint(times_s * clip.fps).astype(int)
        hips_m = clip.local_translations_m[frames, joint]
        while (joint := clip.skeleton.parents[joint]) >= 0:
            hips_m = rotations.rotate(clip.local_rotations[frames, joint], hips_m)
            hips_m += clip.local_translations_m[frames, joint]
        return hips_m

    def _follow(self) -> Floats:
        """`[N, 3]`: the point on the floor that the camera keeps in view. It leaves the floor only for a climb."""
        middles_m = (self._ends_m.min(axis=(1, 2)) + self._ends_m.max(axis=(1, 2))) / 2
        lowest_m = self._ends_m[..., 1].min(axis=(1, 2))
        middles_m[:, 1] = lowest_m - np.clip(lowest_m, -0.15 * self._stature_m, 0.4 * self._stature_m)
        step_s = np.diff(self._times_s).mean() if len(self._times_s) > 1 else 0
        if not 0 < step_s < 0.2:
            return middles_m
        lag_m = gaussian_filter1d(middles_m, 0.35 / max(step_s, 0.01), axis=0, mode="nearest") - middles_m
        return middles_m + _LAG * self._stature_m * np.tanh(lag_m / (_LAG * self._stature_m))

    def _frame(self, headroom_px: int) -> tuple[float, Floats]:
        """The one zoom and centre at which every pose fits, with some floor below it."""
        slopes, _ = self._slopes(self._ends_m, self._targets_m[:, None, None])
        margin = 0.09 / _DISTANCE
        top = float(slopes[..., 1].min(initial=-0.2 / _DISTANCE)) - margin
        bottom = float(slopes[..., 1].max(initial=0.6 / _DISTANCE)) + margin
        width_px, height_px = self._size_px
        half_width = float(np.abs(slopes[..., 0]).max()) + margin
        zoom_px = min((height_px - headroom_px) / (bottom - top), width_px / 2 / half_width)
        return zoom_px, np.array([width_px / 2, (height_px + headroom_px - zoom_px * (top + bottom)) / 2])

    def _slopes(self, points_m: Floats, target_m: Floats) -> tuple[Floats, Floats]:
        """Right, down and nearness over the distance from the camera, and that distance."""
        seen_m = (points_m - target_m - (0, 0.5 * self._stature_m, 0)) @ self._axes.T
        middle_m = _DISTANCE * self._stature_m
        distances_m = np.maximum(middle_m - seen_m[..., 2], 0.2 * middle_m)
        seen_m[..., :2] *= (middle_m / distances_m)[..., None]
        return seen_m / middle_m, distances_m

    def _project(self, points_m: Floats, target_m: Floats) -> tuple[Floats, Floats]:
        """Pixels `[..., 3]` (x, y, nearness) and pixels per metre `[...]`."""
        slopes, distances_m = self._slopes(points_m, target_m)
        return slopes * self._zoom_px + (*self._centre_px, 0), self._zoom_px / distances_m

    def _floor(self) -> tuple[Image.Image, Image.Image]:
        """A pool of light that fades with distance from the figure, and that fade as a mask."""
        x, y = ((np.arange(size) - self._centre_px[axis]) / self._zoom_px for axis, size in enumerate(self._size_px))
        rays = x[None, :, None] * self._axes[0] + (y[:, None] * self._axes[1] - self._axes[2])[:, None]
        camera = _DISTANCE * self._axes[2] + (0, 0.5, 0)
        hits = camera + rays * (camera[1] / np.maximum(-rays[..., 1:2], 1e-3))
        fade = np.clip(1 - (hits[..., 0] ** 2 + hits[..., 2] ** 2) / _FLOOR_RADIUS**2, 0, 1) ** 2
        mask = Image.fromarray((fade * 255).astype(np.uint8))
        backdrop = Image.new("RGB", self._size_px, BACKGROUND_RGB)
        backdrop.paste(FLOOR_RGB, mask=mask)
        return backdrop, mask

    def _grid_m(self, target_m: Floats) -> Floats:
        """Lines `[L, 2, 3]` across the pool of light, half a metre apart for a person."""
        step_m = 0.5 * 2.0 ** np.round(np.log2(self._stature_m / 1.75))
        radius_m = _FLOOR_RADIUS * self._stature_m
        lines = []
        for across, along in ((0, 2), (2, 0)):
            sideways_m = np.arange(-radius_m, radius_m, step_m)
            sideways_m -= (sideways_m[0] + target_m[across]) % step_m
            line_m = np.tile(target_m * (1, 0, 1), (len(sideways_m), 2, 1))
            line_m[..., across] += sideways_m[:, None]
            line_m[..., along] += np.sqrt(np.maximum(radius_m**2 - sideways_m**2, 0))[:, None] * (-1, 1)
            lines.append(line_m)
        return np.concatenate(lines)

    def _paint_lines(
        self, image: Image.Image, lines_m: Floats, target_m: Floats, rgb: tuple[int, int, int], half_pixels: int
    ) -> None:
        """Drawn at twice the size, which smooths them."""
        near = np.linalg.norm(lines_m - target_m, axis=-1).max(axis=1) < 1.4 * _FLOOR_RADIUS * self._stature_m
        lines_px = self._project(lines_m[near], target_m)[0][..., :2]
        if box := self._box(lines_px, half_pixels):
            mask = Image.new("L", (2 * (box[2] - box[0]), 2 * (box[3] - box[1])))
            draw = ImageDraw.Draw(mask)
            for line in (2 * (lines_px - box[:2])).reshape(-1, 4).tolist():
                draw.line(line, 255, half_pixels)
            image.paste(rgb, box, ImageChops.multiply(mask.reduce(2), self._fade.crop(box)))

    def _paint_shadow(self, image: Image.Image, ends_m: Floats, target_m: Floats) -> None:
        fall = _SUN[0] * self._axes[0] + _SUN[1] * self._away - (0, 1, 0)
        thick = self._figure.radii_m[:, 0] > 0.2 * self._figure.radii_m.max()  # Fingers cast none.
        ends_px, px_per_m = self._project(ends_m[thick] + ends_m[thick, :, 1:2] * fall, target_m)
        widths_px = (self._figure.radii_m[thick] * px_per_m).mean(axis=1)
        if box := self._box(ends_px[..., :2], 14):
            mask = Image.new("L", (box[2] - box[0], box[3] - box[1]))
            draw = ImageDraw.Draw(mask)
            lines = (ends_px[..., :2] - box[:2]).reshape(-1, 4).tolist()
            for line, width_px in zip(lines, widths_px.tolist(), strict=True):
                draw.line(line, 190, max(round(1.2 * width_px), 1))
            image.paste(SHADOW_RGB, box, mask.filter(ImageFilter.BoxBlur(2)))

    def _box(self, points_px: Floats, margin_px: int) -> tuple[int, int, int, int] | None:
        """The part of the picture that holds the points `[N, 2, 2]`, if any does."""
        if not points_px.size:
            return None
        corners = [points_px.min(axis=(0, 1)) - margin_px, points_px.max(axis=(0, 1)) + margin_px]
        left, top, right, bottom = np.clip(corners, 0, self._size_px).astype(int).ravel().tolist()
        return (left, top, right, bottom) if left < right and top < bottom else None
