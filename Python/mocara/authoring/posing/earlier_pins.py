"""The pins that a take was made with, which a request that refines it must carry on."""

from dataclasses import dataclass

from mocara.authoring.character_poses import Json, exact_pin
from mocara.authoring.pins.constraints import Constraint
from mocara.authoring.pins.pinning import TakePins, to_pin
from mocara.authoring.posing.take import PoseTake
from mocara.retarget.character import Humanoid
from mocara.retarget.character_pins import CharacterPin, shape_key


@dataclass(frozen=True, eq=False)
class EarlierPins:
    character: Humanoid
    constraints: list[Constraint]
    exact: list[CharacterPin]

    def followed_by(self, constraints: list[Json], exact: list[Json]) -> Json:
        """The fields of a request. Where two pins disagree, the new one wins."""
        first_index = 1 + max((pin.index for pin in self.exact), default=-1)
        pins = [*map(exact_pin, self.exact), *(pin | {"index": first_index + pin["index"]} for pin in exact)]
        earlier = [each.model_dump(mode="json", exclude_none=True) for each in self.constraints]
        return {
            "constraints": earlier + constraints,
            "character_pins": {"character": shape_key(self.character), "pins": pins} if pins else None,
            "thin_pins": True,
        }


def earlier_pins(take: PoseTake, but_constraints: int = 0, but_exact_pins: int = 0) -> EarlierPins:
    """Those of the take's request, but for the last few of each kind."""
    assert take.record
    request = take.record.request
    constraints = request.constraints[: -but_constraints or None]
    exact = TakePins([to_pin(each) for each in constraints], request.character_pins).on(take.humanoid)
    return EarlierPins(take.humanoid, constraints, exact[: -but_exact_pins or None])
