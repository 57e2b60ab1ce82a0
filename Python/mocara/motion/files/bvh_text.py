"""The syntax of BVH files. What the numbers mean is decided in `bvh`."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

import numpy as np
from numpy.typing import NDArray

from mocara.motion.arrays import Floats
from mocara.motion.files.rules import MAX_FPS, MAX_JOINT_FRAMES, MAX_JOINTS, MAX_MAGNITUDE, MIN_FPS
from mocara.runtime.errors import InputError

POSITIONS = ("Xposition", "Yposition", "Zposition")
ROTATIONS = ("Zrotation", "Yrotation", "Xrotation")
_CHANNELS = {name.lower(): name for name in POSITIONS + ROTATIONS}
_LINE = re.compile(r"([^\r\n]*)(?:\r{0,2}\n|\r|$)")
_WORD = re.compile(r"[{}]|[^\s{}:]+")
_EXPORT_AGAIN = "Export the file again."


@dataclass
class BvhJoint:
    name: str
    parent: int
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    channels: tuple[str, ...] = ()
    end_site: tuple[float, ...] | None = None


@dataclass(frozen=True, eq=False)
class BvhFile:
    joints: list[BvhJoint]  # depth first
    frame_time_s: Decimal  # with as many decimals as the file has
    values: Floats  # [T, channels of all joints]


def format_bvh(file: BvhFile) -> bytes:
    lines = ["HIERARCHY"]
    open_joints: list[int] = []

    def add(*texts: str) -> None:
        lines.extend("  " * len(open_joints) + text for text in texts)

    def close_down_to(parent: int) -> None:
        while open_joints and open_joints[-1] != parent:
            open_joints.pop()
            add("}")

    for index, joint in enumerate(file.joints):
        close_down_to(joint.parent)
        add(f"{'JOINT' if open_joints else 'ROOT'} {joint.name}", "{")
        open_joints.append(index)
        add(_offset_line(joint.offset), f"CHANNELS {len(joint.channels)} {' '.join(joint.channels)}")
        if joint.end_site is not None:
            add("End Site", "{", f"  {_offset_line(joint.end_site)}", "}")
    close_down_to(-1)
    add("MOTION", f"Frames: {len(file.values)}", f"Frame Time: {file.frame_time_s:f}", "")
    blocks = (_format_rows(file.values[start : start + 160]) for start in range(0, len(file.values), 160))
    return b"".join(["\n".join(lines).encode(errors="replace"), *blocks])


def _offset_line(offset: tuple[float, ...]) -> str:
    return "OFFSET {:.6f} {:.6f} {:.6f}".format(*offset)


def _format_rows(values: Floats) -> bytes:
    """Six decimals, looked up three digits at a time. Formatting each number takes ten times as long."""
    scaled = np.rint(values * 1e6)
    left = np.abs(scaled)
    left = left.astype(np.min_scalar_type(max(int(left.max()), 1000)))
    groups = max(-(-len(str(left.max())) // 3), 3)
    last, point, whole = _digit_words()
    words = np.empty((*values.shape, groups), dtype=np.uint32)
    for group in range(groups):
        above = left // 1000
        digits = (left - above * 1000).astype(np.uint16)
        if group < 2:
            words[..., -1 - group] = (last, point)[group].take(digits)
        else:
            form = np.where(above > 0, np.uint16(2), scaled < 0)
            words[..., -1 - group] = whole.take(digits + 1000 * form) * ((left > 0) if group > 2 else 1)
        left = above
    words.view(np.uint8)[:, -1, -1] = ord("\n")
    return words.tobytes().translate(None, b"\0")


@cache
def _digit_words() -> list[NDArray[np.uint32]]:
    """0 to 999 as four bytes, of which the zero ones are dropped: last decimals, first decimals, and whole digits.

    Those come as the start of a positive number, as that of a negative one, and as following other digits.
    """
    forms = [b"%03d "], [b".%03d"], [b"%d", b"-%d", b"%03d"]
    return [np.array([form % n for form in each for n in range(1000)], "S4").view(np.uint32) for each in forms]


def parse_bvh(data: bytes) -> BvhFile:
    """Raises an `InputError` that starts with the number of the line at fault."""
    return _Parser(data.decode(json.detect_encoding(data), errors="replace")).parse()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._line_number = 1
        self._line_end = 0
        self._words = self._read_words()

    def parse(self) -> BvhFile:
        self._expect("HIERARCHY", fix="Choose a BVH file.")
        joints = self._hierarchy()
        width = sum(len(joint.channels) for joint in joints)
        if not width:
            raise self._error("no joint has any channels")

        self._expect("Frames")
        frames = self._count("the number of frames")
        if not frames:
            raise self._error("the file has no frames", "Export it again with its animation.")
        if frames * len(joints) > MAX_JOINT_FRAMES:
            most = MAX_JOINT_FRAMES // len(joints)
            raise self._error(
                f"{frames:,} frames are over the limit of {most:,} for {len(joints)} joints", "Export a shorter part."
            )
        self._expect("Frame")
        self._expect("Time")
        word = self._next("the frame time")
        if not 0.999 / MAX_FPS <= self._to_number(word) <= 1 / MIN_FPS:
            raise self._error(
                f"a frame time of {word[:30]} s is not {MIN_FPS} to {MAX_FPS:,} frames a second",
                "Give the seconds that one frame lasts, such as 0.033333.",
            )
        return BvhFile(joints, Decimal(word.replace(",", ".")), self._rows(frames, width))

    def _hierarchy(self) -> list[BvhJoint]:
        joints: list[BvhJoint] = []
        current = -1
        while True:
            inside = current >= 0
            expected = "OFFSET, CHANNELS, JOINT, End Site or }" if inside else "MOTION" if joints else "ROOT"
            word = self._next(expected)
            match word.upper(), inside:
                case ("ROOT", False) | ("JOINT", True):
                    if len(joints) == MAX_JOINTS:
                        raise self._error(f"there are over {MAX_JOINTS:,} joints", "Export one character's body alone.")
                    joints.append(BvhJoint(self._next("a name"), current))
                    current = len(joints) - 1
                    self._expect("{")
                    joints[current].offset = self._offset()
                case "CHANNELS", True if current == len(joints) - 1 and not joints[current].channels:
                    joints[current].channels = self._channels()
                case "END", True:
                    self._expect("Site")
                    self._expect("{")
                    joints[current].end_site = self._offset()
                    self._expect("}")
                case "}", True:
                    current = joints[current].parent
                case "MOTION", False if joints:
                    return joints
                case _:
                    raise self._error(f"expected {expected.removeprefix('OFFSET, ')}, but found {word[:30]!r}")

    def _offset(self) -> tuple[float, ...]:
        self._expect("OFFSET")
        return tuple(self._to_number(self._next("an offset")) for _ in range(3))

    def _channels(self) -> tuple[str, ...]:
        count = self._count("the number of channels")
        if count > len(_CHANNELS):
            raise self._error(f"a joint has {count} channels", "Export positions and rotations only, without scale.")
        channels: list[str] = []
        for _ in range(count):
            word = self._next("a channel")
            channel = _CHANNELS.get(word.lower())
            if channel is None or channel in channels:
                raise self._error(f"expected {count} different channels such as Xrotation, but found {word[:30]!r}")
            channels.append(channel)
        return tuple(channels)

    def _rows(self, frames: int, width: int) -> Floats:
        lines = self._text[self._line_end :].replace(",", ".").replace("\r\r\n", "\n").rstrip("\0\x1a").splitlines()
        numbered = [(number, line) for number, line in enumerate(lines, self._line_number + 1) if line.strip()]
        if len(numbered) < frames:
            self._line_number = numbered[-1][0] if numbered else self._line_number
            raise self._error(f"the file ends at frame {len(numbered):,} of {frames:,}", "Copy or export it again.")
        blocks = [self._block(numbered[start : start + 256], width) for start in range(0, frames, 256)]
        if len(numbered) > frames:
            self._line_number = numbered[frames][0]
            raise self._error(
                f"the file goes on after its {frames:,} frames", f"Change 'Frames:' to {len(numbered)}, or remove this."
            )
        return np.concatenate(blocks)

    def _block(self, numbered: list[tuple[int, str]], width: int) -> Floats:
        try:
            values = np.loadtxt([line for _, line in numbered], ndmin=2, comments=None)
            if values.shape[1] == width and np.abs(values).max() <= MAX_MAGNITUDE:
                return values
        except ValueError:
            pass
        return np.array([self._row(number, line, width) for number, line in numbered])  # Slow, but it names the line.

    def _row(self, line_number: int, line: str, width: int) -> list[float]:
        self._line_number = line_number
        words = line.split()
        if len(words) != width:
            raise self._error(f"a frame needs {width} numbers, but this has {len(words)}", "Copy or export it again.")
        return [self._to_number(word) for word in words]

    def _read_words(self) -> Iterator[str]:
        """The words of the header. A joint's name is one word, whatever it holds."""
        for number, line in enumerate(_LINE.finditer(self._text), 1):
            if line[0]:
                self._line_number, self._line_end = number, line.end()
            if line[1].lstrip().startswith("#"):
                continue
            position = 0
            while word := _WORD.search(line[1], position):
                position = word.end()
                yield word[0]
                if word[0].upper() in ("ROOT", "JOINT"):
                    name = line[1][position:].partition("{")[0]
                    position += len(name)
                    yield name.strip() or "Joint"

    def _next(self, expected: str, fix: str = "Copy or export it again.") -> str:
        word = next(self._words, None)
        if word is None:
            raise self._error(f"the file ends before {expected}", fix)
        return word

    def _expect(self, keyword: str, fix: str = _EXPORT_AGAIN) -> None:
        if (word := self._next(keyword, fix)).upper() != keyword.upper():
            raise self._error(f"expected {keyword}, but found {word[:30]!r}", fix)

    def _count(self, what: str) -> int:
        word = self._next(what)
        if not (word.isdecimal() and len(word) < 20):
            raise self._error(f"expected {what}, but found {word[:30]!r}")
        return int(word)

    def _to_number(self, word: str) -> float:
        try:
            number = float(word.replace(",", "."))
        except ValueError:
            raise self._error(f"{word[:30]!r} is not a number") from None
        if not abs(number) <= MAX_MAGNITUDE:
            raise self._error(f"{word[:30]!r} is not a number within {MAX_MAGNITUDE:,.0f} of zero")
        return number

    def _error(self, cause: str, fix: str = _EXPORT_AGAIN) -> InputError:
        return InputError(f"line {self._line_number}: {cause}. {fix}")
