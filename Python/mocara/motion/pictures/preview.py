"""Pictures of a clip: a contact sheet and an animated GIF."""

import io
import math
import unicodedata
from bisect import bisect
from collections.abc import Iterator
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mocara.motion.clip import Clip
from mocara.motion.pictures import stage
from mocara.motion.pictures.mannequin import COLOURS_RGB
from mocara.motion.pictures.stage import Stage

GIF_SIZE_PX = (440, 360)
GIF_STEP_MS = 40
GIF_MAX_FRAMES = 400

_TEXT_RGB = (226, 229, 236)
_LABEL_RGB = (140, 150, 172)
_RULE_RGB = (34, 39, 52)
_MARGIN_PX = 14
_HEADER_PX = 48
_MIN_SHEET_PX = 600  # Room for a caption, even above a single pose.
_MAX_CAPTION = 300


def contact_sheet(
    clip: Clip, caption: str = "", *, poses: int = 8, columns: int = 4, tile_px: tuple[int, int] = (360, 400)
) -> Image.Image:
    """Evenly spaced frames from the first to the last, each with its time. Left limbs are blue, right ones orange."""
    frames = np.unique(np.rint(np.linspace(0, len(clip) - 1, poses)))
    columns = min(columns, len(frames))
    width_px, height_px = max(tile_px[0], _MIN_SHEET_PX // columns), tile_px[1]
    scene = Stage(clip, frames / clip.fps, (width_px, height_px), headroom_px=_MARGIN_PX)
    size_px = columns * width_px, _HEADER_PX + math.ceil(len(frames) / columns) * height_px
    sheet = Image.new("RGB", size_px, stage.BACKGROUND_RGB)
    draw = ImageDraw.Draw(sheet)
    for index, frame in enumerate(frames):
        x, y = index % columns * width_px, _HEADER_PX + index // columns * height_px
        sheet.paste(scene.picture(index), (x, y))
        draw.rectangle((x - 1, y, x + width_px, y + height_px), outline=_RULE_RGB)
        draw.text((x + _MARGIN_PX, y + 10), f"{frame / clip.fps:.2f} s", _LABEL_RGB, _font(15))

    facts = f"{len(clip) / clip.fps:.1f} s, {clip.fps:.4g} fps, {len(clip.skeleton)} joints"
    draw.text((sheet.width - _MARGIN_PX, _HEADER_PX / 2), facts, _LABEL_RGB, _font(15), anchor="rm")
    room_px = sheet.width - _font(15).getlength(facts) - 4 * _MARGIN_PX
    draw.text((_MARGIN_PX, _HEADER_PX / 2), _one_line(caption, 20, room_px), _TEXT_RGB, _font(20), anchor="lm")
    return sheet


def sheet_bytes(clip: Clip, caption: str = "") -> bytes:
    """The contact sheet as a PNG file."""
    file = io.BytesIO()
    contact_sheet(clip, caption).save(file, "PNG", compress_level=3)
    return file.getvalue()


def gif_bytes(clip: Clip, caption: str = "") -> bytes:
    """A looping GIF at true speed. A clip too long for `GIF_MAX_FRAMES` shows fewer frames a second."""
    duration_ms = max(round(len(clip) / clip.fps * 100) * 10, GIF_STEP_MS)  # A GIF counts in hundredths of a second.
    step_ms = max(GIF_STEP_MS, math.ceil(duration_ms / GIF_MAX_FRAMES / 10) * 10)
    starts_ms = np.arange(max(duration_ms // step_ms, 1)) * step_ms
    pictures = _gif_frames(clip, caption, (starts_ms / 1000).tolist(), duration_ms / 1000)
    file = io.BytesIO()
    delays_ms = np.diff(starts_ms, append=duration_ms).tolist()
    next(pictures).save(file, "GIF", save_all=True, append_images=pictures, duration=delays_ms, loop=0, optimize=False)
    return file.getvalue()


def _gif_frames(clip: Clip, caption: str, times_s: list[float], duration_s: float) -> Iterator[Image.Image]:
    width_px, height_px = GIF_SIZE_PX
    title = Image.new("L", (width_px, 34))
    line = _one_line(caption, 16, width_px - 2 * _MARGIN_PX)
    ImageDraw.Draw(title).text((_MARGIN_PX, 10), line, 255, _font(16))
    scene = Stage(clip, np.array(times_s), GIF_SIZE_PX, headroom_px=24 if line else 0)
    palette = _palette()
    for index, time_s in enumerate(times_s):
        picture = scene.picture(index)
        picture.paste(_TEXT_RGB, (0, 0), title)
        draw = ImageDraw.Draw(picture)
        draw.text((_MARGIN_PX, height_px - 28), f"{time_s:.1f} s", _LABEL_RGB, _font(14))
        draw.rectangle((0, height_px - 3, width_px * time_s / duration_s, height_px), _LABEL_RGB)
        yield picture.quantize(palette=palette, dither=Image.Dither.NONE)


def _palette() -> Image.Image:
    """One for all frames, so that nothing flickers: ramps through the colours that the stage uses."""
    middle, left, right, _ = COLOURS_RGB
    ramps = [
        np.linspace(stage.SHADOW_RGB, stage.GRID_RGB, 40),
        np.linspace(stage.BACKGROUND_RGB, stage.FLOOR_RGB, 16),
        np.linspace(stage.FLOOR_RGB, stage.TRAIL_RGB, 12),
        np.linspace(stage.BACKGROUND_RGB, stage.TRAIL_RGB, 12),
        *(np.linspace(0.2 * colour, colour, 44) for colour in (middle, left, right)),
        *(np.linspace(0.3 * colour, 0.9 * colour, 12) for colour in ((middle + left) / 2, (middle + right) / 2)),
        *(np.linspace(stage.FLOOR_RGB, 0.6 * colour, 8) for colour in (left, right)),
        np.array([_LABEL_RGB]),
    ]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.rint(np.concatenate(ramps)).astype(np.uint8).tobytes())
    return palette


def _one_line(caption: str, size_px: int, room_px: float) -> str:
    """What fits of any text. The built-in font is Latin, so accents are dropped and other scripts show as boxes."""
    letters = unicodedata.normalize("NFKD", " ".join(caption.split())[:_MAX_CAPTION])
    line = "".join(letter for letter in letters if unicodedata.category(letter)[0] not in "CM")[:_MAX_CAPTION]
    font = _font(size_px)
    if font.getlength(line) <= room_px:
        return line
    kept = bisect(range(len(line)), room_px, key=lambda length: font.getlength(f"{line[:length]}..."))
    return f"{line[: kept - 1].rstrip()}..." if kept else ""


@cache
def _font(size_px: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size_px)
