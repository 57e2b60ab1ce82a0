"""A clip's quality in numbers, as `mocara inspect` prints them and provenance keeps them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PinError:
    """The worst miss of one pin."""

    index: int  # among the request's constraints
    frame: float
    position_cm: float
    rotation_deg: float
    met: bool

    def __str__(self) -> str:
        verdict = "met within" if self.met else "MISSED by"
        miss = f"{self.position_cm:.2f} cm and {self.rotation_deg:.1f} degrees"
        return f"Pin {self.index} is {verdict} {miss}, at frame {self.frame:g}."


@dataclass(frozen=True)
class Metrics:
    skate_cm_s: float  # mean speed of planted ankles and toes
    peak_skate_cm_s: float
    contact_share: float  # of frames on which some foot is planted
    penetration_cm: float  # how far the lowest joint of the body goes under the floor
    jitter_m_s2: float  # mean acceleration of the body's joints
    speed_m_s: float  # of the travel across the floor
    pins: tuple[PinError, ...] = ()

    def lines(self) -> list[str]:
        skate = f"{self.skate_cm_s:.2f} cm/s, at worst {self.peak_skate_cm_s:.1f}"
        return [
            f"Skate        {skate if self.contact_share else 'unknown, as no planted foot was found'}",
            f"Planted      {self.contact_share:.0%} of frames",
            f"Penetration  {self.penetration_cm:.2f} cm",
            f"Jitter       {self.jitter_m_s2:.2f} m/s2",
            f"Speed        {self.speed_m_s:.2f} m/s",
            *map(str, self.pins),
        ]
