"""What a crop does, measured on the crop, so that a caption goes only to motion that shows it.

Lengths are in metres, speeds in metres a second and angles in degrees. Turning left is positive.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from mocara.engine import features
from mocara.motion.soma import FPS, SOMA30

STRIDE = 5  # frames between the starts of crops


def measure(frames: Tensor) -> dict[str, Tensor]:
    """Signals `[N]` of un-normalised features `[N, 369]`."""
    places, speeds = (
        dict(zip(SOMA30.joint_names, frames[:, block].unflatten(1, (-1, 3)).unbind(1), strict=True))
        for block in (features.POSITIONS, features.VELOCITIES)
    )
    x, hips, z, cos, sin = frames[:, features.GLOBAL_ROOT].unbind(1)
    # A track's last step leads into the next track, so it is replaced by the hips' own velocity.
    steps = frames[:, features.ROOT_XZ].diff(dim=0, append=frames[-1:, features.ROOT_XZ]) * FPS
    hips_steps = speeds["Hips"][:, ::2]
    along_x, along_z = torch.where((steps - hips_steps).norm(dim=1, keepdim=True) < 1, steps, hips_steps).unbind(1)
    turns = torch.atan2(sin, cos).diff(prepend=sin[:1])
    spine = places["Neck1"] - places["Hips"]
    velocities = frames[:, features.VELOCITIES].unflatten(1, (-1, 3))
    signals = {
        "x": x,
        "z": z,
        "hips": hips,
        "heading": torch.atan2(turns.sin(), turns.cos()).double().cumsum(0).rad2deg(),
        "pace": torch.hypot(along_x, along_z),
        "ahead": along_x * sin + along_z * cos,
        "leftward": along_x * cos - along_z * sin,
        "lean": torch.atan2(spine[:, ::2].norm(dim=1), spine[:, 1]).rad2deg(),
        "head": places["Head"][:, 1],
        "effort": (velocities - velocities[:, :1]).norm(dim=-1).mean(dim=1),
        "clearance": torch.minimum(places["LeftToeBase"][:, 1], places["RightToeBase"][:, 1]),
        "stance": (places["LeftFoot"] - places["RightFoot"]).norm(dim=1),
    }
    for side in ("Left", "Right"):
        hand, name = places[f"{side}Hand"], side.lower()
        arm, hand_speed = hand - places[f"{side}Arm"], (speeds[f"{side}Hand"] - speeds["Hips"]).norm(dim=1)
        signals[f"{name}_hand"] = hand[:, 1]
        signals[f"{name}_hand_raised"] = arm[:, 1]
        signals[f"{name}_hand_speed"] = hand_speed
        signals[f"{name}_reach"] = arm[:, ::2].norm(dim=1) * (arm[:, 1].abs() < 0.25)
        signals[f"{name}_foot"] = places[f"{side}Foot"][:, 1]
        signals[f"{name}_to_face"] = (places[f"{side}HandMiddleEnd"] - places["Jaw"]).norm(dim=1)
    signals["lowest_hand"] = torch.minimum(signals["left_hand"], signals["right_hand"])
    signals["highest_hand_raised"] = torch.maximum(signals["left_hand_raised"], signals["right_hand_raised"])
    signals["nearest_to_face"] = torch.minimum(signals["left_to_face"], signals["right_to_face"])
    signals["flying"] = (signals["clearance"] > 0.08).float()
    return signals


class Crops:
    """Every crop of one length, as summaries of the signals."""

    def __init__(self, signals: dict[str, Tensor], frame_count: int) -> None:
        self._signals = signals
        self._frame_count = frame_count
        self.turn = self.last("heading") - self.first("heading")
        self.swing = self.most("heading") - self.least("heading")
        self.travel = torch.hypot(self.last("x") - self.first("x"), self.last("z") - self.first("z"))
        self.path = self.mean("pace") * (frame_count - 1) / FPS

    def of(self, signal: Tensor) -> Tensor:
        """`[crops, T]`, as a view."""
        return signal.unfold(0, self._frame_count, STRIDE)

    def first(self, name: str) -> Tensor:
        return self.of(self._signals[name])[:, 0]

    def last(self, name: str) -> Tensor:
        return self.of(self._signals[name])[:, -1]

    def mean(self, name: str) -> Tensor:
        return self.of(self._signals[name]).mean(dim=1)

    def most(self, name: str) -> Tensor:
        return self.of(self._signals[name]).amax(dim=1)

    def least(self, name: str) -> Tensor:
        return self.of(self._signals[name]).amin(dim=1)


def _within(values: Tensor, low: float, high: float) -> Tensor:
    return (values > low) & (values < high)


def _forward(c: Crops, low: float, high: float) -> Tensor:
    return _within(c.mean("ahead"), low, high) & (c.mean("ahead") > 0.9 * c.mean("pace"))


RULES: dict[str, Callable[[Crops], Tensor]] = {
    # Pace and direction
    "still": lambda c: (c.mean("effort") < 0.1) & (c.most("effort") < 0.35) & (c.path < 0.2) & (c.swing < 20),
    "on_spot": lambda c: (c.travel < 0.5) & (c.path < 1.2),
    "moving": lambda c: c.mean("pace") > 0.3,
    "advancing": lambda c: (c.mean("ahead") > 0.22) & (c.travel > 0.75 * c.path),
    "goes_ahead": lambda c: (c.travel > 0.6) & (c.mean("ahead") > 0.7 * c.mean("pace")),
    "slow": lambda c: _forward(c, 0.35, 0.85),
    "walking": lambda c: _forward(c, 0.75, 1.6),
    "brisk": lambda c: _forward(c, 1.5, 2.3),
    "running": lambda c: _forward(c, 2.4, 9),
    "jogging": lambda c: _forward(c, 1.7, 3.0),
    "sprinting": lambda c: _forward(c, 3.7, 9),
    "backward": lambda c: (c.mean("ahead") < -0.3) & (c.mean("ahead") < -0.85 * c.mean("pace")) & (c.swing < 45),
    "leftward": lambda c: (c.mean("leftward") > 0.2) & (c.mean("leftward") > 0.85 * c.mean("pace")) & (c.swing < 45),
    "stops": lambda c: (c.first("ahead") > 0.6) & (c.last("pace") < 0.1) & (c.swing < 40),
    "starts": lambda c: (c.first("pace") < 0.1) & (c.last("ahead") > 0.7) & (c.swing < 40),
    "fast_then_still": lambda c: (c.first("ahead") > 1.8) & (c.last("pace") < 0.5),
    "still_then_fast": lambda c: (c.first("pace") < 0.5) & (c.last("ahead") > 1.8),
    # Turning
    "straight": lambda c: (c.turn.abs() < 22) & (c.travel > 0.98 * c.path),
    "facing_on": lambda c: c.swing < 45,
    "quarter_turn": lambda c: _within(c.turn, 58, 108) & (c.swing < c.turn + 30) & (c.least("ahead") > -0.3),
    "half_turn": lambda c: _within(c.turn, 150, 215) & (c.swing < c.turn + 30) & (c.travel < 2),
    "turned": lambda c: c.turn > 80,
    "spinning": lambda c: (c.turn > 300) & (c.travel < 1) & (c.mean("pace") < 0.6),
    "circling": lambda c: c.turn > 130,
    "winding": lambda c: (c.swing > 90) & (c.mean("ahead") > 0.5),
    # Posture
    "upright": lambda c: (c.least("hips") > 0.85) & (c.most("lean") < 25),
    "high_stance": lambda c: c.least("hips") > 0.78,
    "low": lambda c: c.mean("head") < 1.48,
    "dips": lambda c: c.most("head") - c.least("head") > 0.25,
    "bends": lambda c: (c.first("lean") < 25) & (c.most("lean") > 40),
    "inverted": lambda c: (c.first("lean") < 45) & (c.most("lean") > 110),
    "on_all_fours": lambda c: (c.mean("head") < 0.9) & (c.mean("pace") > 0.1),
    "rising": lambda c: c.last("hips") - c.first("hips") > 0.3,
    "sinking": lambda c: c.last("hips") - c.first("hips") < -0.3,
    "sits_down": lambda c: (c.first("hips") > 0.88) & _within(c.last("hips"), 0.47, 0.76) & (c.last("lean") < 40),
    "seated": lambda c: (c.least("hips") > 0.47) & (c.most("hips") < 0.8) & (c.most("pace") < 0.15)
    & (c.mean("lean") < 40),
    "stands_up": lambda c: (c.first("hips") < 0.72) & (c.last("hips") > 0.9) & (c.travel < 1.2),
    "squats": lambda c: (c.first("hips") > 0.85) & (c.least("hips") < 0.6) & (c.most("lean") < 55) & (c.path < 0.9)
    & (c.most("left_foot") < 0.22) & (c.most("right_foot") < 0.22) & (c.most("stance") < 0.7) & (c.swing < 45),
    "lies_down": lambda c: (c.first("head") > 1.1) & (c.last("head") < 0.5) & (c.last("hips") < 0.4),
    "gets_off_floor": lambda c: (c.first("head") < 0.8) & (c.first("hips") < 0.55) & (c.last("head") > 1.35),
    "reaches_floor": lambda c: (c.first("lean") < 30) & (c.least("lowest_hand") < 0.42) & (c.last("lean") < 45),
    # Feet
    "airborne": lambda c: (c.first("clearance") < 0.06) & (c.most("clearance") > 0.15) & (c.last("clearance") < 0.1),
    "bouncing": lambda c: (c.mean("flying") > 0.17) & (c.least("clearance") < 0.05),
    "grounded": lambda c: c.most("clearance") < 0.15,
    "left_kick": lambda c: (c.first("left_foot") < 0.3) & (c.most("left_foot") > 0.68),
    "only_left_foot": lambda c: c.most("right_foot") < 0.35,
    "one_foot_up": lambda c: c.mean("left_foot") > 0.25,
    "jacks": lambda c: (c.most("highest_hand_raised") > 0.3) & (c.mean("effort") > 0.8) & (c.most("lean") < 30),
    # Hands
    "arms_down": lambda c: c.most("highest_hand_raised") < -0.38,
    "arms_low": lambda c: (c.mean("left_hand_raised") < -0.15) & (c.mean("right_hand_raised") < -0.15),
    "gesturing": lambda c: (c.first("highest_hand_raised") < -0.35) & (c.mean("highest_hand_raised") > -0.33),
    "left_hand_up": lambda c: (c.most("left_hand_raised") > 0.1) & (c.mean("left_hand_raised") > -0.3),
    "right_hand_down": lambda c: c.most("right_hand_raised") < -0.2,
    "left_arm_out": lambda c: c.most("left_reach") > 0.45,
    "hand_at_face": lambda c: c.least("nearest_to_face") < 0.2,
    "punching": lambda c: (c.most("left_reach") > 0.48) & (c.most("left_hand_speed") > 2.5)
    & (c.most("left_foot") < 0.35) & (c.most("right_foot") < 0.35) & (c.swing < 120),
    "left_punch": lambda c: (c.most("left_reach") > 0.48) & (c.most("left_hand_speed") > 2)
    & (c.most("right_reach") < 0.42),
    "flings": lambda c: c.most("left_hand_speed") > 3.5,
    # Effort
    "lively": lambda c: c.mean("effort") > 0.15,
    "dancing": lambda c: c.mean("effort") > 0.45,
}  # fmt: skip
